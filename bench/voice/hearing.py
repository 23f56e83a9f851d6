"""`sameline bench hearing`: whether speed has cost any hearing, beside stock Whisper on the same audio."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from num2words import num2words

from bench.harness.agents import write_order_agent
from bench.harness.conversation_log import LoggedTurn, logged_calls
from bench.harness.corpus import Clip, Corpus
from bench.harness.report import Report
from bench.harness.targets import Rig, Target, Transport
from bench.voice.exchanges import hear_greeting, say_and_await_reply
from bench.voice.noise import make_noise, mixed, under, with_pause
from bench.voice.recogniser_prompt import recogniser_prompt
from bench.voice.stock_whisper import PROMPTED, STOCK, stock_transcripts
from sameline.testing.callers.audio import Audio
from sameline.testing.errors import BenchError
from sameline.testing.progress import work_through

LOGGED_AFTER_S = 0.3


@dataclass(frozen=True)
class Order:
    clip: str
    slots: Mapping[str, str]
    heard: str
    tool_got: list[dict[str, Any]]
    cut_off: bool

    @property
    def right(self) -> bool:
        """The tool ran once, with every slot that was said and no other."""
        return self.tool_got == [self.slots]


@dataclass(frozen=True)
class Conditions:
    noise: str | None = None
    snr_db: float = 10
    pause: bool = False
    """The caller stops to think in mid-sentence."""

    def __str__(self) -> str:
        noise = f"{Path(self.noise).name} noise at {self.snr_db:g} dB SNR" if self.noise else "no added noise"
        return noise + ", with a pause in mid-sentence" * self.pause

    def cases(self, clips: Sequence[Clip]) -> list[tuple[Clip, Audio | None]]:
        """Each call meets another part of the noise."""
        sound = make_noise(self.noise, clips) if self.noise else None
        return [
            (
                with_pause(clip, seed=at) if self.pause else clip,
                None if sound is None else under(clip, np.roll(sound, -at * len(sound) // len(clips)), self.snr_db),
            )
            for at, clip in enumerate(clips)
        ]


async def hearing(
    rig: Rig, corpus: Corpus, transport: Transport, calls: int, conditions: Conditions, stock: bool, cache: Path | None
) -> Report:
    if not corpus.menu or not all(clip.slots for clip in corpus.clips):
        raise BenchError("This benchmark needs slot_values.json, and slots for each recording in manifest.json.")
    cases = conditions.cases(corpus.clips)
    agent = write_order_agent(rig.scratch / "agent", corpus.menu)
    prompt = await recogniser_prompt(rig, agent, corpus.clips[0].audio)
    async with rig.gateway(agent, transport) as target:
        assert target.gateway
        cut_offs = await _place_orders(target, cases, calls)
        logs = await logged_calls(target.gateway, len(cases))

    orders = [
        Order(clip.name, clip.slots, _words(log), _tool_arguments(log), cut_off)
        for clip, log, cut_off in zip(corpus.clips, logs, cut_offs, strict=True)
    ]
    heard = {f"sameline, {transport}": [order.heard for order in orders]}
    if stock:
        sounds = [mixed(clip.audio, background) for clip, background in cases]
        heard[PROMPTED] = await stock_transcripts(rig, sounds, cache, prompt)
        heard[STOCK] = await stock_transcripts(rig, sounds, cache)
    title, notes = f"Hearing on {corpus.description}, {conditions}", [f"The prompt: {prompt}"]
    return Report(title, _rows(orders, heard), notes, {"prompt": prompt, "orders": orders, "heard": heard})


def phrases_heard(slots: Mapping[str, str], transcript: str) -> int:
    """Word for word, apart from case, punctuation and how numbers are written."""
    return sum(_plain(phrase) in _plain(transcript) for phrase in slots.values())


def _plain(text: str) -> str:
    spelled = re.sub(r"\d{1,6}", lambda number: f" {num2words(number[0])} ", text.lower())
    words = ["ounce" if word == "oz" else word for word in re.findall(r"[^\W_]+", spelled)]
    return f" {' '.join(words)} "


async def _place_orders(target: Target, cases: Sequence[tuple[Clip, Audio | None]], calls: int) -> list[bool]:
    """One call an order, so that none can help or spoil the next. Says which were cut off."""
    dialling = asyncio.Lock()

    async def place(case: tuple[Clip, Audio | None]) -> bool:
        call = target.new_call()
        clip, call.background = case
        try:
            # One at a time until the greeting starts, so that the gateway's log has the calls in the clips' order.
            async with dialling:
                await call.dial()
                await call.wait_for_sound(0, target.greeting_timeout_s)
            await hear_greeting(call)
            cut_off = await say_and_await_reply(call, clip)
            await asyncio.sleep(LOGGED_AFTER_S)
            return cut_off
        finally:
            await call.hang_up()

    return await work_through("sameline", cases, [place] * calls)


def _words(log: Sequence[LoggedTurn]) -> str:
    return " ".join(turn["customer"] for turn in log)


def _tool_arguments(log: Sequence[LoggedTurn]) -> list[dict[str, Any]]:
    calls = [call for turn in log for call in turn["calls"] if call["name"] == "order"]
    return [{name: value for name, value in call["arguments"].items() if value is not None} for call in calls]


def _rows(orders: Sequence[Order], transcripts: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    phrases, right = sum(len(order.slots) for order in orders), sum(order.right for order in orders)
    rows: list[dict[str, Any]] = []
    for name, texts in transcripts.items():
        heard = sum(phrases_heard(order.slots, text) for order, text in zip(orders, texts, strict=True))
        rows.append({"target": name, "phrases": phrases, "heard_percent": round(100 * heard / phrases, 1)})
    rows[0] |= {"orders": len(orders), "right": right, "right_percent": round(100 * right / len(orders), 1)}
    rows[0]["wrong"] = sum(bool(order.tool_got) and not order.right for order in orders)
    rows[0]["not_placed"] = sum(not order.tool_got for order in orders)
    rows[0]["cut_off"] = sum(order.cut_off for order in orders)
    return rows
