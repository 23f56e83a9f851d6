"""Measurements of far ends with known delays. A busy machine can only add time, so only floors are checked."""

import asyncio
import json
import os
import sys
import time

import httpx2
import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from bench.cli import app
from bench.harness.corpus import Clip
from bench.harness.fake_llm import stand_in
from bench.harness.slow_stores import delaying_proxy
from bench.harness.targets import Target
from bench.voice.barge_in import interrupt
from sameline.testing.callers.audio import silence
from sameline.testing.callers.twilio import TwilioCall
from sameline.testing.errors import BenchError
from sameline.testing.processes import Server
from tests.support.bench_peers import stream_peer, tone


async def test_latency_reports_a_peers_delay_and_its_cut_off(tmp_path):
    soundfile.write(tmp_path / "short.wav", tone(0.2), 8000)
    soundfile.write(tmp_path / "paused.wav", np.concatenate([tone(0.2), silence(1.6), tone(0.2)]), 8000)
    manifest = [{"file": "short.wav", "speech_end_s": 0.2}, {"file": "paused.wav", "speech_end_s": 2}]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))

    async def script(stream):
        await stream.play(tone(0.1))
        for reply_s in (1.6, 1.6, 3.2):
            await stream.until_pause()
            await asyncio.sleep(0.3)
            await stream.play(tone(reply_s))

    async with stream_peer(script) as url:
        options = ["--corpus", tmp_path, "--out", tmp_path, "--over", "none", "--peer-url", url, "--any-answer"]
        bench = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", "from bench.cli import app; app()", "latency", *options),
            stdout=asyncio.subprocess.PIPE,
        )
        table, _ = await bench.communicate()
    (row,) = json.loads((tmp_path / "latency.json").read_text())["rows"]
    assert (row["target"], row["turns"], row["unanswered"], row["cut_off"]) == ("peer", 2, 0, 1)
    assert row["p50_ms"] >= 300
    assert b"p95 ms" in table
    assert (tmp_path / "latency.png").read_bytes().startswith(b"\x89PNG")


async def test_barge_in_is_timed_to_the_clearing_of_the_buffer():
    async def script(stream):
        await stream.play(tone(0.1))
        await stream.until_pause()
        await stream.play(tone(30))
        await stream.until_speech()
        await asyncio.sleep(0.2)
        await stream.send("clear")

    async with stream_peer(script) as url:
        (result,) = await interrupt("peer", Target(lambda: TwilioCall(url), 10), [Clip("a", tone(1), 1)], calls=1)
    assert result.to_silence_ms >= 200


async def test_the_stand_in_waits_then_streams_a_new_sentence_each_time():
    sentences = []
    async with stand_in(first_token_ms=100) as url, httpx2.AsyncClient(trust_env=False) as client:
        for _ in range(2):
            asked_s = time.monotonic()
            *events, done = (await client.post(f"{url}/chat/completions")).text.split("data: ")[1:]
            assert time.monotonic() - asked_s >= 0.1 + 11 * 0.01
            assert done.strip() == "[DONE]"
            sentences.append("".join(json.loads(event)["choices"][0]["delta"].get("content", "") for event in events))
    assert sentences == [f"Order {number} will be ready at the counter in five minutes. " for number in (21, 22)]


async def test_the_proxy_delays_replies_and_loses_nothing(tmp_path, monkeypatch):
    async def echo(reader, writer):
        writer.write(await reader.readexactly(300_000))
        writer.close()

    monkeypatch.chdir(tmp_path)
    data = os.urandom(300_000)
    async with await asyncio.start_unix_server(echo, "real"), delaying_proxy("slow", "real", lambda: 0.2):
        reader, writer = await asyncio.open_unix_connection("slow")
        asked_s = time.monotonic()
        writer.write(data)
        assert await reader.read() == data
        assert time.monotonic() - asked_s >= 0.2
        writer.close()


def test_memory_takes_in_a_servers_children(tmp_path):
    child = "import sys; held = b'x' * 100_000_000; print('up', flush=True); sys.stdin.read()"
    parent = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {child!r}], stdin=-1).wait()"
    server = Server("the server", [sys.executable, "-c", parent], tmp_path / "log", os.environ)
    try:
        server.wait_until(lambda: "up" in (tmp_path / "log").read_text(), 60)
        usage = server.usage()
    finally:
        server.stop()
    assert usage.memory_mb - usage.own_memory_mb > 100


def test_a_server_that_fails_to_start_is_quoted(tmp_path):
    server = Server("the peer", [sys.executable, "-c", "raise SystemExit('no model')"], tmp_path / "log", os.environ)
    with pytest.raises(BenchError, match=r"The peer exited with status 1.*\nno model"):
        server.wait_until(lambda: False, 60)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("latency --over none", "must be a"),
        ("latency --peer-url 127.0.0.1", "must start with"),
        ("latency --peer-command peer", "needs {port}"),
        ("latency --set VAD", "is not a setting"),
        ("latency --over twilio,pigeon", "and not 'pigeon'"),
        ("latency --loss-percent 2", "is for WebRTC"),
        ("load --calls 1,x", "is not a list"),
        ("latency --clips 0", "from 1 to 1000"),
        ("hearing --clips third:5", "and not 'third:5'"),
        ("hearing --clips held-out:", "and not 'held-out:'"),
        ("hearing --clips held-out", "needs --corpus"),
    ],
)
def test_a_wrong_option_is_explained(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, arguments.split(), env={"COLUMNS": "200"})
    assert result.exit_code == 2
    assert cause in result.output
