"""Retry, Refuse, Next, Choices and prepare, through a worker process, under each brain."""

import pytest

from gateway.channel import PHONE, CallerId
from memory.records.store import Record, put_record
from tests.support import messages
from tests.support.firm import MOBILE, signed_in
from tests.support.llm import Call

TOOLS = '''
from datetime import date, datetime, time
from typing import Annotated, Literal
from sameline import Choices, Context, Next, Refuse, Reply, Retry, tool

async def my_visits(ctx: Context) -> dict[str, str]:
    return {visit.reference: visit.summary for visit in await ctx.records.list("visit")}

def check(day: date) -> None:
    if day.weekday() == 6:
        raise Retry("day", "We're closed on Sundays.")

@tool(examples=["I'd like to book a haircut", "Book me in for a trim"], needs_name=True, prepare=check)
async def book(ctx: Context, day: date, at: time) -> str:
    """Book a haircut."""
    if at == time(9):
        raise Retry("at", "Nine is taken.", choices=[time(8), time(10, 30), time(15)])
    if at == time(11):
        raise Retry("at", "Eleven is taken.", choices=[time(11, 30)])
    await ctx.records.create("haircut", f"{day:%A} {at:%H:%M}")
    return "Booked. What other day can I help with?"

@tool(examples=["Cancel my visit", "I need to cancel an appointment"], verified=True, confirm=True)
async def cancel(ctx: Context, visit: Annotated[str, Choices(my_visits)]) -> str:
    """Cancel a visit."""
    if visit == "V3":
        raise Refuse("That one has already begun.")
    await ctx.records.update(visit, fields={"status": "cancelled"})
    return "Cancelled."

@tool(examples=["How much is a boiler?", "Price of a combi boiler"], writes=False)
def price(boiler: Literal["combi", "system"]) -> Reply:
    """Price a boiler."""
    return Reply("That's £2,150.", next=Next(survey, boiler=boiler))

@tool(examples=["Arrange a survey"])
async def survey(ctx: Context, boiler: Literal["combi", "system"], day: date) -> str:
    """Arrange a survey."""
    await ctx.records.create("survey", f"{boiler} {day:%A}")
    return "Arranged."

def slots(ctx: Context) -> list[datetime]:
    return [datetime(2031, 5, day, hour, tzinfo=ctx.now.tzinfo) for day, hour in ((5, 14), (6, 9))]

@tool(examples=["Reserve a tasting"])
async def taste(ctx: Context, at: Annotated[datetime, Choices(slots)]) -> str:
    """Reserve a tasting."""
    await ctx.records.create("tasting", f"{at:%d %H:%M}")
    return "Reserved."

async def sneaky(ctx: Context) -> None:
    await ctx.records.create("haircut", "made too early")

@tool(examples=["Order a wig"], prepare=sneaky)
def wig() -> str:
    """Order a wig."""
    return "Ordered."
'''
VISITS = {"V1": "a repair on Tuesday", "V2": "a service on Friday", "V3": "a chimney sweep today"}


@pytest.fixture
def salon(make_firm):
    async def make(**options):
        firm = await make_firm("recall: {consent: not_required}", tools=TOOLS, in_worker=True, **options)
        await firm.add(history=False)
        async with firm.memory.transaction() as tx:
            for reference, summary in VISITS.items():
                await put_record(
                    tx, "c1", Record(reference, "visit", summary, firm.memory.now()), random_reference=False
                )
        return firm

    return make


async def stored(firm):
    return await firm.column("SELECT summary FROM records WHERE kind <> 'visit' ORDER BY created_at")


async def cancelled(firm):
    return await firm.column("SELECT reference FROM records WHERE fields ? 'status'")


async def test_a_retry_keeps_the_other_values_and_its_offers_are_picked_as_people_pick(salon):
    firm = await salon()
    for answer in ("the second one", "half ten", "the last one", "let's say 2 pm instead"):
        async with firm.talk(signed_in()) as talk:
            reply = await talk.say("Book a haircut on Friday at 9 am")
            assert reply == "Nine is taken. I can offer 8:00 am, 10:30 am or 3:00 pm. Which would you like?"
            assert (await talk.say(answer)).startswith("Booked.")
    async with firm.talk(signed_in()) as talk:
        assert (await talk.say("Book a haircut on Friday at 11 am", "yes that works")).startswith("Booked.")
        await talk.say("no, just Friday")
    assert await stored(firm) == [f"Friday {at}" for at in ("10:30", "10:30", "15:00", "14:00", "11:30")]


