from datetime import date

import pytest

from memory.text.dates import Calendar, dates_in, unread_date_words
from memory.text.figures import in_figures

TUESDAY = date(2026, 12, 29)
TENTH_OF_MARCH = date(2027, 3, 10)


def read(said, **settled):
    """The days as "26 Mar", with the year unless it is within twelve months, and "?" after one in doubt."""
    return ", ".join(
        f"{one.value.day} {one.value:%b}"
        + ("" if 0 <= (one.value - TUESDAY).days < 365 else f" {one.value.year}")
        + "?" * one.doubt
        for one in dates_in(in_figures(said), Calendar(TUESDAY, "GB", **settled))
    )


@pytest.mark.parametrize(
    ("said", "days"),
    [
        ("the last Friday of March", "26 Mar"),
        ("second Tuesday of next month", "12 Jan"),
        ("the last day of the month", "31 Dec"),
        ("the 9th may suit me", "9 Jan"),
        ("9 May, two people", "9 May"),
        ("tomorrow, first thing", "30 Dec"),
        ("on second thoughts make it Thursday", "31 Dec"),
        ("a table for 4 March 3rd", "3 Mar"),
        ("5:30 March 14", "14 Mar"),
        ("the third of the fourth", "3 Apr"),
        ("next month on the 3rd", "3 Jan"),
        ("on the 14", "14 Jan"),
        ("Thursday the 14th", "14 Jan"),
        ("wensday", "30 Dec"),
        ("3 febuary", "3 Feb"),
        ("I may come on sat", "2 Jan"),
        ("New Year's Eve", "31 Dec"),
        ("day after tomorrow", "31 Dec"),
        ("a week tomorrow", "6 Jan"),
        ("two weeks on Monday", "18 Jan"),
        ("twice a week on Friday", "1 Jan"),
        ("book it for 9 days from today", "7 Jan"),
        ("the Monday after the 14th", "18 Jan"),
        ("the Friday after lunch", "1 Jan"),
        ("Friday in two weeks", "15 Jan"),
        ("Friday next week", "8 Jan"),
        ("next Monday", "4 Jan"),
        ("25th of the 12th 1985", "25 Dec 1985"),
        ("11 6 1938", "11 Jun 1938"),
        ("30/11 1949", "30 Nov 1949"),
        ("3 May 85", "3 May 1985"),
        ("from 10 March to the 14th", "10 Mar, 14 Mar"),
        ("10-14 March", "10 Mar, 14 Mar"),
        ("March 10-14", "10 Mar, 14 Mar"),
        ("from the 28th to the 3rd of March", "28 Feb, 3 Mar"),
        ("arriving 10 March, leaving Friday", "10 Mar, 12 Mar"),
        ("10 March, and out three nights later", "10 Mar, 13 Mar"),
        ("next Tuesday or Wednesday", "5 Jan, 6 Jan"),
        ("move it from Friday to Thursday", "1 Jan, 31 Dec"),
        ("next Friday", "8 Jan?"),
        ("Tuesday", "5 Jan?"),
        ("the 14th of this month", "14 Jan?"),
        ("27 December", "27 Dec?"),
        ("in a couple of days", "31 Dec?"),
        ("for three days from Monday", "4 Jan?"),
    ],
)
def test_days_are_read_with_nothing_left_over(said, days):
    assert read(said) == days
    figures = in_figures(said)
    assert not unread_date_words(figures, dates_in(figures, Calendar(TUESDAY, "GB")))


@pytest.mark.parametrize(
    "said",
    [
        "first thing",
        "the second one",
        "hang on a second",
        "I want to check first",
        "the first available",
        "my 40th birthday",
        "on the third floor",
        "may two of us come",
        "we sat outside",
        "is the sun out",
        "my name is June",
        "12 March Road",
        "a 3/4 inch pipe",
        "are you open 24/7",
        "for three nights",
        "have a good weekend",
    ],
)
def test_words_that_only_look_like_days(said):
    assert read(said) == ""
    assert not unread_date_words(in_figures(said), [])


@pytest.mark.parametrize(
    "said",
    [
        "31 June",
        "Friday the 14th",
        "Friday 14 January",
        "the fifth Monday of February",
        "next week",
        "early March",
        "a Friday in March",
        "the Friday before Easter",
        "Good Friday",
        "the day after",
        "in a day or two",
    ],
)
def test_what_names_no_one_day_is_left_unread(said):
    assert read(said) == ""
    assert unread_date_words(in_figures(said), [])


@pytest.mark.parametrize(
    ("said", "day"),
    [
        ("the 14th", "14 Mar"),
        ("the 2nd", "2 Apr"),
        ("Friday", "12 Mar"),
        ("three nights later", "13 Mar"),
        ("for a week", "17 Mar"),
        ("the next day", "11 Mar"),
        ("the following Monday", "15 Mar"),
        ("8 March", "8 Mar?"),
    ],
)
def test_a_day_that_follows_another(said, day):
    assert read(said, anchor=TENTH_OF_MARCH) == day


@pytest.mark.parametrize(
    ("said", "day"),
    [
        ("push that back a day", "11 Mar"),
        ("a week later", "17 Mar"),
        ("the day before", "9 Mar"),
        ("bring it forward two days", "8 Mar"),
        ("move it forward a week", "3 Mar?"),
        ("can we postpone by a fortnight", "24 Mar"),
        ("the 14th", "14 Mar"),
        ("the 1st", "1 Mar"),
        ("make it Thursday", "11 Mar"),
        ("tomorrow", "30 Dec"),
        ("for three nights", ""),
    ],
)
def test_a_correction_starts_from_the_day_that_it_corrects(said, day):
    assert read(said, current=TENTH_OF_MARCH) == day


def test_a_correction_near_the_end_of_a_month_or_week():
    assert read("the 2nd", current=date(2026, 12, 31)) == "2 Jan"
    assert read("the 2nd", current=date(2027, 3, 30)) == "2 Apr?"
    assert read("same day next week", current=date(2026, 12, 31)) == "7 Jan"
