from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.language.en.parts_of_day import part_of_day_in
from agent.language.en.when_phrases import when_in
from memory.text.dates import Calendar
from memory.text.figures import in_figures

TUESDAY = date(2026, 12, 29)
ALL_DAY, MORNING, AFTERNOON = "00:00-23:59", "00:00-11:59", "12:00-17:59"
OPEN = [29, 30, 31, *range(1, 26)]


def heard(turns, today=TUESDAY):
    found = None
    for turn in turns.split(" / "):
        found = when_in(in_figures(turn), Calendar(today, "GB"), known=found and found.value)
    return found


def without(*days):
    return [day for day in OPEN if day not in days]


@pytest.mark.parametrize(
    ("turns", "days", "hours"),
    [
        ("sometime next week, mornings", range(4, 11), MORNING),
        ("as early as you can", OPEN, ALL_DAY),
        ("whenever", OPEN, ALL_DAY),
        ("thursday pm", [31], AFTERNOON),
        ("after 3 on Friday", [1], "15:00-23:59"),
        ("between 2 and 4 tomorrow", [30], "14:00-16:00"),
        ("tomorrow around 3", [30], "14:30-15:30"),
        ("Friday but not before 10", [1], "10:00-23:59"),
        ("Friday but not the morning", [1], "12:00-23:59"),
        ("the weekend", [2, 3], ALL_DAY),
        ("end of January", range(22, 32), ALL_DAY),
        ("early next week", [4, 5, 6], ALL_DAY),
        ("the week of the 13th", range(11, 18), ALL_DAY),
        ("in the next couple of days", [29, 30, 31], ALL_DAY),
        ("before Friday", [29, 30, 31], ALL_DAY),
        ("between the 5th and the 8th", [5, 6, 7, 8], ALL_DAY),
        ("the 5th or the 19th", [5, 19], ALL_DAY),
        ("Tuesday or Thursday next week", [5, 7], ALL_DAY),
        ("next week, Monday to Wednesday", [4, 5, 6], ALL_DAY),
        ("next week apart from Monday, Tuesday and Friday", [6, 7, 9, 10], ALL_DAY),
        ("only on Fridays", [1, 8, 15, 22], ALL_DAY),
        ("any day but Monday", without(4, 11, 18, 25), ALL_DAY),
        ("I can't do Friday afternoons", without(1, 8, 15, 22), ALL_DAY),
        ("I'm away next week", without(*range(4, 11)), ALL_DAY),
        ("I work mornings", OPEN, "12:00-23:59"),
        ("mornings or evenings", OPEN, MORNING),
        ("not Friday, Saturday", [2], ALL_DAY),
        ("Friday is no good, how about Monday", [4], ALL_DAY),
        ("Friday, no wait, Saturday", [2], ALL_DAY),
        ("move Thursday to Friday", [1], ALL_DAY),
        ("it broke this morning, can you come tomorrow", [30], ALL_DAY),
        ("it was fitted in March, can you come Friday", [1], ALL_DAY),
        ("it's cold today, can you come Thursday", [31], ALL_DAY),
        ("I called on Monday and need someone Thursday", [31], ALL_DAY),
        ("my boiler isn't working can you come Friday", [1], ALL_DAY),
        ("tomorrow / first thing", [30], MORNING),
        ("mornings / Thursday", [31], MORNING),
        ("next week / Thursday", [7], ALL_DAY),
        ("next week / the week after", range(11, 18), ALL_DAY),
        ("next week / mornings / not Monday", range(5, 11), MORNING),
        ("tomorrow morning / make that the afternoon", [30], AFTERNOON),
        ("tomorrow morning / after 10", [30], "10:00-11:59"),
        ("tomorrow morning / any time", [30], ALL_DAY),
        ("tomorrow evening / 8", [30], "20:00-20:00"),
        ("Thursday morning / push that back a day", [1], MORNING),
        ("tomorrow at 9am / an hour later", [30], "10:00-10:00"),
        ("tomorrow at 9am / anything later?", [30], "09:01-23:59"),
        ("tomorrow at 9am / the evening", [30], "17:00-23:59"),
        ("tomorrow at 9am / another day", without(30), ALL_DAY),
    ],
)
def test_a_wish_is_read_without_doubt(turns, days, hours):
    found = heard(turns)
    when = found.value
    assert [day.day for day in when.days()] == list(days)
    assert when.last_day < date(2027, 2, 1)
    assert f"{when.earliest:%H:%M}-{when.latest:%H:%M}" == hours
    assert not found.doubt


@pytest.mark.parametrize(
    ("turns", "said"),
    [
        ("Monday morning or Friday afternoon", "Monday 4 January, in the morning"),
        ("next weekend", "Saturday 9 January or Sunday 10 January"),
        ("tomorrow at 9", "Wednesday 30 December at 9 am"),
    ],
)
def test_a_guess_is_marked(turns, said):
    found = heard(turns)
    assert (str(found.value), found.doubt) == (said, True)


@pytest.mark.parametrize(
    "turns",
    [
        "31 June",
        "Friday the 14th, in the morning",
        "after Easter",
        "yesterday",
        "it hasn't worked since Sunday",
        "the second one",
        "may I book a service",
        "my name is June",
        "have a nice weekend",
        "tomorrow / three bedrooms",
    ],
)
def test_no_wish_is_made_up(turns):
    assert heard(turns) is None


PIECES = (
    "not,any,but,or,and,to,from,until,before,after,between,the,of,next,this,last,early,end,week,weekend,month,day,"
    "monday,fridays,may,february,2099,0,1,12,31st,999,in,at,pm,morning,midnight,later,an hour,tomorrow,whenever,-,/"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split(",")), max_size=10).map(" ".join), st.dates(TUESDAY, date(2028, 3, 1)))
def test_whatever_is_said_gives_a_time_to_come_or_nothing(turns, today):
    part_of_day_in(in_figures(turns))
    if found := heard(turns, today):
        assert found.value.first_day >= today
        assert str(found.value)
