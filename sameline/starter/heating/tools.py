"""The tools of Emberwell Heating, a fictional firm. Copy this folder to begin your own agent."""

from datetime import date, time, timedelta
from typing import Annotated, Literal

from pydantic import Field

from sameline import Ask, Choices, Context, OneOff, Refuse, Retry, When, tool

BOILER_POUNDS = {"combi": 1700, "system": 2000, "regular": 1900}
POUNDS_PER_BEDROOM = 150
QUOTE_DAYS = 30
SLOTS = {"morning": (time(8), time(11, 59)), "afternoon": (time(12), time(17, 59))}
SATURDAY, SUNDAY = 5, 6
SMALL_JOB = 0.7
"""A caller from the number on file needs only their name and date of birth, and no code."""

Job = Literal["repair", "service"]


def free_slots(ctx: Context, when: When) -> list[tuple[date, str]]:
    """A real firm would ask its diary here."""
    return [
        (day, part)
        for day in when.days()
        for part, (start, end) in SLOTS.items()
        if when.overlaps(day, start, end)
        and (day, start) > (ctx.now.date(), ctx.now.time())
        and day.weekday() != SUNDAY
        and (day.weekday(), part) != (SATURDAY, "afternoon")
    ]


def the_slot(ctx: Context, when: When) -> str:
    """The one slot that the customer means, in words. If there are several, or none, they are offered some."""
    slots = free_slots(ctx, when)
    if len(slots) == 1:
        return f"on {slots[0][0]:%A} {slots[0][0].day} {slots[0][0]:%B}, in the {slots[0][1]}"
    reason = "We have more than one time free."
    if not slots:
        on_sunday = all(day.weekday() == SUNDAY for day in when.days())
        reason = "Sorry, we're closed on Sundays." if on_sunday else "Sorry, we can't come then."
        first_day = max(when.first_day, ctx.now.date())
        slots = free_slots(ctx, When(first_day=first_day, last_day=first_day + timedelta(days=7)))
    offers = {When.on(day, *SLOTS[part]): f"{day:%A} {day.day} {day:%B} in the {part}" for day, part in slots[:3]}
    raise Retry("when", reason, choices=offers)


async def my_visits(ctx: Context) -> dict[str, str]:
    """This sees only what the gate allows. If that is not enough, Sameline verifies the customer and asks again."""
    visits = [visit for visit in await ctx.records.list("visit") if not visit.fields.get("cancelled")]
    if not visits:
        raise Refuse("I can't find a visit for you, but I can book you one.")
    return {visit.reference: visit.summary for visit in visits}


Visit = Annotated[str, Choices(my_visits)]


@tool(
    examples=[
        "I'd like a quote for a new boiler",
        "Can I get a quote?",
        "How much is a new boiler?",
        "What would it cost to replace my boiler?",
        "I need a new boiler",
        "Give me a price for a combi in a three bedroom house",
        "I'm after an estimate",
        "A quote, please",
    ],
    needs_name=True,
    writes=True,
)
async def quote_boiler(
    ctx: Context,
    boiler: Annotated[Literal["combi", "system", "regular"], Ask("Which type of boiler: combi, system or regular?")],
    bedrooms: Annotated[int, Field(ge=1, le=10), Ask("How many bedrooms does the home have?")],
) -> str:
    """Quote for a new boiler."""
    pounds = BOILER_POUNDS[boiler] + POUNDS_PER_BEDROOM * bedrooms
    summary = f"£{pounds:,} for a new {boiler} boiler, fitted in a {bedrooms}-bedroom home"
    quote = await ctx.records.create("quote", summary, expires_at=ctx.now + timedelta(days=QUOTE_DAYS))
    return f"That comes to {summary}. Your reference is {quote.reference}."


def check_booking(ctx: Context, when: When, job: Job | None = None) -> str:
    """It runs as soon as `when` is known, so a Sunday is refused before anything else is asked."""
    return f"book a {job} {the_slot(ctx, when)}"


@tool(
    examples=[
        "I'd like to book an engineer",
        "Can someone come out on Tuesday?",
        "My boiler has broken down",
        "I've got no heating or hot water",
        "The boiler is leaking",
        "My radiators aren't working",
        "Book a boiler service",
        "Can I book a repair?",
        "I need to make an appointment",
    ],
    needs_name=True,
    writes=True,
    confirm=True,
    prepare=check_booking,
)
async def book_visit(
    ctx: Context,
    job: Annotated[Job, Ask("I can book an engineer. Is it for a repair or a service?"), OneOff()],
    when: Annotated[When, Ask("Which day would suit you?")],
) -> str:
    """Book an engineer's visit."""
    visit = await ctx.records.create("visit", f"a {job} {the_slot(ctx, when)}", fields={"job": job})
    return f"You're booked in for {visit.summary}. Your reference is {visit.reference}."


async def check_move(ctx: Context, visit: str, when: When) -> str:
    return f"you have {(await my_visits(ctx))[visit]}, and would like it {the_slot(ctx, when)} instead"


@tool(
    examples=[
        "I need to move my appointment",
        "Can I change the day of my visit?",
        "Reschedule my booking",
        "Can the engineer come on another day instead?",
        "Move the service to Friday",
    ],
    writes=True,
    confirm=True,
    prepare=check_move,
    confidence=SMALL_JOB,
    records=["visit"],
)
async def move_visit(ctx: Context, visit: Visit, when: Annotated[When, Ask("Which day would suit you better?")]) -> str:
    """Move a visit to another day."""
    [record] = [each for each in await ctx.records.list("visit") if each.reference == visit]
    moved = await ctx.records.update(visit, summary=f"a {record.fields.get('job', 'visit')} {the_slot(ctx, when)}")
    return f"That's moved. You now have {moved.summary}."


async def check_cancelling(ctx: Context, visit: str) -> str:
    return f"cancel your booking for {(await my_visits(ctx))[visit]}"


@tool(
    examples=[
        "Cancel my appointment",
        "I need to cancel the engineer's visit",
        "I don't need the engineer any more",
        "Please cancel the service",
        "Call off the repair",
        "We won't be needing the visit after all",
    ],
    writes=True,
    confirm=True,
    prepare=check_cancelling,
    confidence=SMALL_JOB,
    records=["visit"],
)
async def cancel_visit(ctx: Context, visit: Visit) -> str:
    """Cancel a visit."""
    summary = (await my_visits(ctx))[visit]
    await ctx.records.update(visit, summary=f"{summary} (cancelled)", fields={"cancelled": True})
    return f"I've cancelled your booking for {summary}."
