"""Dates in words: pinning "next Tuesday" when it is stored, and finding the days that a question asks about."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from memory.text.dates import Calendar, dates_in
from memory.text.figures import in_figures
from memory.text.locales import MONTHS, WEEKDAYS, writes_month_first

_MONTHS = [month.lower() for month in MONTHS]
_WEEKDAY = "|".join(WEEKDAYS).lower()
_SPAN = r"(?:\d\d?|a|one|two|three|four|five|six|seven|eight|nine|ten) (?:day|week|fortnight)s?"
_RELATIVE = re.compile(
    r"\b(?:(?:the day (?:before|after) )?(?:yesterday|tomorrow)|today|tonight"
    rf"|(?P<weekday_of>{_WEEKDAY}) (?:of )?(?P<week_of>last|this|next) week"
    rf"|(?:last|this|next|until|till) (?:{_WEEKDAY})"
    rf"|(?P<week>last|this|next) week(?:,? (?:on )?(?P<weekday_in>{_WEEKDAY}))?"
    rf"|in {_SPAN}|{_SPAN} ago)\b(?!['’]| \((?:week of )?(?:\d|\w+ \d))",
    re.IGNORECASE | re.ASCII,
)
_MONTH = re.compile(
    rf"(?:\b(?P<lead>in|of|on|last|during|early|late|mid|\d\d?(?:st|nd|rd|th)?) )?\b(?P<month>{'|'.join(_MONTHS)})\b"
    r"(?P<day> \d\d?(?:st|nd|rd|th)?\b)?(?:,? (?P<year>[12]\d{3})\b)?"
)


def pin_dates(text: str, today: date, country: str) -> str:
    """Each day that is named from `today` gets its date in brackets, so that it stays true."""

    def pinned(match: re.Match[str]) -> str:
        day, whole_week = _resolve(match, today)
        month = MONTHS[day.month - 1]
        written = f"{month} {day.day}," if writes_month_first(country) else f"{day.day} {month}"
        return f"{match[0]} ({'week of ' if whole_week else ''}{written} {day.year})"

    return _RELATIVE.sub(pinned, text)


def period_asked_about(question: str, today: date) -> list[tuple[date, date]]:
    """The spans, first day and the day after the last, that a question about the past names."""
    question = question.casefold()
    spans = []
    for match in _MONTH.finditer(question):
        # "May" and "march" are verbs too.
        if match["lead"] or match["day"] or match["year"] or match["month"] not in ("may", "march"):
            month = _MONTHS.index(match["month"]) + 1
            years = _years(match, today)
            spans += [(date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)) for year in years]
    question = re.sub(rf"\b(?:on|from) ({_WEEKDAY})\b(?! (?:of )?(?:last|this|next))", r"last \1", question)
    for match in _RELATIVE.finditer(question):
        day, whole_week = _resolve(match, today)
        if day < today:
            spans.append((day, day + timedelta(7 if whole_week else 1)))
    return spans


def days_asked_about(question: str, today: date) -> list[date]:
    """The days that a question names by their number and month, in each year that it may mean."""
    days = []
    for match in _MONTH.finditer(re.sub(r"(?<=\w) of (?=\w)", " ", question.casefold())):
        if number := re.search(r"\d+", f"{match['lead']} {match['day']}"):
            for year in _years(match, today):
                with suppress(ValueError):
                    days.append(date(year, _MONTHS.index(match["month"]) + 1, int(number[0])))
    return days


def _years(month: re.Match[str], today: date) -> Sequence[int]:
    return [int(month["year"])] if month["year"] else range(today.year - 5, today.year + 1)


def _resolve(match: re.Match[str], today: date) -> tuple[date, bool]:
    """The day, and whether it stands for the week that it begins."""
    said, weekday = in_figures(match[0]), match["weekday_of"] or match["weekday_in"]
    if week := (match["week"] or match["week_of"] or "").lower():
        # The reader looks ahead for a day of this week, and here it may have passed.
        said, today = (
            f"next {weekday or 'monday'}".lower(),
            today - timedelta(weeks={"next": 0, "this": 1, "last": 2}[week]),
        )
    said = re.sub(r"^(?:until|till)", "this", said)
    return dates_in(said, Calendar(today, country=""))[0].value, bool(match["week"]) and not weekday
