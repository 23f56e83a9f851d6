from datetime import timedelta

import pytest

from gateway.channel import Device
from tests.support.firm import secrets_in, signed_in

LAPTOP = Device("laptop-0123456789abcdef")
MONTH_S = 31 * 86400


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("UPDATE records SET expires_at = now() + interval '10 days'", "has expired"),
        ("UPDATE records SET summary = '£999 for it', updated_at = now() + interval '1 day'", "It is now: £999"),
        ("DELETE FROM records", "no longer on file"),
    ],
)
async def test_a_conversation_resumed_after_three_weeks_says_what_changed(firm, change, said):
    async with firm.talk(signed_in()) as first:
        await first.say("What was my quote?")
    await firm.sql(change)
    firm.ahead = timedelta(weeks=3)
    async with firm.talk(signed_in(life_s=MONTH_S), resume=first.id) as again:
        assert again.id == first.id
        assert said in again.heard[0]
        await again.say("Do you deliver?")
    assert [turn["number"] for turn in (await firm.log(first.id))["turns"]] == [0, 1, 2, 3]


@pytest.mark.parametrize("clues", [(), (LAPTOP,), (signed_in("c2", MONTH_S),)])
async def test_knowing_a_conversations_id_is_not_enough_to_resume_it(firm, clues):
    async with firm.talk(signed_in(), LAPTOP) as first:
        await first.say("What was my quote?")
    async with firm.talk(*clues, resume=first.id) as other:
        assert other.id != first.id
    assert not secrets_in(other.heard)
