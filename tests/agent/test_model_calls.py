"""An LLM, scripted at the wire, on the real dialogue with real stores."""

import json
import re

import pytest

from tests.support.llm import Call, Status

YAML = "phone: {hours: {mon-sun: 00:00-00:01}}\n"
TOOLS = '''
from typing import Literal
from pydantic import BaseModel, field_validator
from sameline import Retry, tool

class Swap(BaseModel):
    item: str
    size: Literal["small", "large"] = "small"

    @field_validator("item")
    @classmethod
    def stocked(cls, item):
        if item == "hat":
            raise ValueError("we sell no hats")
        return item

@tool(confirm=True, examples=["book a table"])
def book(day: Literal["Monday", "Friday", "Sunday"]) -> str:
    """Book a table."""
    if day == "Sunday":
        raise Retry("day", "Sunday is full.")
    return f"Booked for {day}."

@tool(examples=["a latte please"])
def order(drink: str) -> dict:
    """Order a drink."""
    return {"drink": drink, "payment": "pm_81723"}

@tool(writes=False, examples=["where is my order"])
def get_order(number: str) -> dict:
    """Look up an order."""
    if number == "gone":
        raise ValueError("this one has shipped")
    if number == "odd":
        int("secret")
    return {"number": number, "price": {"1": 272.33, "2": 255.7}.get(number, 5), "payment": "pm_81723"}

@tool(confirm=True, examples=["exchange some items"])
def exchange(swaps: list[Swap]) -> str:
    """Exchange items."""
    return f"Exchanged a {swaps[0].size} {swaps[0].item}, as a {type(swaps[0]).__name__}."
'''
MONDAY, FRIDAY = Call("book", {"day": "Monday"}), Call("book", {"day": "Friday"})
in_a_worker = pytest.mark.parametrize("talk", [True], ids=["in a worker"], indirect=True)


@pytest.fixture
async def talk(make_firm, llm, request):
    firm = await make_firm(YAML, tools=TOOLS, llm=llm, in_worker=getattr(request, "param", False))
    async with firm.talk() as talk:
        yield talk


def sent(llm, at=-1):
    return json.dumps(llm.requests[at]["messages"][1:], ensure_ascii=False)


async def test_the_model_hears_what_is_said_to_it(talk, llm):
    for question, answer in [
        ("Which milk?", "I prefer oat milk"),
        ("Tell me which milk you like.", "I prefer soya milk"),
        ("What make?", "It's Worcester Bosch"),
        ("Right you are.", "where is W2378156"),
        ("Right you are.", "my order number is 4482-9805"),
    ]:
        llm.script(question)
        assert await talk.say("Hello", answer) == "Scripted reply."
        assert llm.requests[-1]["messages"][-1]["content"].endswith(answer)
    assert "Worcester" not in str(await talk._firm.sql("SELECT * FROM customers"))
    assert all(words in sent(llm) for words in ("Europe/London", "business is closed"))


async def test_the_confirming_turn_is_in_the_next_request_and_is_answered_once(talk, llm):
    llm.script(MONDAY)
    llm.script("It's booked, and there is parking.")
    reply = await talk.say("A table on Monday", "Yes, and is there parking?")
    assert (reply, len(llm.requests)) == ("It's booked, and there is parking.", 2)
    places = [sent(llm).index(words) for words in ("A table on", "Is that right", "Yes, and is there", "Booked for")]
    assert places == sorted(places)


async def test_two_calls_in_one_response_are_each_read_back_and_run(talk, llm):
    llm.script(MONDAY, FRIDAY)
    assert "Monday. Is that right?" in await talk.say("Tables on Monday and Friday")
    llm.script("Monday is booked. Anything else?")
    assert (await talk.say("Yes")).endswith("Just to check: book a table, Friday. Is that right?")
    assert "Booked for Friday" not in sent(llm)
    await talk.say("Yes")
    assert "Booked for Friday" in llm.requests[-1]["messages"][-1]["content"]


async def test_changing_the_first_of_two_calls_keeps_the_second(talk, llm):
    llm.script(Call("book", {"day": "Sunday"}), FRIDAY)
    llm.script(MONDAY)
    assert "Monday" in await talk.say("Sunday and Friday", "Actually I was thinking of Monday for the first")
    assert "Friday. Is that right?" in await talk.say("Yes")


async def test_a_write_that_waited_for_one_which_was_dropped_is_read_back(talk, llm):
    llm.script(MONDAY, Call("order", {"drink": "latte"}))
    assert "latte. Is that right?" in await talk.say("A table and a latte", "cancel that")
    await talk.say("Is there parking?")
    assert 'book with {\\"day\\": \\"Monday\\"} was dropped, and never ran' in sent(llm)


async def test_a_second_call_after_a_write_gets_its_own_read_back_and_not_the_firsts_result(talk, llm):
    llm.script(MONDAY)
    llm.script("Monday is booked.", FRIDAY)
    assert (await talk.say("Monday and Friday", "Yes")).endswith("Friday. Is that right?")


async def test_a_write_that_is_asked_for_again_after_thanks_is_not_made_unasked(talk, llm):
    for step in (Call("order", {"drink": "latte"}), "Coming up.", Call("order", {"drink": "latte"})):
        llm.script(step)
    assert (await talk.say("A latte", "Thanks")).endswith("Is that right?")


