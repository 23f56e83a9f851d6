"""Putting each question to a gateway in a conversation of its own, and judging the reply by its text."""

import re
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.brain.sets import TOOL_REPLY, FaqSet, IntentSet
from bench.harness.agents import TENANT
from bench.harness.figures import percentile
from bench.harness.report import Report
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.gateway_process import GatewayProcess
from sameline.testing.progress import work_through

OPENING_WORDS = 25
_START_S = 3600
"""The first start embeds every passage."""
_GUESS = "Did you mean"
_TIMING = "A turn is timed from sending the message to receiving the whole reply, one conversation at a time."


@dataclass(frozen=True)
class TimedTurn:
    asked: str
    reply: str
    ms: float


async def measure_intents(data: IntentSet) -> Report:
    turns = await _ask(data.write_agent, [*(text for text, _ in data.in_scope), *data.out_of_scope])
    inside, outside = turns[: len(data.in_scope)], turns[len(data.in_scope) :]
    wrong = [
        {"asked": turn.asked, "intent": intent, "reply": turn.reply}
        for turn, (_, intent) in zip(inside, data.in_scope, strict=True)
        if TOOL_REPLY.format(intent) not in turn.reply
    ]
    taken = [turn for turn in outside if any(TOOL_REPLY.format(name) in turn.reply for name in data.examples)]
    row = {
        "tools": len(data.examples),
        "in_scope": len(inside),
        "right_percent": _percent(len(inside) - len(wrong), len(inside)),
        "out_of_scope": len(outside),
        "declined_percent": _percent(len(outside) - len(taken), len(outside)),
    }
    notes = [
        "Right: the intent's tool ran at once. Declined: none of the agent's tools ran.",
        f'"{_GUESS}...?" was asked of {_guesses(inside)} in scope, which count as wrong, '
        f"and of {_guesses(outside)} out of scope, which count as declined.",
        _TIMING,
    ]
    return Report("Choosing a tool", [row | _timings(turns)], notes, {"wrong": wrong, "not_declined": taken})


async def measure_faq(data: FaqSet, passages: int, turns_timed: int) -> Report:
    questions = [one.asked for one in data.paraphrases]
    rounds = -(-turns_timed // len(questions))
    turns = await _ask(lambda folder: data.write_agent(folder, passages), questions * rounds)
    wrong = [
        {"asked": turn.asked, "faq": one.faq, "reply": turn.reply}
        for turn, one in zip(turns, data.paraphrases, strict=False)
        if not any(opens_with(turn.reply, answer) for answer in data.answers_to(one.faq))
    ]
    row = {
        "passages": max(passages, len(data.entries)),
        "questions": len(questions),
        "right_percent": _percent(len(questions) - len(wrong), len(questions)),
    }
    notes = [
        f'Right: the reply begins with the labelled question\'s answer. A "{_GUESS}...?" counts as wrong.',
        f"{_TIMING} Each question was asked {rounds} times for that.",
    ]
    return Report("Answering from knowledge", [row | _timings(turns)], notes, {"wrong": wrong})


def opens_with(reply: str, answer: str) -> bool:
    """Up to `OPENING_WORDS` words, less a leading yes or no, which is left out for a loosely matched question."""
    said, written = (
        re.findall(r"[^\W_]+", re.sub(r"^(?:yes|no)[.,!] (?=\w)", "", text.lower()))
        for text in (reply.removesuffix("Would you like to know more?"), " ".join(answer.split()))
    )
    count = min(OPENING_WORDS, len(written), len(said))
    return count >= min(3, len(written)) and said[:count] == written[:count]


async def _ask(write_agent: Callable[[Path], Path], questions: Sequence[str]) -> list[TimedTurn]:
    with tempfile.TemporaryDirectory(prefix="sameline-bench-") as scratch:
        agent = write_agent(Path(scratch, "agent"))
        async with GatewayProcess(agent, sip_port=0, start_timeout_s=_START_S) as gateway:

            async def ask(question: str) -> TimedTurn:
                async with ChatVisitor(gateway.chat_url(TENANT)) as visitor:
                    start_s = time.perf_counter()
                    reply = await visitor.say(question)
                    return TimedTurn(question, reply, 1000 * (time.perf_counter() - start_s))

            return await work_through("questions", questions, [ask])


def _timings(turns: Sequence[TimedTurn]) -> dict[str, float | None]:
    times = [turn.ms for turn in turns]
    return {"p50_ms": percentile(times, 50), "p95_ms": percentile(times, 95)}


def _guesses(turns: Sequence[TimedTurn]) -> int:
    return sum(turn.reply.startswith(_GUESS) for turn in turns)


def _percent(count: int, total: int) -> float:
    return round(100 * count / total, 1)
