"""`sameline bench barge-in`: how long the agent goes on talking once the caller speaks over it."""

import contextlib
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench.harness.agents import write_order_agent
from bench.harness.corpus import Clip, Corpus
from bench.harness.figures import percentile
from bench.harness.report import Report
from bench.harness.targets import PeerSystem, Rig, Target, Transport
from bench.voice.exchanges import ANSWER_TIMEOUT_S, hear_greeting
from sameline.testing.callers.audio import FRAME_S, FRAME_SAMPLES, Audio
from sameline.testing.callers.call import Call
from sameline.testing.callers.ear import Heard
from sameline.testing.progress import together, work_through

INTO_REPLY_S = (0.5, 1.2)
"""Early enough that a reply which does not stop goes on for well over a second."""
SILENT_S = 0.3
SPEECH_LEVEL = 0.1
"""Speech starts with the first 40 ms that stay within 20 dB of the clip's loudest frame."""


@dataclass(frozen=True)
class Interruption:
    clip: str
    to_silence_ms: float | None
    """None if the agent was not speaking, so that there was nothing to interrupt."""
    spoke_again: bool = False
    """The agent started again before the caller had finished."""


async def barge_in(
    rig: Rig, corpus: Corpus, transports: Sequence[Transport], peer: PeerSystem | None, calls: int
) -> Report:
    agent = write_order_agent(rig.scratch / "agent", corpus.menu)
    starts = {f"sameline, {transport}": partial(rig.gateway, agent, transport) for transport in transports}
    results = {}
    for name, start in (starts | {"peer": partial(rig.peer, peer)} if peer else starts).items():
        async with start() as target:
            results[name] = await interrupt(name, target, corpus.clips, calls)
    rows = []
    for name, interruptions in results.items():
        times = [each.to_silence_ms for each in interruptions if each.to_silence_ms is not None]
        spread = {"p50_ms": percentile(times, 50), "p95_ms": percentile(times, 95), "worst_ms": percentile(times, 100)}
        again = sum(each.spoke_again for each in interruptions)
        rows.append({"target": name, "interruptions": len(times), **spread, "spoke_again": again})
    title = f"From the caller's first word to the agent's silence, on {corpus.description}, {calls} at once"
    return Report(title, rows, details={"interruptions": results})


async def interrupt(name: str, target: Target, clips: Sequence[Clip], calls: int) -> list[Interruption]:
    """Each clip interrupts the answer to the one before it."""
    chance = random.Random(0)

    async def speak_over(call: Call, clip: Clip) -> Interruption:
        reply_s = await call.wait_for_sound(time.monotonic(), ANSWER_TIMEOUT_S) or 0
        onset_s = speech_start_s(clip.audio)
        await call.wait_until(reply_s + chance.uniform(*INTO_REPLY_S) - onset_s)
        start_s = call.start_playing(clip.audio)
        end_s = start_s + clip.speech_end_s
        await call.wait_until(end_s)
        return judge_interruption(clip.name, call.ear.heard(start_s + onset_s - SILENT_S, end_s), start_s + onset_s)

    async with contextlib.AsyncExitStack() as stack:

        async def connect(index: int) -> Call:
            call = await stack.enter_async_context(target.new_call())
            await hear_greeting(call, target.greeting_timeout_s)
            await call.play(clips[-1 - index % len(clips)].audio)
            return call

        lines = await together([connect(index) for index in range(calls)])
        return await work_through(name, clips, [partial(speak_over, call) for call in lines])


def speech_start_s(audio: Audio) -> float:
    frames = audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    levels = np.sqrt(np.mean(np.square(frames, dtype=np.float64), axis=1))
    loud = levels >= SPEECH_LEVEL * levels.max()
    return int(np.argmax(loud[:-1] & loud[1:])) * FRAME_S


def judge_interruption(clip: str, heard: Heard | None, onset_s: float) -> Interruption:
    """`heard` runs from just before the caller's first word to the end of their speech."""
    if heard is None or heard.start_s > onset_s:
        return Interruption(clip, None)
    first, *later = heard.stretches(SILENT_S)
    return Interruption(clip, round(max(0, first.end_s - onset_s) * 1000, 1), spoke_again=bool(later))