async def test_what_a_model_leaves_out_is_asked_for_and_a_retry_is_told_as_not_done(talk, llm):
    llm.script(Call("book", {}))
    assert await talk.say("A table please") == "Which day: Monday, Friday or Sunday?"
    assert (await talk.say("Sunday", "Yes")).startswith("Sunday is full.")
    await talk.say("Why is that?")
    assert "Not done. The customer was told: <result>\\nSunday is full." in sent(llm)


async def test_no_json_reaches_the_customer_when_the_model_cannot_word_it(talk, llm):
    for number in range(5):
        llm.script(Call("get_order", {"number": f"W{number}"}))
    assert await talk.say("Check all my orders") == (
        "Sorry, I can't give you those details just now. Please try again in a moment."
    )
    llm.script(Call("order", {"drink": "mocha"}))
    llm.script(Status(500))
    assert await talk.say("A mocha") == "Done."


@in_a_worker
@pytest.mark.parametrize(("number", "told"), [("gone", "this one has shipped"), ("odd", "It failed.")])
async def test_a_reason_that_the_tool_itself_raised_reaches_the_model_and_not_the_log(talk, llm, caplog, number, told):
    llm.script(Call("get_order", {"number": number}))
    await talk.say("Where is it?")
    assert llm.requests[-1]["messages"][-1]["content"] == f"The tool failed: <result>\n{told}\n</result>"
    assert "shipped" not in caplog.text


@in_a_worker
async def test_objects_are_checked_read_back_and_given_to_the_tool_in_its_own_types(talk, llm):
    llm.script(Call("exchange", {"swaps": [{"item": "hat"}]}))
    llm.script(Call("exchange", {"swaps": [{"item": "coat", "size": "large"}, {"item": "scarf"}]}))
    assert "item coat, size large and item scarf. Is that right?" in await talk.say("Swap my coat and scarf")
    assert "we sell no hats" in sent(llm)
    await talk.say("Yes")
    assert "Exchanged a large coat, as a Swap." in sent(llm)
    llm.script(Status(500))
    assert (await talk.say("exchange some items")).startswith("Sorry, I can't do that just now.")


async def test_a_right_sum_is_said_and_a_wrong_one_is_not(talk, llm):
    llm.script(Call("get_order", {"number": "1"}), Call("get_order", {"number": "2"}))
    for words in ("So you would get $16.63 back.", "Both come to $528.03.", "Two are $511.40.", "That is $16.73."):
        llm.script(words)
    assert await talk.say("What if I swap?") == "So you would get $16.63 back."
    assert [await talk.say("And then?") for _ in range(2)] == ["Both come to $528.03.", "Two are $511.40."]
    assert "16.73" not in await talk.say("And then?")


@pytest.mark.parametrize("claim", ["I have successfully booked it.", "Sure, your table for 2 has been reserved!"])
async def test_a_model_that_tells_of_a_write_which_no_tool_made_loses_the_turn(talk, llm, claim):
    llm.script(*re.findall(r" ?\S+", claim))
    reply = await talk.say("book a table on Monday")
    assert reply.endswith("Monday. Is that right?")
    assert not re.search("booked|reserved", reply)
    await talk.say("Yes")
    llm.script(claim)
    assert await talk.say("Did that go through?") == claim


async def test_a_condition_or_a_denial_is_not_taken_for_such_a_claim(talk, llm):
    words = (
        "Once your table has been booked, we text you. Your table has not been booked. "
        "Your card is charged when it has been placed. Your table is reserved for 15 minutes."
    )
    llm.script(words)
    assert await talk.say("How does it work?") == words


async def test_a_call_written_as_text_is_neither_said_nor_run_and_the_model_is_told(talk, llm):
    written = '<tool_call>{"name": "order", "arguments": {"drink": "latte"}}</tool_call>'
    llm.script("<thinking>They want coffee.</thin", "king>", written)
    llm.script("Which size?")
    assert await talk.say("A latte") == "Which size?"
    assert "did not run" in sent(llm)


@pytest.mark.parametrize(
    "calls",
    [
        [Call("get_order", {"number": "1"}, index=0), Call("get_order", {"number": "2"}, index=0)],
        [Call("get_order", '{}{"number": "1"}'), Call("get_order", {"number": "2"})],
    ],
)
async def test_calls_that_a_server_streams_oddly_still_run(talk, llm, calls):
    llm.script(*calls)
    await talk.say("Where are they?")
    *_, asked, first, second = llm.requests[-1]["messages"]
    assert ("272.33" in first["content"], "255.7" in second["content"]) == (True, True)
    assert [call["id"] for call in asked["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert first["tool_call_id"] != second["tool_call_id"]


async def test_a_right_is_reached_through_the_one_tool_that_stands_for_them_all(talk, llm):
    llm.script(Call("personal_data", {"request": "forget_me"}))
    assert (await talk.say("Wipe it all")).startswith("I need to verify")
    await talk.say("Is there parking?")
    assert "personal_data" in sent(llm)
    assert llm.requests[0]["tools"] == llm.requests[1]["tools"]
