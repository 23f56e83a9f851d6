import asyncio
import socket
import subprocess
import time

import numpy as np
import pytest
from pytest import approx

from sameline.testing.callers.audio import duration_s, silence
from sameline.testing.callers.call import CallRefused
from sameline.testing.callers.ear import Ear
from sameline.testing.callers.rtp import HEADER, Network, RtpStream
from sameline.testing.callers.sip import SipCaller
from sameline.testing.callers.twilio import TwilioCall
from sameline.testing.processes import free_port
from tests.support.bench_peers import stream_peer, tone
from tests.support.programs import need


async def test_a_reply_is_heard_no_sooner_than_it_was_sent():
    sent = []

    async def script(stream):
        await stream.until_pause()
        sent.append(await stream.play(np.concatenate([silence(0.2), tone(0.3)])))

    async with stream_peer(script) as url, TwilioCall(url) as call:
        start_s = await call.play(tone(0.2))
        heard = await call.listen(quiet_s=0.1)
    assert start_s + 0.2 < sent[0] <= heard.start_s - 0.2
    assert duration_s(heard.audio) == approx(0.3)


async def test_marks_come_back_when_played_or_cleared():
    seen = asyncio.get_running_loop().create_future()

    async def script(stream):
        sent_s = await stream.play(tone(0.3))
        await stream.send("mark", name="played")
        await stream.play(tone(50))
        await stream.send("mark", name="cleared")
        first = await stream.next("mark")
        waited_s = time.monotonic() - sent_s
        await stream.send("clear")
        seen.set_result((first["name"], waited_s, (await stream.next("mark"))["name"]))

    async with stream_peer(script) as url, TwilioCall(url) as call:
        first, waited_s, second = await seen
        heard = await call.listen(quiet_s=0.1)
    assert (first, second) == ("played", "cleared")
    assert waited_s >= 0.3
    assert duration_s(heard.audio) < 40


async def test_keys_reach_a_stream_and_its_hang_up_ends_the_call():
    keys = []

    async def script(stream):
        keys.extend([(await stream.next("dtmf"))["digit"] for _ in range(2)])
        await stream.socket.close()

    async with stream_peer(script) as url, TwilioCall(url) as call:
        await call.press("4#")
        await call.ended.wait()
        assert await call.listen() is None
    assert keys == ["4", "#"]


@pytest.mark.parametrize(
    ("kind", "url"),
    [(TwilioCall, "ws://127.0.0.1:{}/"), (TwilioCall, "http://127.0.0.1:{}/"), (SipCaller, "sip:a@127.0.0.1:{}")],
)
async def test_a_call_to_nobody_is_refused(kind, url):
    with pytest.raises(CallRefused):
        await kind(url.format(free_port())).dial()


async def test_sipp_answers_echoes_the_audio_and_sees_a_proper_hang_up(tmp_path):
    port = free_port()
    places = ["-i", "127.0.0.1", "-p", str(port), "-mi", "127.0.0.1", "-mp", str(free_port()), "-ci", "127.0.0.1"]
    scenario = await asyncio.to_thread(subprocess.run, [need("sipp"), "-sd", "uas"], capture_output=True, text=True)
    (tmp_path / "uas.xml").write_text(scenario.stdout.replace('milliseconds="4000"', 'milliseconds="10"'))
    command = [need("sipp"), "-sf", "uas.xml", "-rtp_echo", "-m", "1", "-nostdin", "-timeout", "60", *places]
    sipp = await asyncio.create_subprocess_exec(*command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    try:
        for _ in range(200):
            try:
                async with SipCaller(f"sip:echo@127.0.0.1:{port}") as call:
                    heard = await call.ask(tone(0.4), quiet_s=0.5, timeout_s=1)
                break
            except CallRefused:
                await asyncio.sleep(0.1)
        assert sum(sound.length_s for sound in heard.sounds) == approx(0.4, abs=0.021)
        assert await sipp.wait() == 0
    finally:
        if sipp.returncode is None:
            sipp.kill()


async def sent_packets(network, frames, keys=""):
    with socket.socket(type=socket.SOCK_DGRAM) as far_end:
        far_end.bind(("127.0.0.1", 0))
        far_end.setblocking(False)
        stream = RtpStream(Ear(), network, mark_keys=True)
        await stream.open("127.0.0.1")
        stream.aim(f"c=IN IP4 127.0.0.1\r\nm=audio {far_end.getsockname()[1]} RTP/AVP 0")
        for key in keys:
            stream.press(key)
        for _ in range(frames):
            stream.send(silence(0.02))
        await asyncio.sleep(network.jitter_ms / 1000 + 0.05)
        stream.close()
        packets = []
        while True:
            try:
                packet = far_end.recv(2000)
            except BlockingIOError:
                return packets
            packets.append((*HEADER.unpack_from(packet)[1:4], packet[HEADER.size :]))


async def test_a_key_is_one_event_with_a_marker_and_three_ends():
    events = [packet for packet in await sent_packets(Network(), 20, "#") if packet[0] & 0x7F == 101]
    assert [bool(kind & 0x80) for kind, *_ in events] == [True] + [False] * 7
    assert len({timestamp for _, _, timestamp, _ in events}) == 1
    assert [(payload[0], payload[1] >> 7) for *_, payload in events] == [(11, 0)] * 5 + [(11, 1)] * 3


async def test_a_bad_network_loses_and_reorders_packets():
    numbers = [number for _, number, *_ in await sent_packets(Network(loss=0.2, jitter_ms=40), 100)]
    assert 65 < len(numbers) < 95
    assert numbers != sorted(numbers)
