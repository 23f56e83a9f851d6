import pickle
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from agent.language.en.when import HOURS_OF, When

MONDAY, TUESDAY, FRIDAY, SUNDAY = (date(2027, 1, day) for day in (4, 5, 8, 10))
LONDON = ZoneInfo("Europe/London")
WEEK = "from Monday 4 January to Sunday 10 January"


def week(**fields):
    return When(first_day=MONDAY, last_day=SUNDAY, **fields)


@pytest.mark.parametrize(
    ("when", "said"),
    [
        (When.on(TUESDAY), "Tuesday 5 January"),
        (When.on(TUESDAY, *HOURS_OF["morning"]), "Tuesday 5 January, in the morning"),
        (When.at(datetime(2027, 1, 5, 9, tzinfo=LONDON)), "Tuesday 5 January at 9 am"),
        (When.on(TUESDAY, time(8), time(12)), "Tuesday 5 January, between 8 am and noon"),
        (When.on(TUESDAY, time(15, 30)), "Tuesday 5 January, from 3:30 pm"),
        (When.on(TUESDAY, latest=time(14, 59)), "Tuesday 5 January, before 3 pm"),
        (week(), f"any day {WEEK}"),
        (week(weekdays=["tuesday", "friday"]), "Tuesday 5 January or Friday 8 January"),
        (week(not_on=[FRIDAY]), f"any day {WEEK}, but not Friday 8 January"),
        (
            week(weekdays=["monday", "tuesday", "thursday", "friday", "saturday", "sunday"]),
            f"any day {WEEK}, but not Wednesday",
        ),
        (week(weekdays=["monday", "friday", "sunday"]), f"any Monday, Friday or Sunday {WEEK}"),
    ],
)
def test_it_is_said_in_plain_english_and_survives_storage(when, said):
    assert str(when) == said
    assert When.model_validate_json(when.model_dump_json()) == when == pickle.loads(pickle.dumps(when))


def test_a_tool_can_ask_what_suits():
    when = week(weekdays=["tuesday", "friday", "sunday"], not_on=[SUNDAY], earliest=time(12), latest=time(17))
    assert when.days() == [TUESDAY, FRIDAY]
    assert MONDAY not in when
    assert datetime(2027, 1, 5, 17, 0, 30, tzinfo=LONDON) in when
    assert datetime(2027, 1, 5, 11, 59, tzinfo=LONDON) not in when
    assert when.overlaps(FRIDAY, time(11), time(13))
    assert not when.overlaps(FRIDAY, time(8), time(12))
    assert not when.overlaps(SUNDAY, time(12), time(13))
    assert (when.start.isoformat(), when.is_exact) == ("2027-01-05T12:00:00", False)


def test_an_offset_that_a_model_adds_is_dropped():
    assert week(earliest="09:00:00Z").earliest == time(9)


@pytest.mark.parametrize(
    "fields",
    [
        {"last_day": "2027-01-03"},
        {"last_day": "9999-12-31"},
        {"earliest": "15:00", "latest": "09:00"},
        {"weekdays": ["sunday"]},
    ],
)
def test_one_that_is_empty_or_endless_is_refused(fields):
    with pytest.raises(ValidationError):
        When.model_validate({"first_day": MONDAY, "last_day": FRIDAY, **fields})
