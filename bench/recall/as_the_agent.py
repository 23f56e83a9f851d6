"""Recall as the agent gets it: what the MEMORY block holds, from episodes that the gateway wrote itself.

Each LoCoMo speaker is a signed-in customer who types their own lines, one chat for each session. Later they ask the
questions that their lines answer, as LoCoMo words them.
"""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Any

from bench.harness.report import Report
from bench.recall.gateway import MemoryClient
from bench.recall.locomo import LocomoHistory, Question, Turn
from bench.recall.quality import groups_of, percent
from sameline.testing.errors import BenchError
from sameline.testing.progress import work_through

CUSTOMERS_AT_ONCE = 2
QUESTIONS_A_CHAT = 100
WRITTEN_WITHIN_S = 120


@dataclass(frozen=True)
class _Customer:
    history: int
    name: str
    turns: Sequence[Turn]
    questions: Sequence[Question]

    @property
    def id(self) -> str:
        return f"chat-{self.history}-{self.name}"


@dataclass(frozen=True)
class Result:
    """Each is a share of the question's evidence turns."""

    question: Question
    conversation_in_block: float
    words_in_block: float
    words_in_memory: float


def holds_words(text: str, said: str) -> bool:
    """At least half of the runs of three words in what was said."""
    runs = _runs(said)
    return bool(runs) and 2 * len(runs & _runs(text)) >= len(runs)


async def measure_as_the_agent(memory: MemoryClient, histories: Sequence[LocomoHistory]) -> Report:
    customers = [each for number, history in enumerate(histories) for each in _customers(number, history)]
    by_history: list[list[Result]] = [[] for _ in histories]

    async def play(customer: _Customer) -> None:
        results = await _ask(memory, customer, await _tell(memory, customer))
        by_history[customer.history] += results

    await work_through("Customers who chat", customers, [play] * CUSTOMERS_AT_ONCE)
    rows = [
        {
            "questions": name,
            "count": len(group),
            "conversation_in_block_%": percent(each.conversation_in_block for each in group),
            "words_in_block_%": percent(each.words_in_block for each in group),
            "words_in_any_episode_%": percent(each.words_in_memory for each in group),
        }
        for name, group in groups_of(by_history).items()
    ]
    notes = [
        "Each speaker types their lines into the chat, one conversation for each session, and the gateway writes the",
        "episodes as extracts. A question is asked by the speaker whose lines hold all of its evidence.",
    ]
    return Report("Evidence in the MEMORY block of the turn that asks", rows, notes)


def _customers(number: int, history: LocomoHistory) -> list[_Customer]:
    customers = []
    for name in dict.fromkeys(turn.speaker for turn in history.turns):
        turns = [turn for turn in history.turns if turn.speaker == name]
        own = {turn.id for turn in turns}
        if questions := [question for question in history.questions if question.evidence <= own]:
            customers.append(_Customer(number, name, turns, questions))
    return customers


async def _tell(memory: MemoryClient, customer: _Customer) -> dict[str, str]:
    """Returns each turn's conversation. An episode is then given its session's date, which a chat cannot have."""
    await memory.add(customer.id, [], customer.name)
    conversations = {}
    for at, session in groupby(customer.turns, lambda turn: turn.at):
        async with memory.chat(customer.id) as chat:
            for turn in session:
                await chat.say(turn.text)
                conversations[turn.id] = chat.conversation
        await _until_written(memory, chat.conversation)
        await memory.postgres.execute("UPDATE episodes SET at = %s WHERE conversation_id = %s", (at, chat.conversation))
    await memory.postgres.execute("UPDATE customers SET revision = gen_random_uuid() WHERE id = %s", (customer.id,))
    return conversations


async def _ask(memory: MemoryClient, customer: _Customer, conversations: dict[str, str]) -> list[Result]:
    stored = await memory.postgres.execute("SELECT text FROM episodes WHERE customer_id = %s", (customer.id,))
    everything, said = [text for (text,) in await stored.fetchall()], {turn.id: turn.text for turn in customer.turns}
    results = []
    for start in range(0, len(customer.questions), QUESTIONS_A_CHAT):
        questions = customer.questions[start : start + QUESTIONS_A_CHAT]
        for question, turn in zip(questions, await _logged_answers(memory, customer, questions), strict=True):
            shown, evidence = turn["gate"]["shown"]["memory"], question.evidence
            results.append(
                Result(
                    question,
                    fmean(conversations[each] in shown for each in evidence),
                    fmean(holds_words(turn["memory_block"], said[each]) for each in evidence),
                    fmean(any(holds_words(text, said[each]) for text in everything) for each in evidence),
                )
            )
    return results


async def _logged_answers(
    memory: MemoryClient, customer: _Customer, questions: Sequence[Question]
) -> list[dict[str, Any]]:
    """The questions' own episode is then deleted, so that it helps or hinders no later ones."""
    async with memory.chat(customer.id) as chat:
        for question in questions:
            await chat.say(question.text)
    await _until_written(memory, chat.conversation)
    await memory.postgres.execute("DELETE FROM episodes WHERE conversation_id = %s", (chat.conversation,))
    await memory.postgres.execute("UPDATE customers SET revision = gen_random_uuid() WHERE id = %s", (customer.id,))
    return [turn for turn in await memory.logged_turns(chat.conversation) if turn["customer"]]


async def _until_written(memory: MemoryClient, conversation: str) -> None:
    deadline_s = time.monotonic() + WRITTEN_WITHIN_S
    written = "SELECT FROM conversations WHERE id = %s AND summarised_at >= ended_at"
    while not (await memory.postgres.execute(written, (conversation,))).rowcount:
        if time.monotonic() > deadline_s:
            raise BenchError(f"The gateway wrote no episode within {WRITTEN_WITHIN_S} s of a chat's end.")
        await asyncio.sleep(0.05)


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(words, words[1:], words[2:], strict=False))
