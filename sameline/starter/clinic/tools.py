"""The tools of Prairie Paws, a fictional veterinary clinic."""

from datetime import date, time, timedelta
from typing import Annotated, Literal

from pydantic import Field

from sameline import Ask, Context, Digits, Link, Next, Refuse, Reply, Retry, tool

FIRST_SLOT, LAST_SLOT = time(8), time(16, 30)
SATURDAY = 5
BOARDING_DOLLARS = {"dog": 45, "cat": 30, "rabbit": 20}

Animal = Annotated[Literal["dog", "cat", "rabbit"], Ask("Is it for a dog, a cat or a rabbit?")]


def check_exam(ctx: Context, day: date, time: time | None = None) -> None:
    """It runs once the day is known, and again with the time, so neither is refused after the read-back."""
    if day < ctx.now.date() or day.weekday() >= SATURDAY:
        following = (max(day, ctx.now.date()) + timedelta(days=ahead) for ahead in range(1, 5))
        open_days = [each for each in following if each.weekday() < SATURDAY]
        raise Retry("day", "We see patients Monday through Friday.", choices=open_days[:2])
    if time and not FIRST_SLOT <= time <= LAST_SLOT:
        raise Retry("time", "Exams start between 8 am and 4:30 pm. What other time works for you?")


@tool(
    examples=[
        "I'd like to make an appointment",
        "Can I bring my dog in on Tuesday?",
        "My cat needs to see the vet",
        "Schedule a checkup",
        "Book an exam for my rabbit at 10 am",
    ],
    needs_name=True,
    writes=True,
    confirm=True,
    prepare=check_exam,
)
async def schedule_exam(
    ctx: Context,
    animal: Animal,
    day: Annotated[date, Ask("Which day works for you?")],
    time: Annotated[time, Ask("What time?")],
) -> str:
    """Schedule an exam."""
    when = f"{day:%A, %B} {day.day} at {time.hour % 12 or 12}:{time:%M} {'am' if time.hour < 12 else 'pm'}"
    exam = await ctx.records.create("appointment", f"an exam for your {animal} on {when}")
    return f"I've scheduled {exam.summary}. Your reference is {exam.reference}."


@tool(
    examples=["I need a refill", "Can you refill a prescription?", "We're running out of my dog's pills"],
    verified=True,
    writes=True,
)
async def request_refill(
    ctx: Context, number: Annotated[str, Digits(6), Ask("What's the six-digit number on the label?")]
) -> str | Reply:
    """Refill a prescription."""
    prescription = next((one for one in await ctx.records.list("prescription") if one.reference == number), None)
    if prescription is None:
        raise Retry("number", "That isn't one of your prescriptions. What number is on the label?")
    if prescription.fields.get("controlled"):
        raise Refuse("That medicine can only be refilled in person.")
    if (left := int(prescription.fields.get("refills", 0))) < 1:
        return Reply("There are no refills left, so the vet needs to see your pet first.", next=Next(schedule_exam))
    await ctx.records.update(number, fields={"refills": left - 1})
    return f"Your refill of {prescription.summary} will be ready on the next business day."


@tool(
    examples=[
        "How much is boarding?",
        "What do you charge to board a cat for three nights?",
        "Can my dog stay with you while I'm on vacation?",
    ],
    writes=False,
)
async def price_boarding(
    animal: Animal, nights: Annotated[int, Field(ge=1, le=21), Ask("For how many nights?")]
) -> str:
    """Give a price for boarding."""
    return f"Boarding is ${BOARDING_DOLLARS[animal]} a night for a {animal}, so ${BOARDING_DOLLARS[animal] * nights}."


@tool(
    examples=["I'd like to register as a new client", "How do I sign up?", "Send me the registration form"],
    writes=False,
)
async def registration_form() -> Reply:
    """Share the form for new clients."""
    form = Link("https://example.com/register", "New client form")
    return Reply("New clients fill out a short form, which takes about five minutes.", links=(form,))