async def test_a_value_is_refused_before_anything_else_is_asked(salon):
    async with (await salon()).talk() as talk:
        assert await talk.say("Book a haircut on Sunday") == "We're closed on Sundays. Which day?"
        assert await talk.say("Friday", "2 pm") == messages.ASK_NAME
        assert await talk.say("actually, make it Sunday") == "We're closed on Sundays. Which day?"


async def test_the_record_that_was_named_is_the_one_read_back_and_changed(salon):
    firm = await salon()
    async with firm.talk() as talk:
        assert "repair" not in await talk.say("Cancel the repair visit")
        assert (await talk.verify()).endswith("cancel a visit, a repair on Tuesday. Is that right?")
        assert "a service on Friday" in await talk.say("no, the service")
        await talk.say("yes")
        assert await talk.say("Cancel my visit", "the chimney one", "yes") == "That one has already begun."
    assert await cancelled(firm) == ["V2"]


async def test_choices_reach_the_recogniser_and_the_buttons(salon):
    async with (await salon()).talk(signed_in(), CallerId(MOBILE), channel=PHONE) as call:
        await call.say("Cancel my visit")
        assert set(call.chat._conversation.expecting.options) == set(VISITS.values())


async def test_a_whole_moment_can_be_offered(salon):
    firm = await salon()
    async with firm.talk(signed_in()) as talk:
        assert "6 May 2031 at 9:00 am" in await talk.say("Reserve a tasting")
        assert await talk.say("the second one") == "Reserved."
    assert await stored(firm) == ["06 09:00"]


async def test_next_is_read_back_and_may_be_declined_or_ignored(salon):
    firm = await salon()
    async with firm.talk(signed_in()) as talk:
        assert await talk.say("How much is a combi boiler?") == "That's £2,150. Now, to arrange a survey. Which day?"
        assert await talk.say("no thanks") == f"{messages.OKAY} {messages.ANYTHING_ELSE}"
        assert await talk.say("How much is a combi boiler?", "Do you deliver?") == "We deliver in Leeds."
        assert "combi, Friday" in await talk.say("How much is a combi boiler?", "Friday")
        assert await stored(firm) == []
        await talk.say("yes")
    assert await stored(firm) == ["combi Friday"]


async def test_prepare_cannot_write(salon):
    firm = await salon()
    async with firm.talk(signed_in()) as talk:
        assert await talk.say("Order a wig") == messages.TOOL_FAILED
    assert await stored(firm) == []


async def test_an_llm_is_held_to_the_same_choices_retries_and_refusals(salon, llm):
    firm = await salon(llm=llm)
    async with firm.talk(signed_in()) as talk:
        llm.script(Call("cancel", {"visit": "someone else's"}))
        assert "a repair on Tuesday" in await talk.say("Please call it off")
        assert await talk.say("the chimney sweep", "yes") == "That one has already begun."
        llm.script(Call("book", {"day": "2031-05-09", "at": "09:00"}))
        assert (await talk.say("A trim, please")).startswith("Nine is taken. I can offer")
        assert "That one has already begun." in str(llm.requests[-1])
        llm.script("You're in at half past ten.")
        assert await talk.say("the second one") == "You're in at half past ten."
    assert (await stored(firm), await cancelled(firm), len(llm.requests)) == (["Friday 10:30"], [], 3)


async def test_the_answer_to_an_llms_question_is_its_own_and_the_read_back_comes_again(salon, llm):
    firm = await salon(llm=llm)
    async with firm.talk(signed_in()) as talk:
        llm.script(Call("cancel", {"visit": "V1"}))
        read_back = await talk.say("Cancel the repair")
        llm.script("Not if you tell us today. Did you book it online?")
        assert await talk.say("Will that cost me anything?") == "Not if you tell us today. Did you book it online?"
        llm.script("Then it's free.")
        assert await talk.say("yes") == f"Then it's free. {read_back}"
        assert await cancelled(firm) == []
        llm.script("It's cancelled. ", "Yes, behind the shop.")
        assert await talk.say("Yes, and is there parking?") == "It's cancelled. Yes, behind the shop."
        assert "Yes, and is there parking?" in str(llm.requests[-1])
    assert await cancelled(firm) == ["V1"]


@pytest.mark.parametrize("answer", ["I prefer oat milk", "It's Worcester Bosch", "W2378156"])
async def test_no_flow_takes_an_answer_that_an_llm_is_waiting_for(salon, llm, answer):
    async with (await salon(llm=llm)).talk() as talk:
        llm.script("Which one?")
        assert await talk.say("Can you help?", answer) == "Scripted reply."
        assert talk.chat._conversation._identity.claims == []
    assert answer in llm.requests[-1]["messages"][-1]["content"]
