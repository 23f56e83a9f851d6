"""Retry, Refuse, Next, Choices and prepare, in the gateway's process and in a worker."""

import asyncio
import pickle
from dataclasses import replace
from datetime import UTC, date, datetime, time
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from agent.definition.model import load_definition
from agent.tools.arguments import ArgumentKind, arguments_of
from agent.tools.decorator import ToolFailed, failure_of
from memory.errors import SetupError
from sameline import Context, Next, Refuse, Retry, When, tool
from tests.support.manual import example

TOOLS = """
from __future__ import annotations
from datetime import date, time
from enum import Enum
from typing import Annotated
from pydantic import AfterValidator
from sameline import Choices, Context, Next, Phone, Refuse, Reply, Retry, tool
from sameline import Address, BirthDate, Name, When

class Room(Enum):
    HALL = "hall"
    LOFT = "loft"

class Taken(Retry):
    def __init__(self):
        super().__init__("at", "Nine is taken.", choices=[time(8), "10:30", "soon"])

def even(number):
    if number % 2:
        raise ValueError("tables seat two")
    return number

def free_times(room: Room, day: date | None = None):
    if room is Room.LOFT:
        raise Refuse("The loft is shut.")
    return [time(8), time(day.day if day else 9)]

async def check(ctx: Context, room, seats, at=None, phone=None):
    if at == time(9):
        raise Taken
    return at and f"{room.name} for {seats} at {at:%H:%M} on {phone}, by {ctx.channel}"

@tool(prepare=check)
def book(
    room: Room,
    at: Annotated[time, Choices(free_times)],
    day: date,
    seats: Annotated[int, AfterValidator(even)] = 2,
    phone: Phone | None = None,
) -> str:
    raise Taken if at == time(9) else Refuse("We are closed.")

async def my_visits(context: Context):
    return {record.reference: record.summary for record in await context.records.list("visit")}

@tool
async def cancel(visits: Annotated[list[str], Choices(my_visits)]) -> Reply:
    return Reply("Cancelled.", next=Next(book, room=Room.HALL, day=date(2027, 1, 4)))

@tool(prepare=lambda when: f"{when.days()[-1]:%A}")
def register(name: Name, born: BirthDate, address: Address, when: When):
    return f"{name}, {born.year}, {address}, {when.first_day:%A}"

@tool(prepare=lambda: 3)
def muddle(size: Annotated[int, Choices(lambda: ["big"])], colour: Annotated[str, Choices(lambda: "red")]):
    raise Retry("szie", "No.")
"""


class Visits:
    def __init__(self, reference=7):
        self.reference, self.fields = reference, {}

    async def update(self, reference, fields, summary=None):
        self.fields |= fields

    async def list(self, kind=None):
        return [SimpleNamespace(reference=self.reference, summary=f"Monday's {kind}")]


CONTEXT = Context("shop", "c1", "chat", "", datetime.now(UTC), None, None, "key", Visits())


@pytest.fixture(params=[False, True], ids=["in process", "in a worker"])
async def tools(request, tmp_path):
    (tmp_path / "agent.yaml").write_text("name: shop\ncountry: US")
    (tmp_path / "tools.py").write_text(TOOLS)
    definition = await asyncio.to_thread(load_definition, tmp_path, in_worker=request.param)
    yield SimpleNamespace(**{tool.name: tool for tool in definition.tools})
    definition.code.close()


async def raised(kind, work):
    with pytest.raises(kind) as caught:
        await work
    return caught.value


async def test_a_call_steers_by_what_it_raises_and_returns(tools):
    retry = await raised(Retry, tools.book.call(CONTEXT, {"room": "hall", "at": time(9), "day": "2027-01-04"}))
    assert (retry.argument, retry.message) == ("at", "Nine is taken.")
    assert retry.offers == (("08:00:00", None), ("10:30:00", None))
    refusal = await raised(Refuse, tools.book.call(CONTEXT, {"room": "hall", "at": time(8), "day": "2027-01-04"}))
    assert refusal.message == "We are closed."
    reply = await tools.cancel.call(CONTEXT, {"visits": ["7"]})
    assert (reply.next.tool, reply.next.values) == ("book", {"room": "hall", "day": "2027-01-04"})


async def test_prepare_gets_the_known_values_in_the_tools_own_types_with_its_defaults(tools):
    prepare = tools.book.prepare
    assert (prepare.needs, prepare.takes) == (("room",), ("room", "seats", "at", "phone"))
    assert await prepare.call(CONTEXT, {"room": "hall"}) is None
    known = {"room": "hall", "at": "08:00:00", "phone": "(202) 555-0123"}
    assert await prepare.call(CONTEXT, known) == "HALL for 2 at 08:00 on +12025550123, by chat"
    assert (await raised(Retry, prepare.call(CONTEXT, known | {"at": "09:00:00"}))).offers[1] == ("10:30:00", None)
    odd = await raised(Retry, prepare.call(CONTEXT, known | {"seats": 3}))
    assert (odd.argument, odd.message) == ("seats", "Tables seat two.")


async def test_choices_are_loaded_as_json_of_the_arguments_type(tools):
    times = tools.book.choices["at"]
    assert (times.needs, times.takes) == (("room",), ("room", "day"))
    assert await times.call(CONTEXT, {"room": "hall"}) == (("08:00:00", None), ("09:00:00", None))
    assert await times.call(CONTEXT, {"room": "hall", "day": "2027-01-08"}) == (("08:00:00", None),)
    assert (await raised(Refuse, times.call(CONTEXT, {"room": "loft"}))).message == "The loft is shut."
    assert await tools.cancel.choices["visits"].call(CONTEXT, {}) == (("7", "Monday's visit"),)
    assert [each.name for each in arguments_of(tools.book.arguments) if each.offered] == ["at"]
    (visits,) = arguments_of(tools.cancel.arguments)
    assert (visits.kind, visits.many, visits.offered) == (ArgumentKind.TEXT, True, True)
    assert tools.cancel.refusals is None and tools.cancel.prepare is None
    assert len({tools.book, tools.cancel}) == 2


