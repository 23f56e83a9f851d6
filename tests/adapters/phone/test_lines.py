"""What `Line` promises, on SIP and on Twilio alike."""

import asyncio
import gc
import threading
import time

import numpy as np
import psutil
import pytest

from adapters.phone.transport import LEAD_S, PhoneTransport
from gateway.channel import PHONE, CallerId
from sameline.testing.callers.sip import SipCaller
from sameline.testing.callers.twilio import TwilioCall
from tests.support.phone import AUTH_TOKEN, CALLER, ScriptedGateway, TwilioRig, seconds_of, sip_server, tone, until


@pytest.fixture
def gateway():
    return ScriptedGateway()


@pytest.fixture(params=["sip", "twilio"])
async def phone(request, gateway):
    if request.param == "sip":
        async with sip_server(gateway) as server:
            yield lambda number=CALLER: SipCaller(server.address("cafe"), number, mark_keys=False)
    else:
        async with TwilioRig.running(gateway) as rig:
            yield lambda number=CALLER: TwilioCall(rig.webhook, number or "+266696687", auth_token=AUTH_TOKEN)


def heard_s(caller, hz):
    heard = caller.ear.heard(0, time.monotonic())
    return seconds_of(hz, heard.audio) if heard else 0


async def test_a_call_brings_its_number_and_carries_audio_both_ways(gateway, phone):
    async with phone() as caller:
        caller.start_playing(tone(600, 0.5))
        call = await gateway.next_call()
        await call.say(1000, 0.5)
        await until(lambda: call.heard_s(600) >= 0.46 and heard_s(caller, 1000) >= 0.4)
    await until(call.over.is_set)
    assert (call.arrival.tenant, call.arrival.channel, call.arrival.purpose) == ("cafe", PHONE, "inbound")
    assert (call.arrival.clues, call.arrival.source) == ((CallerId(CALLER),), CALLER)


async def test_a_withheld_number_gives_no_clue_and_works(gateway, phone):
    async with phone(None) as caller:
        call = await gateway.next_call()
        await call.say(1000, 0.2)
        await until(lambda: heard_s(caller, 1000))
    assert (call.arrival.clues, call.arrival.source) == ((), "")


async def test_an_interruption_drops_what_is_unplayed_and_none_of_the_next_reply(gateway, phone):
    async with phone() as caller:
        call = await gateway.next_call()
        await call.say(1000, 60)
        await until(lambda: heard_s(caller, 1000) > 0.2)
        await call.interrupt()
        await call.say(2000, 0.4)
        await until(lambda: heard_s(caller, 2000) >= 0.34)
    assert heard_s(caller, 1000) < 10


async def test_the_goodbye_finishes_before_the_hang_up(gateway, phone):
    async with phone() as caller:
        call = await gateway.next_call()
        await call.say(1000, LEAD_S)
        await until(lambda: caller.ear.sounds(0))
        await call.line.hang_up()
        await until(caller.ended.is_set)
        assert sum(sound.length_s for sound in caller.ear.sounds(0)) >= LEAD_S - 0.01
    await until(call.over.is_set)


async def test_key_presses_without_the_rtp_marker_bit_count_once_each(gateway, phone):
    async with phone() as caller:
        call = await gateway.next_call()
        await caller.press("110*#")
        await until(lambda: call.keys.endswith("#"))
    assert call.keys == "110*#"


async def test_past_the_limit_calls_that_arrive_together_do_not_disturb_those_with_a_place(gateway, phone):
    gateway.room = 2
    callers = [phone() for _ in range(6)]
    await asyncio.gather(*(caller.dial() for caller in callers), return_exceptions=True)
    await until(lambda: sum(caller.ended.is_set() for caller in callers) == 4)
    for _ in range(2):
        await (await gateway.next_call()).say(1000, 0.2)
    await until(lambda: all(heard_s(caller, 1000) for caller in callers if not caller.ended.is_set()))
    await asyncio.gather(*(caller.hang_up() for caller in callers))
    assert gateway.calls.empty()


async def test_memory_tasks_and_sockets_stay_flat_over_hundreds_of_calls(gateway, phone):
    async def one_call():
        async with phone() as caller:
            await (await gateway.next_call()).say(1000, 5)
            await caller.wait_for_sound(0, 20)

    async def held_after(rounds):
        for _ in range(rounds):
            await asyncio.gather(*(one_call() for _ in range(20)))
        await until(lambda: gateway.live == 0)
        await asyncio.sleep(0.3)
        gc.collect()
        transports = sum(type(thing) is PhoneTransport for thing in gc.get_objects())
        process = psutil.Process()
        native_threads = process.num_threads() - threading.active_count()
        return np.array([transports, len(asyncio.all_tasks()), process.num_fds(), native_threads])

    before = await held_after(1)
    assert max(await held_after(10) - before) <= 2


async def test_output_is_paced_so_that_a_long_reply_is_not_all_on_its_way_at_once(gateway, phone):
    async with phone() as caller:
        call = await gateway.next_call()
        began_s = time.monotonic()
        await call.say(1000, 60)
        await until(lambda: heard_s(caller, 1000) > 0.3)
        sent_s = sum(sound.length_s for sound in caller.ear.sounds(0))
        assert sent_s <= time.monotonic() - began_s + LEAD_S + 0.05
