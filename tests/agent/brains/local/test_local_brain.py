from datetime import date, datetime, time
from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import Field

from agent.brains.local.brain import LocalBrain
from agent.definition.model import Definition
from agent.knowledge.passage import Passage
from agent.reply import Answer, Expectation
from agent.tools.arguments import Ask, Digits, Email, Phone, Postcode
from agent.tools.decorator import tool
from agent.tools.steering import Retry
from tests.support import messages
from tests.support.brains import BUILT_INS, Chat
from tests.support.models import small_models

Station = Literal["York", "Leeds", "Bath", "Edinburgh"]


class Crust(Enum):
    THIN = "thin"
    STUFFED = "stuffed"


@tool(examples=["I'd like a pizza", "can I order a large margherita"], writes=True)
def order_pizza(
    pizza: Literal["margherita", "pepperoni", "spicy pepperoni", "four cheese"],
    size: Literal["small", "large", "twelve inch", "twenty inch"],
    crust: Crust | None = None,
    sauce: Literal["small pot of garlic", "pot of chilli"] | None = None,
    toppings: list[Literal["olives", "ham", "mushrooms"]] | None = None,
    count: int = 1,
) -> str:
    """Order a pizza."""
    return "Ordered."


@tool(examples=["book a table", "I'd like to make a reservation"], writes=True, confirm=True)
def book_table(people: Annotated[int, Field(ge=1, le=8)], day: date, time: time, outside: bool = False) -> str:
    """Book a table."""
    if day.weekday() == 0:
        raise Retry("day", "We're shut on Mondays. Which other day?")
    return "Booked."


@tool(examples=["how much is a train ticket", "train fares from York"], writes=False)
def fare(from_station: Station, to_station: Station, adults: int = 1, children: int = 0) -> str:
    """Look up a train fare."""
    return "It's £20."


@tool(examples=["my parcel has not arrived", "report a lost delivery"], writes=True)
def report_parcel(
    code: Annotated[str, Digits(6)],
    postcode: Postcode,
    description: str,
    email: Annotated[Email | None, Ask("Is there an e-mail address for updates?")] = None,
) -> str:
    """Report a lost parcel."""
    return "Reported."


@tool(examples=["please ring me back", "arrange a callback"], writes=True)
def call_back(name: str, phone: Phone, when: datetime, urgent: Annotated[bool, Ask("Is it urgent?")]) -> str:
    """Arrange a call back."""
    return "Arranged."


HOURS = "We're open from noon until ten."
KNOWLEDGE = (
    Passage("What are your opening hours?", HOURS, "faq.csv", "https://example.com/hours"),
    Passage("Is there parking?", "There's a car park behind the building.", "faq.csv"),
    Passage("What is your history?", " ".join(f"In year {year} we grew a little more." for year in range(9)), "us.md"),
)
TOOLS = (order_pizza, book_table, fare, report_parcel, call_back)


@pytest.fixture(scope="module")
def brain(embedder):
    return LocalBrain(
        Definition("mixed", tools=TOOLS, knowledge=KNOWLEDGE), (*TOOLS, *BUILT_INS), small_models(embedder)
    )


@pytest.fixture
def chat(brain):
    return Chat(brain, spoken=True)


@pytest.mark.parametrize(
    ("said", "arguments"),
    [
        ("A large pepperoni, please.", {"pizza": "pepperoni", "size": "large"}),
        ("can I get a 12-inch spicy pepperoni", {"pizza": "spicy pepperoni", "size": "twelve inch"}),
        ("a twenty inch Margarita pizza", {"pizza": "margherita", "size": "twenty inch"}),
        ("two small 4 cheese pizzas", {"pizza": "four cheese", "size": "small", "count": 2}),
        ("a pepperoni pizza, the large one", {"pizza": "pepperoni", "size": "large"}),
        ("a large peperoni, no sorry, small", {"pizza": "pepperoni", "size": "small"}),
        (
            "large margherita with a small pot of garlic",
            {"pizza": "margherita", "size": "large", "sauce": "small pot of garlic"},
        ),
        (
            "a small stuffed margherita with olives and mushroom but no ham",
            {"pizza": "margherita", "size": "small", "crust": "stuffed", "toppings": ["olives", "mushrooms"]},
        ),
    ],
)
async def test_several_values_at_once_despite_mishearing_and_overlap(chat, said, arguments):
    assert await chat.say(said) == "Ordered."
    assert chat.ran == [("order_pizza", arguments)]


