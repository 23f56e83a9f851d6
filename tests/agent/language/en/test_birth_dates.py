from datetime import date

import pytest

from agent.language.en.birth_dates import birth_date_in

TODAY = date(2026, 12, 29)


@pytest.mark.parametrize(
    ("said", "born"),
    [
        ("It's the third of June, nineteen seventy-two", "1972-06-03"),
        ("June 3rd, 1972", "1972-06-03"),
        ("3 Jun 72", "1972-06-03"),
        ("3jun1972", "1972-06-03"),
        ("1972, June the 3rd", "1972-06-03"),
        ("25th of the 12th 1985", "1985-12-25"),
        ("11 6 1938", "1938-06-11"),
        ("30/11 1949", "1949-11-30"),
        ("3.6.72", "1972-06-03"),
        ("1972-06-03", "1972-06-03"),
        ("12/25/1985", "1985-12-25"),
        ("03061972", "1972-06-03"),
        ("0306 1972", "1972-06-03"),
        ("03061 972", "1972-06-03"),
        ("03061 1972", "1972-06-03"),
        ("030 672", "1972-06-03"),
        ("1400 672", "1972-06-14"),
        ("276 1972", "1972-06-27"),
        ("oh three oh six nineteen oh five", "1905-06-03"),
        ("zero three zero six one nine seven two", "1972-06-03"),
        ("the ninth of May twenty eleven", "2011-05-09"),
        ("9 May 2000 and 11", "2011-05-09"),
        ("0905 20011", "2011-05-09"),
        ("9 May 08", "2008-05-09"),
        ("27 for 1972", "1972-04-27"),
        ("3 June 1971, sorry, 3 June 1972", "1972-06-03"),
        ("may I say 3/6/1972", "1972-06-03"),
        ("29 February 1972", "1972-02-29"),
    ],
)
def test_a_whole_date_is_read(said, born):
    assert birth_date_in(said, TODAY, "GB") == date.fromisoformat(born)


@pytest.mark.parametrize(
    "said",
    [
        "the third of June",
        "June 1972",
        "06 1972",
        "27th 1972",
        "3 June 197",
        "3 June 19",
        "3 June 24",
        "112 1972",
        "twenty for June 1972",
        "31 June 1972",
        "29 February 1973",
        "3 June 2027",
        "3 June 1872",
        "3 June 1971 3 June 1972",
        "last Tuesday",
        "07700 900123",
        "",
    ],
)
def test_a_part_or_a_doubt_is_refused(said):
    assert birth_date_in(said, TODAY, "GB") is None


@pytest.mark.parametrize("said", ["6/3/1972", "06031972", "the 3rd of the 6th 1972", "3 June 1972"])
def test_the_country_orders_only_bare_numbers(said):
    assert birth_date_in(said, TODAY, "US") == date(1972, 6, 3)