async def test_names_births_addresses_and_stretches_of_time(tools):
    model = tools.register.arguments
    assert [each.kind for each in arguments_of(model)] == ["name", "birth_date", "address", "when"]
    when = {"first_day": "2027-01-04", "last_day": "2027-01-08"}
    given = {"name": " Seán  O'Neill-李 ", "born": "1980-02-29", "address": "Flat 2,\n9 Mill Lane\n", "when": when}
    said = await tools.register.call(CONTEXT, dict(model.model_validate(given)))
    assert said == "Seán O'Neill-李, 1980, Flat 2, 9 Mill Lane, Monday"
    assert await tools.register.prepare.call(CONTEXT, {"when": when}) == "Friday"
    for name, value in [("name", "12"), ("born", "2999-01-01"), ("born", "1899-01-01"), ("address", " "), ("when", {})]:
        with pytest.raises(ValidationError, match=name):
            model.model_validate(given | {name: value})


async def test_steering_that_makes_no_sense_fails_with_its_reason(tools):
    muddle = tools.muddle
    for work, reason in [
        (muddle.call(CONTEXT, {"size": 1, "colour": "red"}), r"not one of its arguments \(size, colour\).*tools.py"),
        (muddle.prepare.call(CONTEXT, {}), "prepare function returned a int"),
        (muddle.choices["size"].call(CONTEXT, {}), "none of the choices for size"),
        (muddle.choices["colour"].call(CONTEXT, {}), "Choices of colour are a str"),
    ]:
        with pytest.raises(ToolFailed, match=reason):
            await work


@pytest.mark.parametrize(
    ("hook", "options", "arguments", "problem"),
    [
        ("dya", "prepare=hook", "day: str", "line 3: .* takes dya, which is no argument.*day"),
        ("**values", "prepare=hook", "day: str", "line 3: .* takes values by position or with a star"),
        ("", "prepare='hook'", "day: str", "line 4: .* a prepare function that is not a function"),
        ("", "", "day: Annotated[str, Choices(['a'])]", "line 4: .* Choices function for day that is not a function"),
        ("", "", "late: Annotated[bool, Choices(hook)]", "line 4: .* gives Choices to late"),
        ("", "", "cvv: Annotated[str, Choices(hook)]", "line 4: .* gives Choices to cvv"),
        ("day=None", "", "day: Annotated[str, Choices(hook)]", "line 3: .* takes day itself"),
        ("at", "", "day: Annotated[str, Choices(hook)], at: str", "line 3: .* needs at, which is asked for later"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, hook, options, arguments, problem):
    imports = "from typing import Annotated\nfrom sameline import Choices, tool"
    (tmp_path / "agent.yaml").write_text("name: shop")
    (tmp_path / "tools.py").write_text(f"{imports}\ndef hook({hook}): ...\n@tool({options})\ndef go({arguments}): ...")
    with pytest.raises(SetupError, match=f"tools.py, {problem}"):
        load_definition(tmp_path)


async def test_days_and_moments_may_be_offered_for_a_stretch_of_time():
    monday = datetime(2027, 1, 4, 9, tzinfo=UTC)

    @tool
    def book(when: When):
        raise Retry("when", "Nothing then.", [monday, monday.date()])

    offers = (await raised(Retry, book.call(CONTEXT, {"when": None}))).offers
    assert [When(**value) for value, _ in offers] == [When.at(monday), When.on(monday.date())]


async def test_the_manuals_example(tmp_path):
    (tmp_path / "agent.yaml").write_text("name: shop")
    (tmp_path / "tools.py").write_text(example("python", "tools.md", "Choices("))
    move, remind = load_definition(tmp_path).tools
    context = replace(CONTEXT, records=Visits("V1"))
    assert await move.choices["visit"].call(context, {}) == (("V1", "Monday's visit"),)
    assert (await raised(Retry, move.prepare.call(context, {"visit": "V1", "day": "2027-01-03"}))).argument == "day"
    assert len((await raised(Retry, move.prepare.call(context, {"visit": "V1", "at": "09:00"}))).offers) == 2
    known = {"visit": "V1", "day": "2027-01-05", "at": "08:00"}
    assert await move.prepare.call(context, known) == "Move Monday's visit to Tuesday at 08:00."
    reply = await move.call(context, dict(move.arguments.model_validate(known)))
    assert reply.next == Next(remind, visit="V1")
    await remind.call(context, reply.next.values)
    assert context.records.fields == {"day": date(2027, 1, 5), "at": time(8), "remind": True}


def test_offers_are_bounded_labelled_and_survive_pickling():
    assert len(Retry("n", "No.", iter(range(10**9))).offers) == 200
    retry = pickle.loads(pickle.dumps(Retry("at", "No.", {time(8): "eight", time(9): ""})))
    assert retry.offers == (("08:00:00", "eight"), ("09:00:00", None))
    assert failure_of(retry) is retry


def test_next_takes_a_name_and_an_argument_called_tool_but_no_plain_function():
    assert Next("hire", tool="drill").values == {"tool": "drill"}
    with pytest.raises(TypeError, match="@tool"):
        Next(print)
