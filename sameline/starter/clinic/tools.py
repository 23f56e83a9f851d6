"""The tools of Prairie Paws, a fictional veterinary clinic."""

from datetime import date, time
from typing import Annotated, Literal

from pydantic import Field

from sameline import Ask, Context, Digits, Link, Reply, tool

FIRST_SLOT, LAST_SLOT = time(8), time(16, 30)
SATURDAY = 5
BOARDING_DOLLARS = {"dog": 45, "cat": 30, "rabbit": 20}

Animal = Annotated[Literal["dog", "cat", "rabbit"], Ask("Is it for a dog, a cat or a rabbit?")]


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
)
async def schedule_exam(
    ctx: Context,
    animal: Animal,
    day: Annotated[date, Ask("Which day works for you?")],
    time: Annotated[time, Ask("What time?")],
) -> str:
    """Schedule an exam."""
    if day < ctx.now.date() or day.weekday() >= SATURDAY:
        return "We see patients Monday through Friday. Which other day works for you?"
    if not FIRST_SLOT <= time <= LAST_SLOT:
        return "Exams start between 8 am and 4:30 pm. What other time works for you?"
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
) -> str:
    """Refill a prescription."""
    prescription = next((one for one in await ctx.records.list("prescription") if one.reference == number), None)
    if prescription is None:
        return "That isn't one of your prescriptions. What number is on the label?"
    if (left := int(prescription.fields.get("refills", 0))) < 1:
        return "There are no refills left, so the vet needs to see your pet first."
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
