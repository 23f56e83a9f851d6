"""Putting each question to a gateway in a conversation of its own, and judging the reply by its text."""

import re
from collections.abc import Sequence

from bench.brain.playing import GUESS, NOTES, Talk, TimedTurn, in_parts, percent, play_each, timings
from bench.brain.sets import TOOL_REPLY, FaqSet, IntentSet
from bench.harness.report import Report

OPENING_WORDS = 25


async def measure_intents(data: IntentSet) -> Report:
    questions = [*(text for text, _ in data.in_scope), *data.out_of_scope]
    turns = await play_each("questions", data.write_agent, questions, _ask)
    inside, outside = turns[: len(data.in_scope)], turns[len(data.in_scope) :]
    right = [TOOL_REPLY.format(intent) in turn.reply for turn, (_, intent) in zip(inside, data.in_scope, strict=True)]
    declined = [not any(TOOL_REPLY.format(name) in turn.reply for name in data.examples) for turn in outside]
    rows = [
        {
            "part": part,
            "tools": len(data.examples),
            "in_scope": len(some),
            "right_percent": percent(sum(some), len(some)),
            "out_of_scope": len(others := in_parts(declined)[part]),
            "declined_percent": percent(sum(others), len(others)),
            **timings(in_parts(inside)[part] + in_parts(outside)[part]),
        }
        for part, some in in_parts(right).items()
    ]
    notes = [
        "Right: the intent's tool ran at once. Declined: none of the agent's tools ran.",
        f'"{GUESS}...?" was asked of {_guesses(inside)} in scope, which count as wrong, '
        f"and of {_guesses(outside)} out of scope, which count as declined.",
        *NOTES,
    ]
    wrong = [
        {"index": at, "asked": turn.asked, "intent": data.in_scope[at][1], "reply": turn.reply}
        for at, turn in enumerate(inside)
        if not right[at]
    ]
    taken = [{"index": at, **vars(turn)} for at, turn in enumerate(outside) if not declined[at]]
    return Report("Choosing a tool", rows, notes, {"wrong": wrong, "not_declined": taken})


async def measure_faq(data: FaqSet, passages: int, turns_timed: int) -> Report:
    questions = [one.asked for one in data.paraphrases]
    rounds = -(-turns_timed // len(questions))
    turns = await play_each("questions", lambda folder: data.write_agent(folder, passages), questions * rounds, _ask)
    right = [
        any(opens_with(turn.reply, answer) for answer in data.answers_to(one.faq))
        for turn, one in zip(turns, data.paraphrases, strict=False)
    ]
    rows = [
        {
            "part": part,
            "passages": max(passages, len(data.entries)),
            "questions": len(places),
            "right_percent": percent(sum(right[at] for at in places), len(places)),
            **timings(turn for at in places for turn in turns[at :: len(questions)]),
        }
        for part, places in in_parts(range(len(questions))).items()
    ]
    notes = [
        f'Right: the reply begins with the labelled question\'s answer. A "{GUESS}...?" counts as wrong.',
        *NOTES,
        f"Each question was asked {rounds} times for that.",
    ]
    wrong = [
        {"index": at, "asked": one.asked, "faq": one.faq, "reply": turns[at].reply}
        for at, one in enumerate(data.paraphrases)
        if not right[at]
    ]
    return Report("Answering from knowledge", rows, notes, {"wrong": wrong})


def opens_with(reply: str, answer: str) -> bool:
    """Up to `OPENING_WORDS` words, less a leading yes or no, which is left out for a loosely matched question."""
    said, written = (
        re.findall(r"[^\W_]+", re.sub(r"^(?:yes|no)[.,!] (?=\w)", "", text.lower()))
        for text in (reply.removesuffix("Would you like to know more?"), " ".join(answer.split()))
    )
    count = min(OPENING_WORDS, len(written), len(said))
    return count >= min(3, len(written)) and said[:count] == written[:count]


async def _ask(question: str, talk: Talk) -> TimedTurn:
    await talk.say(question)
    return talk.turns[0]


def _guesses(turns: Sequence[TimedTurn]) -> int:
    return sum(turn.reply.startswith(GUESS) for turn in turns)
