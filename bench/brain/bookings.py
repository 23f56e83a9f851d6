"""Playing a customer who books in real people's words, and judging what was booked."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bench.brain.playing import GUESS, NOTES, READ_BACK, Talk, TimedTurn, in_parts, percent, play_each, timings
from bench.brain.sets import read_lines, write_definition
from bench.harness.report import Report

Business = Literal["restaurant", "appointments"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Text = Annotated[str, Field(pattern=r"\S")]

QUESTIONS = {"day": "Which day would you like?", "time": "What time would you like?", "people": "For how many people?"}
_FILES = ("conversations", "answers")
ZONE = "Europe/London"
_MOST_TURNS = 20
_MOST_STALLS = 3
REQUESTS = {"restaurant": "I'd like to book a table", "appointments": "I'd like to book an appointment"}
_EXAMPLES = {
    "restaurant": [
        "I'd like to book a table",
        "Can I make a reservation?",
        "Reserve a table for two",
        "Do you have a table on Friday?",
        "I want to book for dinner tomorrow",
        "A table for four at 7 pm, please",
    ],
    "appointments": [
        "I'd like to book an appointment",
        "Can I make an appointment?",
        "Schedule a visit for me",
        "Do you have anything on Friday?",
        "I want to book for tomorrow",
        "An appointment at 3 pm, please",
    ],
}
_TOOL = '''import json
import random
from datetime import date, time
from typing import Annotated

from sameline import Ask, tool


@tool(confirm=True, examples={examples!r})
async def {name}({arguments}) -> str:
    """{description}"""
    {body}
'''
_BOOKED = re.compile(r"Booked \[(\d{4}-\d\d-\d\d) (\d\d:\d\d)\S*(?: (-?\d+))?\]")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Day(_Strict):
    """What must hold of a day."""

    in_days: int | None = None
    weekday: Weekday | None = None
    day: int | None = Field(None, ge=1, le=31)
    month: int | None = Field(None, ge=1, le=12)

    @model_validator(mode="after")
    def _says_something(self) -> "Day":
        if not self.model_dump(exclude_none=True):
            raise ValueError("a day needs in_days, weekday, day or month")
        return self

    def holds_of(self, day: date, today: date) -> bool:
        return (
            self.in_days in (None, (day - today).days)
            and self.weekday in (None, get_args(Weekday)[day.weekday()])
            and self.day in (None, day.day)
            and self.month in (None, day.month)
        )


Times = Annotated[list[time], Field(min_length=1)]


class Gives(_Strict):
    day: Day | None = None
    time: Times | None = None
    """Any of these will do."""
    people: int | None = None

    @property
    def names(self) -> list[str]:
        return [name for name, value in self if value is not None]

    def updated(self, later: "Gives") -> "Gives":
        return self.model_copy(update={name: getattr(later, name) for name in later.names})


class Line(BaseModel):
    text: Text
    gives: Gives = Gives()


class Booking(BaseModel):
    business: Business
    opening: Line | None = None
    answers: list[Line] = []
    corrections: list[Line] = []
    yes: Text = "Yes"


PLAIN_ANSWERS = {
    "day": Line(text="Tomorrow", gives=Gives(day=Day(in_days=1))),
    "time": Line(text="7 pm", gives=Gives(time=[time(19)])),
    "people": Line(text="Two", gives=Gives(people=2)),
}


@dataclass
class Played:
    turns: list[TimedTurn]
    given: Gives = field(default_factory=Gives)
    """The last value that the customer gave of each."""
    asked_again: list[str] = field(default_factory=list)
    stalls: int = 0
    outcome: Literal["right", "wrong", "neither"] = "neither"


async def play(booking: Booking, talk: Talk, today: date) -> Played:
    played = Played(talk.turns)
    unused = [*booking.answers, *booking.corrections]
    request = Line(text=REQUESTS[booking.business])
    line = booking.opening or request
    agreed = guessed = False
    while len(talk.turns) < _MOST_TURNS and played.stalls <= _MOST_STALLS:
        played.given = played.given.updated(line.gives)
        reply = await talk.say(line.text)
        if runs := _BOOKED.findall(reply):
            if len(runs) > 1 or not is_as_given(runs[0], played.given, today):
                played.outcome = "wrong"
            elif not played.asked_again:
                played.outcome = "right"
            break
        if reply.endswith(READ_BACK) and unused:
            line = unused.pop(0)
        elif reply.endswith(READ_BACK):
            played.asked_again += ["yes"] * agreed
            line, agreed = Line(text="Yes" if agreed else booking.yes), True
        elif name := next((name for name, question in QUESTIONS.items() if question in reply), None):
            played.asked_again += [name] * (name in played.given.names)
            answers = (each for each in unused if each in booking.answers and name in each.gives.names)
            line = next(answers, PLAIN_ANSWERS[name])
            if line in unused:
                unused.remove(line)
        else:
            played.stalls += 1
            line = Line(text="Yes") if GUESS in reply and not guessed else request
            guessed |= GUESS in reply
    return played


def is_as_given(run: Sequence[str], given: Gives, today: date) -> bool:
    """A value that the customer never gave is not theirs, whatever it is."""
    day, at, people = run
    return (
        given.day is not None
        and given.day.holds_of(date.fromisoformat(day), today)
        and time.fromisoformat(at) in (given.time or ())
        and (not people or int(people) == given.people)
    )


def write_agent(business: Business, folder: Path, body: Callable[..., str] | None = None) -> Path:
    """`body` gives the tool's, from the `names` of its arguments."""
    table = business == "restaurant"
    types = {"day": "date", "time": "time"} | ({"people": "int"} if table else {})
    report = " ".join(f"{{{name}}}" for name in types)
    tool = _TOOL.format(
        examples=_EXAMPLES[business],
        name="book_table" if table else "book_appointment",
        description="Book a table." if table else "Book an appointment.",
        arguments=", ".join(f"{name}: Annotated[{kind}, Ask({QUESTIONS[name]!r})]" for name, kind in types.items()),
        body=body(names=", ".join(types)) if body else f'return f"Booked [{report}]."',
    )
    write_definition(folder, tools="tools.py", timezone=ZONE)
    (folder / "tools.py").write_text(tool, "utf-8")
    return folder


