"""Tools of several trades, and a short way to write what a reader makes of a sentence."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Annotated, Literal

from agent.dialogue.commands import Clarify, RuleOut, SetValue
from agent.language.en.when import When
from agent.tools.arguments import Address, Ask, BirthDate, CardNumber, Choices, Digits, Email, Name, Phone, Postcode
from agent.tools.decorator import tool
from agent.understanding.values import Setting, ValueReader
from tests.support.models import small_models

NOW = datetime(2026, 3, 4, 10, tzinfo=UTC)
"""A Wednesday."""
THU, FRI, SAT, SUN, MON, TUE = (f"2026-03-{day:02}" for day in range(5, 11))

Station = Literal["York", "Leeds", "Bath", "Edinburgh"]


def loaded_later() -> list[str]:
    return []


@tool(examples=["book a table"], writes=True)
def table(day: date, time: time, people: int, outside: bool = False) -> None:
    """Book a table."""


@tool(examples=["a quote for a new boiler", "how much for a 3 bed house"], writes=True)
def quote(boiler: Literal["combi", "system", "regular"], bedrooms: Annotated[int, Ask("How many bedrooms?")]) -> None:
    """Quote for a boiler."""


@tool(examples=["book an engineer"], writes=True)
def visit(job: Literal["repair", "service", "survey"], day: date, slot: Literal["morning", "afternoon"]) -> None:
    """Book a visit."""


@tool(examples=["a train ticket"], writes=True)
def train(origin: Station, destination: Station, adults: int = 1, children: int = 0) -> None:
    """Buy a ticket."""


@tool(examples=["book a room"], writes=True)
def hotel(check_in: date, check_out: date, guests: int, room: Literal["single", "double", "suite"]) -> None:
    """Book a room."""


@tool(examples=["I'd like a pizza"], writes=True)
def pizza(
    kind: Literal["margherita", "pepperoni", "four cheese"],
    size: Literal["small", "large"],
    toppings: list[Literal["olives", "ham", "onion", "mushrooms"]] | None = None,
    count: int = 1,
) -> None:
    """Order a pizza."""


@tool(examples=["my dog needs to see the vet"], writes=True)
def vet(
    animal: Literal["dog", "cat", "rabbit"],
    day: date,
    problem: str,
    name: Name,
    notes: Annotated[str | None, Ask("Anything we should know?")] = None,
) -> None:
    """See the vet."""


@tool(examples=["book a haircut"], writes=True)
def haircut(when: When, slot: Annotated[str, Choices(loaded_later)]) -> None:
    """Book a haircut."""


@tool(examples=["cancel my visit"], writes=True)
def cancel_visit(visit: Annotated[str, Choices(loaded_later)]) -> None:
    """Cancel a visit."""


@tool(examples=["move my visit"], writes=True)
def move_visit(visit: Annotated[str, Choices(loaded_later)], day: date) -> None:
    """Move a visit."""


@tool(examples=["register with the surgery"], writes=True)
def register(born: BirthDate, address: Address, postcode: Postcode, day: date) -> None:
    """Register a patient."""


@tool(examples=["pay my bill"], writes=True)
def pay(amount: Decimal, card: CardNumber, account: Annotated[str, Digits(6)], email: Email | None = None) -> None:
    """Take a payment."""


@tool(examples=["ring me back"], writes=True)
def call_back(phone: Phone, when: datetime, urgent: Annotated[bool, Ask("Is it urgent?")]) -> None:
    """Arrange a call."""


@tool(examples=["are you open today?"], writes=False)
def hours(day: date) -> None:
    """Give the opening hours."""


@cache
def _reader(name, embedder):
    return ValueReader(globals()[name], "GB", small_models(embedder))


def reader_of(business, embedder):
    return _reader(business.name, embedder)


def doubt(value):
    return ("doubt", value)


def maybe(value):
    """For a value that is right whether or not it is read back."""
    return ("maybe", value)


def out(*values):
    return ("out", *values)


def ask(*candidates):
    return ("ask", *candidates)


async def check(embedder, business, setting, said, expected):
    got = {}
    for command in await reader_of(business, embedder).read(said, Setting(NOW, **setting)):
        match command:
            case SetValue(name, value, in_doubt):
                either = expected.get(name) == maybe(value)
                got[name] = maybe(value) if either else doubt(value) if in_doubt else value
            case RuleOut(name, value):
                got[name] = (*got.get(name, out()), value)
            case Clarify(name, candidates):
                got[name] = ask(*candidates)
    assert got == expected, f"{got} for {expected}"
