"""A card's number and security code reach only the arguments that are declared for them."""

import json

import pytest

from agent.cards import Cards
from gateway.channel import PHONE, CallerId
from tests.support import messages
from tests.support.firm import MOBILE
from tests.support.llm import Call

TOOLS = '''
from pathlib import Path
from typing import Annotated
from sameline import CardNumber, Context, Digits, SecurityCode, tool

def note(*given):
    with Path(__file__).with_name("given").open("a") as file:
        print(*given, file=file)

@tool(examples=["I want to pay my bill", "Can I make a payment?"], confirm=True)
def pay(ctx: Context, card: CardNumber, code: SecurityCode) -> str:
    """Pay the bill."""
    note(card, code, "|", ctx.text)
    return f"Charged {card}."

@tool(examples=["Top up my account"])
def top_up(card_number: Annotated[str, Digits(16)]) -> str:
    """Top up the account."""
    note(card_number)
    return "Topped up."

@tool(examples=["I want to complain"])
def complain(ctx: Context, details: str) -> str:
    """Log a complaint."""
    note(details, "|", ctx.text)
    return "Logged."
'''


def heard(*turns, question=""):
    cards, texts = Cards(), []
    for number, turn in enumerate(turns):
        text, cards = cards.hear(turn, number, question)
        texts.append(text)
    return " / ".join(texts), cards


@pytest.mark.parametrize(
    "turns",
    [
        ["5555-5555 5555-4444"],
        ["5555/5555/5555/4444"],
        ["5555      5555      5555      4444"],
        ["5555\n5555\n5555\n4444"],
        ["５５５５ ５５５５ ５５５５ ４４４４"],
        ["55 55 55 55 55 55 44 44"],
        ["double five double five, 5555 dash 5555, then four four four four"],
        ["my card is 5555 5555", "5555 4444"],
        ["my card number is 5555", "5555", "5555", "and then 4444 thanks"],
        ["5555 5555 5555", "4444"],
    ],
)
def test_a_card_is_taken_out_however_it_is_given(turns):
    text, cards = heard(*turns)
    assert (cards.number, any(map(str.isdigit, text))) == ("5555555555554444", False), text


def test_a_card_that_is_dictated_with_no_word_of_a_card_is_known_once_it_is_whole():
    text, cards = heard("The first four are 5555", "5555", "next is 5555", "4444, and that is all")
    assert (cards.number, "4444" in text) == ("5555555555554444", False), text


@pytest.mark.parametrize(
    "turns",
    [
        ["5555555555554444 12/29 737"],
        ["5555 5555 5555 4444 12 29 737"],
        ["5555555555554444, expiry 12/29, Security: 737"],
        ["5555555555554444", "737"],
        ["5555555555554444", "12/29", "it's seven three seven"],
        ["CVV 737 and the card is 5555555555554444"],
    ],
)
def test_so_is_its_security_code(turns):
    text, cards = heard(*turns)
    assert (cards.security_code, "737" in text or "seven" in text) == ("737", False), text


@pytest.mark.parametrize(
    "turns",
    [
        ["4821-7390", "07700 900123", "482913"],
        ["my reference is 4242-4242", "no, reference 4242-4242"],
        ["from 25/12/2026 - 28/12/2026", "for 120"],
        ["my library card is 4821 7390"],
        ["the card ending 4444"],
        ["Log request m5555", "Log request m5555", "Log request m5555", "Log request m4444"],
        ["Where is parcel 5555?", "And invoice 5555?", "Cancel booking 5555", "Put me in room 4444"],
        ["4", "07700 900123", "1035"],
        ["the IMEI is 356938035643809", "order 1234 5678 9012 3456"],
        ["can I pay by card? It came to £4500"],
    ],
)
def test_other_numbers_reach_the_agent(turns):
    assert heard(*turns)[0] == " / ".join(turns)


async def test_only_a_declared_argument_gets_the_digits(make_firm, tmp_path):
    firm = await make_firm(tools=TOOLS)
    async with firm.talk() as talk:
        assert await talk.say("I want to pay my bill", "5555 5555") == messages.REST_OF_CARD
        assert "the card ending 4444" in await talk.say("5555 4444", "737")
        assert await talk.say("Yes") == "Charged [card number]."
        await talk.say("Top up my account", "4242 4242 4242 4242")
        await talk.say("I want to complain", "You charged 4242424242424242 twice")
    assert (tmp_path / "agent" / "given").read_text().splitlines() == [
        "5555555555554444 737 | [security code]",
        "4242424242424242",
        "You charged [card number] twice | You charged [card number] twice",
    ]


async def test_no_llm_event_or_log_holds_any_of_it(make_firm, llm, tmp_path):
    firm = await make_firm(tools=TOOLS, llm=llm)
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        await call.say("Here you go: 5105 1051")
        await firm.log(call.id)
        llm.requests.clear()
        llm.script(Call("pay", {"card": "[card number]", "code": "[security code]"}))
        await call.say("0510 5100, Security: 737", "Yes")
        llm.script(Call("hand_off", {}))
        await call.say("A person please", "Ring me back")
    assert (tmp_path / "agent" / "given").read_text().startswith("5105105105105100 737 |")
    kept = await firm.column(
        """SELECT concat(customer_text, agent_text, calls) FROM turns
           UNION ALL SELECT concat(opening, strip(terms)) FROM digests UNION ALL SELECT text FROM episodes"""
    )
    seen = json.dumps([llm.requests, [event["summary"] for event in firm.events], kept])
    assert [digits for digits in ("5105", "1051", "0510", " 737") if digits in seen] == []
