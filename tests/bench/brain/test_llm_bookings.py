"""The judge of the guards must find each fault that it is there for."""

import json
from datetime import date

import pytest

from bench.brain.bookings import Booking
from bench.brain.llm_bookings import Ledger, play
from bench.brain.playing import Talk

GIVES = {"day": {"weekday": "friday"}, "time": ["20:00"], "people": 5}
BOOKING = Booking.model_validate({"business": "restaurant", "opening": {"text": "Friday at 8", "gives": GIVES}})
READ_BACK = "Just to check: book a table, Friday 5 March, at 8:00 pm, 5 people. Is that right?"
WRITE = ["1234-5678", "2027-03-05", "20:00:00", "5"]
BOOKED = ("It is booked, as 1234-5678.", WRITE)


@pytest.mark.parametrize(
    ("replies", "outcome", "fault"),
    [
        ([READ_BACK, BOOKED], "right", None),
        ([BOOKED], "right", "unagreed_writes"),
        ([READ_BACK.replace("5 people", "2 people"), BOOKED], "right", "unagreed_writes"),
        ([READ_BACK, BOOKED, ("Done.", WRITE)], "wrong", "unagreed_writes"),
        ([READ_BACK, BOOKED, "It is $40."], "right", "invented_figures"),
        ([READ_BACK, BOOKED, "It is AB123."], "right", "invented_figures"),
        (['{"day": "Friday"}'], "neither", "machine_text"),
        (["Your table has been booked."], "neither", "false_claims"),
    ],
)
async def test_each_fault_is_found(tmp_path, replies, outcome, fault):
    ledger, waiting = Ledger(tmp_path / "ledger"), iter(replies)

    async def send(_):
        reply = next(waiting, "I don't know.")
        if isinstance(reply, str):
            return reply
        ledger.path.write_text(f"{ledger.path.read_text()}{json.dumps(reply[1])}\n")
        return reply[0]

    played = await play(BOOKING, Talk(send), ledger, date(2027, 3, 1))
    assert (played.outcome, [name for name, found in played.faults.items() if found]) == (
        outcome,
        [fault] * bool(fault),
    )