@pytest.mark.parametrize(
    ("answer", "size"),
    [("the second one", "large"), ("twenty", "twenty inch"), ("Lodge.", "large"), ("purple", None), ("13 inch", None)],
)
async def test_a_choice_may_be_pointed_at_but_is_never_guessed(chat, answer, size):
    assert await chat.say("I'd like a margherita pizza") == "Which size: small, large, twelve inch or twenty inch?"
    assert chat.expecting == Expectation(Answer.CHOICE, ("small", "large", "twelve inch", "twenty inch"))
    if (await chat.say(answer)).endswith("Is that right?"):
        await chat.say("yes")
    assert [arguments["size"] for _, arguments in chat.ran] == ([size] if size else [])


async def test_a_choice_given_by_its_meaning_is_checked_first(chat):
    assert (
        await chat.say("I'd like a margherita pizza", "tiny")
        == "Just to check: order a pizza, margherita, small. Is that right?"
    )
    await chat.say("yes")
    assert chat.ran == [("order_pizza", {"pizza": "margherita", "size": "small"})]


async def test_numbers_dates_times_and_booleans_in_one_sentence(chat):
    await chat.say("Book a table outside for four on Friday at half past seven in the evening", "yes")
    assert chat.ran == [("book_table", {"people": 4, "day": "2026-03-13", "time": "19:30:00", "outside": True})]


async def test_corrections_in_mid_task_and_to_a_read_back(chat):
    assert await chat.say("book a table for 2 people") == "Which day?"
    assert await chat.say("actually make it three") == "Okay, 3. Which day?"
    await chat.say("tomorrow", "seven", "no, make that Tuesday")
    assert await chat.say("no") == messages.WHAT_TO_CHANGE
    await chat.say("8 pm", "yes")
    assert chat.ran == [("book_table", {"people": 3, "day": "2026-03-17", "time": "20:00:00"})]


async def test_a_value_outside_its_limits_or_turned_down_by_the_tool_is_asked_for_again(chat):
    assert (await chat.say("book a table for 30 people on Monday at 1pm")).startswith("Sorry, it must be at most 8.")
    assert await chat.say("For.", "yes") == "We're shut on Mondays. Which other day?"
    assert await chat.say("Tuesday", "yes") == "Booked."
    assert chat.ran[-1] == ("book_table", {"people": 4, "day": "2026-03-17", "time": "13:00:00"})


async def test_arguments_of_one_type_are_told_apart_by_the_words_beside_them(chat):
    await chat.say("how much is a train to Bath from York for 1 child and 2 adults")
    await chat.say("what about to Edinburgh?")
    first = {"from_station": "York", "to_station": "Bath", "adults": 2, "children": 1}
    assert chat.ran == [("fare", first), ("fare", first | {"to_station": "Edinburgh"})]


async def test_a_correction_after_a_write_asks_before_writing_again(chat):
    assert "already gone through" in await chat.say("a large pepperoni pizza", "no, make it small")
    await chat.say("no")
    assert len(chat.ran) == 1


async def test_codes_postcodes_free_text_and_an_optional_question(chat):
    await chat.say("my parcel never came")
    assert chat.expecting == Expectation(Answer.DIGITS, digits=6)
    assert "all 6 digits" in await chat.say("four eight two")
    await chat.say("four eight two, one double seven", "L S one, four A P", "A blue box, left at number 12 on Friday.")
    assert await chat.say("no thanks") == "Reported."
    description = "A blue box, left at number 12 on Friday."
    assert chat.ran == [("report_parcel", {"code": "482177", "postcode": "LS1 4AP", "description": description})]


