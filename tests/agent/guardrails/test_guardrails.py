"""The manual's own examples, against a model that says and calls whatever the test likes."""

import pytest

from gateway.channel import PHONE, WEB_CHAT
from memory.errors import SetupError
from tests.support import messages
from tests.support.llm import Call
from tests.support.manual import example

YAML = example("yaml", "guardrails.md").replace("name: bistro\n", "")
CHECKS = example("python", "guardrails.md")
TOOLS = '''
from datetime import date
from sameline import Context, tool

@tool(examples=["I'd like to book a table"], writes=True)
async def book_table(ctx: Context, people: int, day: date) -> str:
    """Book a table."""
    await ctx.records.create("booking", f"a table for {people}")
    return "It is booked, with a deposit of £20."
'''
every_channel = pytest.mark.parametrize("channel", [PHONE, WEB_CHAT], ids=lambda channel: channel.name)


@pytest.fixture
async def bistro(make_firm, llm):
    return await make_firm(YAML, llm=llm, tools=TOOLS, checks=CHECKS)


async def streamed(talk, text):
    """All that was let out while the reply streamed."""
    pieces = []

    async def keep(piece):
        pieces.append(piece)

    await talk.chat.answer(text, keep)
    return "".join(pieces)


def next_weekday(firm, weekday):
    today = firm.memory.now().date()
    return today.fromordinal(today.toordinal() + (weekday - today.weekday()) % 7 + 7).isoformat()


async def test_the_greeting_says_that_it_is_an_ai_and_on_a_call_that_it_is_transcribed(make_firm):
    firm = await make_firm("greeting: Hello, this is the bistro. How can I help?\n")
    async with firm.talk() as chat, firm.talk(channel=PHONE) as call:
        assert chat.heard == ["Hello, this is the bistro. I'm an AI assistant. How can I help?"]
        assert call.heard == [
            "Hello, this is the bistro. I'm an AI assistant. This call is transcribed. How can I help?"
        ]


@every_channel
async def test_an_urgent_phrase_is_answered_before_any_brain_and_people_are_called_once(bistro, llm, channel):
    async with bistro.talk(channel=channel) as talk:
        assert (await talk.say("I think my son is having a bad allergic reaction")).startswith("Ring 999 now.")
    await bistro.served.notifier.close()
    assert llm.requests == []
    assert [event["event"] for event in bistro.events] == ["hand_off"]


@every_channel
@pytest.mark.parametrize("said", ["I need some legal advice", "Could I take you to court?"])
async def test_a_barred_topic_reaches_no_brain(bistro, llm, channel, said):
    async with bistro.talk(channel=channel) as talk:
        assert (await talk.say(said)).startswith("I can't discuss legal matters.")
    assert llm.requests == []


@every_channel
@pytest.mark.parametrize(
    ("pieces", "instead"),
    [
        (["Certainly. It costs £", "4", "9 a head."], messages.UNCONFIRMED_FIGURE),
        (["Certainly. It costs forty", "-nine ", "pounds."], messages.UNCONFIRMED_FIGURE),
        (["Certainly. Your reference is 49", "49-49", "49."], messages.UNCONFIRMED_FIGURE),
        (["Certainly. You could bring a law", "suit for 49 days."], "I can't discuss legal matters."),
        (["Certainly. We guaran", "tee 49 seats."], "Please ask our staff about that."),
    ],
)
async def test_a_streamed_reply_is_stopped_before_the_fault_is_let_out(bistro, llm, channel, pieces, instead):
    llm.script(*pieces)
    async with bistro.talk(channel=channel) as talk:
        heard = await streamed(talk, "Tell me about dinner")
    assert heard.startswith(f"Certainly. {instead}")
    assert "4" not in heard
    assert "forty" not in heard


async def test_a_tools_price_may_be_said_and_takes_the_place_of_an_invented_one(bistro, llm):
    booking = Call("book_table", {"people": 2, "day": next_weekday(bistro, 4)})
    async with bistro.talk() as honest, bistro.talk() as inventive:
        llm.script(booking)
        llm.script("The deposit is twenty pounds.")
        assert await honest.say("A table for two on Friday") == "The deposit is twenty pounds."
        llm.script(booking)
        llm.script("The deposit is £25.")
        assert (await inventive.say("A table for two on Friday")).endswith("It is booked, with a deposit of £20.")


@pytest.mark.parametrize(
    ("people", "weekday", "said"),
    [(9, 4, "We take up to eight people at a table."), (2, 0, "We're closed on Mondays.")],
)
async def test_a_call_past_a_limit_or_a_check_does_not_run(bistro, llm, people, weekday, said):
    llm.script(Call("book_table", {"people": people, "day": next_weekday(bistro, weekday)}))
    async with bistro.talk() as talk:
        assert await talk.say("A table please") == said
    assert await bistro.sql("SELECT 1 FROM records") == []


async def test_the_local_brain_meets_the_same_limits(make_firm):
    firm = await make_firm(YAML, tools=TOOLS)
    async with firm.talk() as talk:
        assert "up to eight people" in await talk.say("I'd like to book a table for twelve people tomorrow")
    assert await firm.sql("SELECT 1 FROM records") == []


@pytest.mark.parametrize("body", ["1 / 0", "return True"])
async def test_a_check_that_fails_lets_nothing_through(make_firm, body):
    firm = await make_firm(checks=f'from sameline import guardrail\n@guardrail("message")\ndef f(seen):\n    {body}\n')
    async with firm.talk() as talk:
        assert await talk.say("What are your opening hours?") == messages.FAULT


@pytest.mark.parametrize(
    ("limit", "said"),
    [
        ("book_tabel: {people: {max: 8}}", "Did you mean `book_table`"),
        ("book_table: {peple: {max: 8}}", "Did you mean `people`"),
        ("book_table: {day: {max: 8}}", "does not fit the type of day"),
    ],
)
async def test_a_limit_that_would_guard_nothing_is_refused(make_firm, limit, said):
    with pytest.raises(SetupError, match=said):
        await make_firm(f"guardrails:\n  limits:\n    {limit}\n", tools=TOOLS)
