"""Playing callers who give a postcode, a date of birth and a name, as a phone recogniser wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field

from bench.brain.playing import NOTES, READ_BACK, Talk, TimedTurn, in_parts, percent, play_each, timings
from bench.brain.sets import read_lines, write_definition
from bench.harness.report import Report

Value = TypeVar("Value")

_TOOL = '''

@tool(examples=[{request!r}])
async def {tool}({argument}: Annotated[{type}, Ask({question!r})]) -> str:
    """{description}"""
    return f"Got [{{{argument}}}]."
'''
_GOT = re.compile(r"Got \[(.*)\]")


@dataclass(frozen=True)
class Detail:
    """A tool that takes one of a caller's details, and how the caller comes to it."""

    tool: str
    description: str
    request: str
    argument: str
    type: str
    question: str


DETAILS = {
    "postcode": Detail(
        "check_area", "Check that we deliver to an area.", "Do you deliver to my area?",
        "postcode", "Postcode", "What's your postcode?",
    ),
    "dob": Detail(
        "check_age", "Check that someone is old enough to join.", "Am I old enough to join?",
        "date_of_birth", "BirthDate", "What's your date of birth?",
    ),
    "name": Detail(
        "print_badge", "Print a visitor's badge.", "I need a visitor's badge",
        "full_name", "Name", "What name should go on it?",
    ),
}  # fmt: skip


class Tries(BaseModel, Generic[Value]):
    value: Value = Field(alias="is")
    said: Annotated[list[str], Field(min_length=1)]


class Caller(BaseModel):
    postcode: Tries[str]
    dob: Tries[date]
    name: Tries[str]


@dataclass(frozen=True)
class Played:
    wanted: str
    got: str | None
    tries: int
    turns: list[TimedTurn]

    @property
    def is_right(self) -> bool:
        return self.got is not None and self.got.casefold() == self.wanted.casefold()


async def play(detail: Detail, wanted: str, tries: Sequence[str], talk: Talk) -> Played:
    """The first value that the tool gets counts, so the caller agrees to any read-back."""
    reply = ""
    for count, words in enumerate(tries, 1):
        if not words.strip():
            continue
        if detail.question not in reply:
            await talk.say(detail.request)
        reply = await talk.say(words)
        if reply.endswith(READ_BACK):
            reply = await talk.say("Yes")
        if got := _GOT.search(reply):
            return Played(wanted, got[1], count, talk.turns)
    return Played(wanted, None, len(tries), talk.turns)


def write_agent(folder: Path) -> Path:
    imports = "from typing import Annotated\n\nfrom sameline import Ask, BirthDate, Name, Postcode, tool\n"
    write_definition(folder, tools="tools.py", country="GB")
    (folder / "tools.py").write_text(
        imports + "".join(_TOOL.format(**vars(each)) for each in DETAILS.values()), "utf-8"
    )
    return folder


async def measure_details(folder: Path) -> Report:
    callers = read_lines(folder / "callers.jsonl", Caller)

    async def play_one(case: tuple[str, Caller], talk: Talk) -> Played:
        tries = getattr(case[1], case[0])
        return await play(DETAILS[case[0]], str(tries.value), tries.said, talk)

    cases = [(name, caller) for name in DETAILS for caller in callers]
    results = await play_each("details", write_agent, cases, play_one)
    played = {name: results[at * len(callers) : (at + 1) * len(callers)] for at, name in enumerate(DETAILS)}
    rows = [
        {"detail": name, "part": part} | _figures(some)
        for name in DETAILS
        for part, some in in_parts(played[name]).items()
    ]
    notes = [
        "The caller says each try until the tool gets a value, which is right or wrong. They agree to any read-back.",
        "A name is right only if it is spelled as the caller spells it.",
        *NOTES,
    ]
    failed = [
        {"detail": name, "index": at, **vars(result)}
        for name in DETAILS
        for at, result in enumerate(played[name])
        if not result.is_right
    ]
    return Report("Taking a caller's details", rows, notes, {"failed": failed})


def _figures(results: Sequence[Played]) -> dict[str, object]:
    right = [result for result in results if result.is_right]
    unread = sum(result.got is None for result in results)
    return {
        "callers": len(results),
        "right_percent": percent(len(right), len(results)),
        "wrong_percent": percent(len(results) - len(right) - unread, len(results)),
        "neither_percent": percent(unread, len(results)),
        "first_try_percent": percent(sum(result.tries == 1 for result in right), len(results)),
        **timings(turn for result in results for turn in result.turns),
    }