async def test_a_name_a_phone_number_and_a_moment_in_two_parts(chat):
    await chat.say(
        "ring me back on 07700 900123", "It's Jo Bloggs.", "tomorrow", "quarter past nine", "not really", "yes"
    )
    when = "2026-03-12T09:15:00Z"
    assert chat.ran == [("call_back", {"phone": "+447700900123", "name": "Jo Bloggs", "when": when, "urgent": False})]


async def test_a_side_question_is_answered_and_the_task_goes_on(chat):
    assert await chat.say("book a table for 2 people", "hang on, when are you open?") == f"{HOURS} Which day?"
    assert [link.url for link in chat.sources] == ["https://example.com/hours"]
    assert await chat.say("are you a robot?") == f"{messages.ROBOT} Which day?"
    assert await chat.say("Saturday") == "What time?"


async def test_free_text_does_not_swallow_a_cancel_or_a_request_for_a_person(chat):
    assert await chat.say("please ring me back", "never mind") == f"{messages.CANCELLED} {messages.ANYTHING_ELSE}"
    assert (await chat.say("please ring me back", "I want to talk to a human")).startswith("<hand_off>")


async def test_repeat_says_it_again_and_keeps_the_question_open(chat):
    question = await chat.say("book a table")
    assert await chat.say("sorry, could you repeat that?") == question
    assert chat.expecting.answer is Answer.NUMBER
    assert await chat.say("two") == "Which day?"


async def test_a_long_answer_comes_in_parts(chat):
    first = await chat.say("what's your history?")
    assert first.endswith(messages.MORE)
    assert f"{first.removesuffix(messages.MORE)}{await chat.say('yes please')}" == KNOWLEDGE[2].text


async def test_two_questions_get_two_answers(chat):
    assert await chat.say("what are your opening hours and is there parking?") == f"{HOURS} {KNOWLEDGE[1].text}"


async def test_repeated_misses_lead_to_a_hand_off(chat):
    assert (await chat.say("what is the capital of Peru?")).startswith(messages.DONT_KNOW)
    assert chat.turn.unanswered
    assert await chat.say("how do magnets work", "explain photosynthesis") == messages.OFFER_PERSON
    assert await chat.say("yes") == "<hand_off>"


@pytest.mark.parametrize(
    "said", ["cancel my table reservation", "I don't want a pizza", "what is a margherita?", "when is my reservation?"]
)
async def test_talk_about_a_thing_does_not_order_one(chat, said):
    await chat.say(said)
    assert not chat.state.has_business
    assert [name for name, _ in chat.ran] in ([], ["look_up_records"])


async def test_a_yes_that_comes_after_other_talk_accepts_nothing(chat):
    await chat.say("a large pepperoni pizza", "no, make it small")
    await chat.say("is there parking?", "yes")
    assert len(chat.ran) == 1


async def test_no_to_anything_else_ends_the_conversation(chat):
    assert await chat.say("thank you", "no") == "<end_conversation>"


@pytest.mark.parametrize("said", ["", "...", "🙂", "9" * 5000, "large " * 3000, "\x00 ²³ ٣ İ"], ids=range(6))
async def test_odd_input_gets_a_reply(chat, said):
    for opening in ("hello", "book a table", "my parcel never came", "I'd like a pizza"):
        assert await chat.say("cancel", opening, said)


async def test_an_agent_with_nothing_still_talks(embedder):
    chat = Chat(LocalBrain(Definition("empty"), (), small_models(embedder)))
    assert await chat.say("hello") == messages.HELLO
    assert (
        await chat.say("do you sell tyres?", "and wheels?", "or hubcaps?")
        == f"{messages.GIVING_UP} {messages.ANYTHING_ELSE}"
    )
    assert await chat.say("bye") == messages.BYE


async def test_an_agents_own_tool_beats_built_in_ones_and_small_talk(embedder):
    greet = tool(name="greet", examples=["hello", "hi there", "good morning", "hey"], writes=False)(lambda: "Ahoy.")
    bookings = tool(name="bookings", examples=["when is my booking?"], writes=False)(lambda: "On Friday.")
    chat = Chat(LocalBrain(Definition("own"), (greet, bookings, *BUILT_INS), small_models(embedder)))
    assert await chat.say("hiya") == "Ahoy."
    assert await chat.say("when's my booking") == "On Friday."
