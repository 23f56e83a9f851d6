from datetime import date

import pytest

from memory.text.pinning import period_asked_about, pin_dates

WEDNESDAY = date(2025, 12, 31)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("tomorrow", "1 January 2026"),
        ("the day after tomorrow", "2 January 2026"),
        ("Next Tuesday", "6 January 2026"),
        ("next Friday", "9 January 2026"),
        ("this Friday", "2 January 2026"),
        ("last Wednesday", "24 December 2025"),
        ("Thursday next week", "8 January 2026"),
        ("next week", "week of 5 January 2026"),
        ("in a fortnight", "14 January 2026"),
        ("3 days ago", "28 December 2025"),
    ],
)
def test_a_relative_day_gets_its_date_once(words, meant):
    pinned = pin_dates(f"Come {words}.", WEDNESDAY, "GB")
    assert pinned == f"Come {words} ({meant})."
    assert pin_dates(pinned, date(2030, 1, 1), "GB") == pinned


def test_the_date_is_written_as_the_country_does():
    assert pin_dates("tomorrow", WEDNESDAY, "US") == "tomorrow (January 1, 2026)"


@pytest.mark.parametrize(
    ("question", "spans"),
    [
        ("what did I ask on Monday?", [(date(2025, 12, 29), date(2025, 12, 30))]),
        ("last week", [(date(2025, 12, 22), date(2025, 12, 29))]),
        ("on 8 December, 2023", [(date(2023, 12, 1), date(2024, 1, 1))]),
        ("may I come tomorrow?", []),
    ],
)
def test_a_question_names_a_period_of_the_past(question, spans):
    assert period_asked_about(question, WEDNESDAY) == spans
