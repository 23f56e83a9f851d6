from datetime import date

import pytest

from bench.brain import bookings, details
from bench.brain.bookings import QUESTIONS, Booking
from bench.brain.playing import Talk, in_parts
from bench.brain.sets import read_lines
from sameline.testing.errors import BenchError

MONDAY = date(2027, 3, 1)
DAY, TIME, PEOPLE = QUESTIONS.values()
READ_BACK = "A table. Is that right?"
BOOKING = Booking.model_validate(
    {
        "business": "restaurant",
        "opening": {"text": "A table on Friday", "gives": {"day": {"weekday": "friday"}}},
        "answers": [{"text": "At eight", "gives": {"time": ["08:00", "20:00"]}}],
        "corrections": [{"text": "No, for five", "gives": {"people": 5}}],
        "yes": "Lovely",
    }
)
BOOKED = "Booked [2027-03-05 20:00:00 5]."


def agent_that_says(*replies):
    waiting = iter(replies)

    async def send(_):
        return next(waiting, "I don't know about that.")

    return Talk(send)


def said(played):
    return [turn.asked for turn in played.turns]


async def test_the_customer_answers_then_corrects_then_agrees():
    played = await bookings.play(BOOKING, agent_that_says(TIME, PEOPLE, READ_BACK, READ_BACK, BOOKED), MONDAY)
    assert said(played) == ["A table on Friday", "At eight", "Two", "No, for five", "Lovely"]
    assert played.outcome == "right"


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([TIME, PEOPLE, READ_BACK, "Booked [2027-03-05 20:00:00 2]."], "wrong"),
        ([TIME, PEOPLE, READ_BACK, READ_BACK, "Booked [2027-03-06 20:00:00 5]."], "wrong"),
        ([TIME, PEOPLE, READ_BACK, READ_BACK, "Booked [2027-03-05 19:00:00 5]."], "wrong"),
        ([TIME, PEOPLE, READ_BACK, READ_BACK, f"{BOOKED} {BOOKED}"], "wrong"),
        ([TIME, BOOKED], "wrong"),
        ([DAY, TIME, READ_BACK, READ_BACK, "Booked [2027-03-02 20:00:00 5]."], "neither"),
        ([TIME, PEOPLE, READ_BACK, READ_BACK, READ_BACK, BOOKED], "neither"),
        (["Did you mean: book a table?", TIME, READ_BACK, READ_BACK, BOOKED], "right"),
        ([], "neither"),
        ([TIME] * 100, "neither"),
    ],
)
async def test_a_booking_is_judged_by_the_last_values_and_by_what_was_asked_again(replies, outcome):
    assert (await bookings.play(BOOKING, agent_that_says(*replies), MONDAY)).outcome == outcome


async def test_a_caller_tries_until_the_tool_gets_a_value_and_asks_again_if_the_question_is_dropped():
    detail = details.DETAILS["postcode"]
    talk = agent_that_says(detail.question, "Goodbye.", detail.question, "N1 1AB. Is that right?", "Got [N1 1AB].")
    played = await details.play(detail, "M1 1AB", ["stop", "n 1 1 a b", "m 1 1 a b"], talk)
    assert said(played) == [detail.request, "stop", detail.request, "n 1 1 a b", "Yes"]
    assert (played.got, played.tries, played.is_right) == ("N1 1AB", 2, False)


def test_every_third_item_is_held_out():
    assert in_parts("abcdef") == {"tuning": list("abde"), "held-out": list("cf"), "all": list("abcdef")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "has no answers.jsonl"),
        (b"\n", "is empty"),
        (b"\xff\xfe", "not UTF-8"),
        (b'{"business": "restaurant"}\n{', "line 2, at the top: Invalid JSON"),
        (b'{"business": "restaurant", "answers": [{"text": "x", "gives": {"day": {}}}]}', "answers/0/gives/day"),
    ],
)
def test_a_bad_file_is_named_with_the_place_of_its_fault(tmp_path, content, message):
    if content is not None:
        (tmp_path / "answers.jsonl").write_bytes(content)
    with pytest.raises(BenchError, match=message):
        read_lines(tmp_path / "answers.jsonl", Booking)
