"""The main job, through a real `sameline serve`: SIP, the speech models, a restart and the chat socket."""

import asyncio
import re
import subprocess

import pytest

from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.callers.rtp import Network
from sameline.testing.callers.sip import SipCaller
from sameline.testing.callers.voice import CallerVoice
from sameline.testing.gateway_process import GatewayProcess
from tests.support.phone import free_sip_port
from tests.support.programs import need
from tests.support.waiting import until

TENANT, KNOWN, NEW = "heating", "+447700900123", "+447700900456"
PRICE = "£2,150"
ANSWERS = {
    "Is that right": "Yes, that is right.",
    "full name": "My name is {name}.",
    "type of boiler": "A combi boiler, please.",
    "bedrooms": "It has three bedrooms.",
    "May we remember": "{consent}",
}


@pytest.fixture(scope="module")
async def gateway():
    # A slow test machine must not be taken for a caller who has gone quiet.
    settings = {"IDLE_PROMPT_S": "120", "SECOND_WHISPER_MODEL": None}
    async with GatewayProcess(sip_port=free_sip_port(), settings=settings) as running:
        yield running


@pytest.fixture(scope="module")
def voice():
    return CallerVoice()


class Phone:
    """The caller hears that a reply has come, and reads its words from the conversation log."""

    def __init__(self, call, voice, admin):
        self._call, self._voice, self._admin = call, voice, admin

    async def answered(self, known):
        assert await self._call.listen(60)

        async def new():
            return {each["id"] for each in (await self._admin.get("/conversations")).json()["items"]} - known

        (self.id,) = await until(new)
        return (await until(self.turns))[0]["agent"]

    async def turns(self):
        return (await self._admin.get(f"/conversations/{self.id}")).json()["turns"]

    async def say(self, text):
        before = len(await self.turns())
        assert await self._call.ask(await asyncio.to_thread(self._voice.say, text), timeout_s=60, quiet_s=0.6)

        async def replied():
            await self._call.wait_for_quiet(0.6)
            return (await self.turns())[before:]

        return (await until(replied))[-1]["agent"]

    async def get_quote(self, **details):
        """Like a person, it answers what it is asked, and says it again if it is not understood."""
        line, heard = "I would like a quote for a new boiler.", ""
        for _ in range(10):
            heard += f" {(reply := await self.say(line))}"
            asked = next((answer for question, answer in ANSWERS.items() if question in reply[-100:]), None)
            if PRICE in heard and not asked:
                return heard
            line = asked.format(**details) if asked else line
        raise AssertionError(await self.turns())


async def test_a_quote_by_phone_is_told_after_a_restart_to_its_owner_alone(gateway, voice):
    async with gateway.admin(TENANT) as admin:
        (await admin.put("/customers/c1", json={"name": "Jane Smith", "phone": KNOWN})).raise_for_status()
        async with SipCaller(gateway.sip_uri(TENANT), KNOWN) as call:
            phone = Phone(call, voice, admin)
            assert "AI assistant" in await phone.answered(set())
            assert "Leeds" in await phone.say("Which areas do you cover?")
            heard = await phone.get_quote(name="Jane Smith", consent="Yes, that is fine.")
            name_heard_right = "jane smith" in str([turn["customer"] for turn in await phone.turns()]).lower()
        (quote,) = (await admin.get("/records?kind=quote")).json()["items"]
        assert len((await admin.get("/customers/c1/records")).json()["items"]) == name_heard_right
        assert quote["reference"] in heard

    await asyncio.to_thread(gateway.restart)

    secrets = f"{PRICE}|combi|{quote['reference']}|Jane|areas"
    async with gateway.admin(TENANT) as admin:
        async with SipCaller(gateway.sip_uri(TENANT), KNOWN) as call:
            second = Phone(call, voice, admin)
            await second.answered({phone.id})
            assert "verify" in await second.say("What was my quote?")
            assert not re.search(secrets, str([(turn["agent"], turn["memory_block"]) for turn in await second.turns()]))

        async with ChatVisitor(gateway.chat_url(TENANT)) as stranger:
            assert "verify" in await stranger.say("What was my quote?")
        assert not re.search(secrets, str(stranger.received))

        async with ChatVisitor(gateway.chat_url(TENANT), gateway.session_token(TENANT, "c1")) as owner:
            reply = await owner.say("what was my quote?")
            if not name_heard_right:  # It could have been a housemate's, until she says otherwise.
                assert reply.endswith("Was that you?")
                assert PRICE not in reply
                reply = await owner.say("Yes, that was me.")
            assert PRICE in reply
            assert re.search(r"from the call (today|yesterday)", reply)
            await owner.say("Yes, that call was mine, and I agree to be remembered.")

            async def recalled():
                return "areas" in (await owner.say("What did we discuss?")).lower()

            await until(recalled)
        turns = (await admin.get(f"/conversations/{owner.conversation}")).json()["turns"]
        assert turns[1]["memory_block"] == ""
        assert "areas" in turns[-1]["memory_block"].lower()
    assert not re.search("Jane|Smith|7700900|boiler", gateway.log.read_text())


async def test_a_first_time_caller_on_a_bad_line_gets_their_quote_in_the_chat_with_a_code(gateway, voice):
    async with gateway.admin(TENANT) as admin:
        known = {each["id"] for each in (await admin.get("/conversations")).json()["items"]}
        async with SipCaller(gateway.sip_uri(TENANT), NEW, network=Network(loss=0.05, jitter_ms=40)) as call:
            phone = Phone(call, voice, admin)
            await phone.answered(known)
            await phone.get_quote(name="Michael Johnson", consent="Yes, that is fine.")

        async with ChatVisitor(gateway.chat_url(TENANT)) as visitor:
            await visitor.say("What was my quote?")
            await visitor.say("Michael Johnson")
            assert PRICE not in await visitor.say("07700 900456")

            async def sent():
                return (await admin.get(f"{gateway.url}/v1/{TENANT}/demo/messages")).json()["items"]

            (message,) = await until(sent, 20)
            assert message["to"] == NEW
            assert PRICE in await visitor.say(re.search(r"\d{6}", message["text"])[0])


async def test_sipps_stock_scenario_passes_against_the_whole_gateway(gateway, tmp_path):
    options = f"-sn uac -i 127.0.0.1 -mi 127.0.0.1 -ci 127.0.0.1 -p {free_sip_port()} -m 5 -r 5 -nostdin"
    command = [need("sipp"), *options.split(), f"127.0.0.1:{gateway.sip_port}"]
    run = await asyncio.to_thread(subprocess.run, command, capture_output=True, timeout=60, cwd=tmp_path)
    assert run.returncode == 0, run.stdout.decode()[-3000:]