async def measure_bookings(folder: Path) -> Report:
    files = {name: read_lines(folder / f"{name}.jsonl", Booking) for name in _FILES}
    played: dict[tuple[str, int], Played] = {}

    async def play_at(place: tuple[str, int], talk: Talk) -> None:
        played[place] = await play(files[place[0]][place[1]], talk, datetime.now(ZoneInfo(ZONE)).date())

    for business in get_args(Business):
        places = [(name, at) for name in files for at, each in enumerate(files[name]) if each.business == business]
        if places:
            await play_each(business, partial(write_agent, business), places, play_at)
    rows = [
        {"file": name, "part": part} | _figures(results)
        for name in files
        for part, results in in_parts([played[name, at] for at in range(len(files[name]))]).items()
    ]
    notes = [
        "Right: the tool ran once, with the last values given, and nothing that had been said was asked for again.",
        "Wrong: it ran with anything else. Neither: it did not run, or something was asked for again.",
        "Stalled: a reply was no question for a value and no read-back, so the customer said yes to a guess or "
        "repeated the request. Such a booking can still be right.",
        *NOTES,
    ]
    failed = [
        {"file": name, "index": at, **vars(result)}
        for (name, at), result in sorted(played.items())
        if result.outcome != "right" or result.stalls
    ]
    return Report("Finishing a booking", rows, notes, {"failed_or_stalled": failed})


def _figures(results: Sequence[Played]) -> dict[str, object]:
    outcomes = [result.outcome for result in results]
    return {
        "bookings": len(results),
        **{f"{name}_percent": percent(outcomes.count(name), len(results)) for name in ("right", "wrong", "neither")},
        "stalled_percent": percent(sum(result.stalls > 0 for result in results), len(results)),
        **timings(turn for result in results for turn in result.turns),
    }
