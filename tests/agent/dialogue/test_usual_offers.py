"""What a verified customer has told us is offered, and used only after a yes. On real stores."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

import sameline
from memory.admin.erasure import reset_memory
from memory.admin.timeline import retire_fact
from memory.customers.change_notices import touch
from memory.customers.consent import record_consent
from tests.support.firm import EMAIL, signed_in
from tests.support.llm import Call

TUESDAY = datetime(2030, 1, 1, 10, tzinfo=UTC)
JANE = signed_in(life_s=10**9)
TOOLS = '''
from typing import Annotated, Literal
from sameline import Address, Choices, Email, OneOff, When, tool

@tool(examples=["I'd like a delivery", "Send me some milk"])
async def deliver(address: Address, milk: Literal["oat", "whole", "soya"], bottles: int) -> str:
    """Deliver milk."""
    return f"Sent {bottles} {milk} to {address}."

@tool(examples=["I'd like to send a gift", "Send a present to my friend"])
async def send_gift(address: Annotated[Address, OneOff()], recipient_email: Email) -> str:
    """Send a gift."""
    return f"A gift to {address}."

@tool(examples=["Add me to the newsletter", "Subscribe me"])
async def subscribe(email: str) -> str:
    """Subscribe."""
    return f"Subscribed {email}."

def stylists():
    return {"s1": "Anna", "s2": "Marek"}

@tool(examples=["Book a haircut", "I need my hair cut"])
async def book_cut(stylist: Annotated[str, Choices(stylists)], when: When) -> str:
    """Book a haircut."""
    return f"A cut by {stylist} on {when}."
'''
DELIVERY = "I'd like a delivery"
FIRST_ORDER = (DELIVERY, "12 Mill Lane", "oat", "2")
OFFER, QUESTION = "Is the address 12 Mill Lane again?", "What's your address?"


async def said(firm, *lines):
    """The replies, in a conversation of their own."""
    async with firm.talk(JANE) as talk:
        await talk.say(*lines)
    return talk.heard[1:]


async def shop(make_firm, tools=TOOLS, **options):
    firm = await make_firm(tools=tools, **options)
    firm.ahead = TUESDAY - datetime.now(UTC)
    await firm.add(history=False)
    return firm


@pytest.fixture
async def dairy(make_firm):
    firm = await shop(make_firm)
    assert (await said(firm, *FIRST_ORDER))[-1] == "Sent 2 oat to 12 Mill Lane."
    return firm


async def test_a_yes_a_no_and_another_value_each_answer_an_offer(dairy):
    milk, bottles = "For the milk, oat again?", "How many bottles?"
    assert await said(dairy, DELIVERY, "yes", "the usual", "1") == [OFFER, milk, bottles, "Sent 1 oat to 12 Mill Lane."]
    for answers, expected in [
        (["no"], QUESTION),
        (["Do you deliver?"], f"We deliver in Leeds. {OFFER}"),
        (["No, 4 High Street", "no"], "Which milk: oat, whole or soya?"),
        (["yes", "2 pm"], "Sorry, I didn't catch that. Which milk: oat, whole or soya?"),
        (["yes, 3 bottles", "soya"], "Sent 3 soya to 12 Mill Lane."),
        (["4 High Street", "no thanks, whole", "1"], "Sent 1 whole to 4 High Street."),
    ]:
        assert (await said(dairy, DELIVERY, *answers))[-1] == expected
    assert await said(dairy, DELIVERY, "yes") == [
        OFFER.replace("12 Mill Lane", "4 High Street"),
        "Which milk: oat, whole or soya?",
    ]


async def test_what_is_one_off_or_anothers_is_asked_for(dairy):
    gift = ("I'd like to send a gift", "9 Ash Road", "bob@example.com")
    assert (await said(dairy, *gift))[:2] == [QUESTION, "What's your recipient email?"]
    assert await said(dairy, gift[0]) == [QUESTION]
    assert await said(dairy, DELIVERY) == [OFFER]


async def test_a_part_of_the_day_and_a_loaded_choice_are_offered_but_never_the_day(make_firm):
    firm = await shop(make_firm)
    await said(firm, "Book a haircut", "Marek", "Friday afternoon")
    assert await said(firm, "Book a haircut", "yes", "Monday", "yes") == [
        "For the stylist, Marek again?",
        "When would suit you?",
        "Afternoons again?",
        "A cut by s2 on Monday 7 January, in the afternoon.",
    ]
    assert (await said(firm, "Book a haircut", "yes", "Monday", "no"))[-1] == "A cut by s2 on Monday 7 January."
    assert (await said(firm, "I prefer mornings", "Book a haircut", "yes", "Monday"))[-1] == "Mornings again?"


async def test_among_a_tools_free_times_the_usual_one_is_offered(make_firm):
    firm = await shop(make_firm, (Path(sameline.__file__).parent / "starter/heating/tools.py").read_text())
    await said(firm, "Book a service for Friday morning", "yes")
    replies = await said(firm, "I'd like to book an engineer", "a repair", "Thursday", "no")
    assert replies[0].endswith("a repair or a service?")
    assert replies[2].endswith("I can offer Thursday 3 January in the morning. Mornings again?")
    assert replies[3] == "I can offer Thursday 3 January in the afternoon. Would that suit you?"
    assert "Mornings" not in (await said(firm, "Book a repair for Saturday afternoon"))[0]


async def test_a_stated_wish_goes_before_a_habit_and_a_removed_one_takes_its_value_along(dairy):
    await dairy.say("I prefer soya milk")
    assert (await said(dairy, DELIVERY, "yes"))[-1] == "For the milk, soya again?"
    await dairy.say("I prefer oat milk")
    await dairy.sql("UPDATE episodes SET at = now() - interval '1 day'")
    [fact] = await dairy.facts()
    async with dairy.memory.transaction() as tx:
        await touch(tx, dairy.tenant, "c1")
        await retire_fact(tx, "c1", fact.id)
    assert (await said(dairy, DELIVERY, "yes"))[-1] == "Which milk: oat, whole or soya?"


async def test_nothing_is_offered_below_the_threshold_or_from_an_unconfirmed_conversation(dairy):
    async with dairy.talk() as talk:
        assert await talk.say(DELIVERY) == QUESTION
        assert await talk.say("never mind", "Subscribe me") == "What's the email?"
    async with dairy.memory.transaction() as tx:
        await touch(tx, dairy.tenant, "c1")
        await tx.execute("UPDATE episodes SET confirmed = false")
    assert await said(dairy, DELIVERY) == [QUESTION]


async def withdraw(firm, tx):
    await touch(tx, firm.tenant, "c1")
    await record_consent(tx, "c1", granted=False, words="Stop.", channel="api")


async def reset(firm, tx):
    await reset_memory(tx, firm.memory.stores.redis, firm.tenant, "c1")


@pytest.mark.parametrize("take_away", [withdraw, reset])
async def test_an_offer_is_not_stored_and_a_later_yes_uses_only_what_still_stands(dairy, take_away):
    async with dairy.talk(JANE) as talk:
        assert await talk.say(DELIVERY) == OFFER
        stored = talk.chat._conversation.stored_dialogue
    assert "Mill" not in stored.model_dump_json()

    async def after_a_yes():
        async with dairy.talk(JANE) as talk:
            talk.chat._conversation.take_up(stored)
            return await talk.say("yes")

    assert await after_a_yes() == "For the milk, oat again?"
    async with dairy.memory.transaction() as tx:
        await take_away(dairy, tx)
    assert await after_a_yes() == f"Sorry, my notes have changed since I asked. {QUESTION}"
    assert await said(dairy, "Subscribe me", "yes") == [
        f"Shall I use your e-mail address, {EMAIL}?",
        f"Subscribed {EMAIL}.",
    ]


async def test_a_model_may_leave_a_value_to_be_offered_and_cannot_use_one_silently(make_firm, llm):
    firm = await shop(make_firm, llm=llm)
    order = {"address": "12 Mill Lane", "milk": "oat", "bottles": 2}
    llm.script(Call("deliver", order))
    await said(firm, "Two bottles of oat to 12 Mill Lane")
    for arguments in (order, {"bottles": 2}):
        llm.script(Call("deliver", arguments))
        async with firm.talk(JANE) as talk:
            await talk.say("Two bottles, please", "yes")
            assert talk.heard[1:] == [OFFER, "For the milk, oat again?"]
            await talk.say("yes")
            assert "Sent 2 oat to 12 Mill Lane." in str(llm.requests[-1])
            assert "the system offers it" in str(llm.requests[-2])
