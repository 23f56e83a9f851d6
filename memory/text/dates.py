"""Days, as people name them. A day without a year is the next one to come, unless the past is asked for."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from memory.text.figures import Found, blank
from memory.text.locales import MONTHS, WEEKDAYS, writes_month_first

_MONTHS = [month[:3].lower() for month in MONTHS]
_WEEKDAYS = [weekday[:3].lower() for weekday in WEEKDAYS]
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat(?! [dio]))"
_ON = rf"(?:(?:next |this )?{_WEEKDAY},? )?"
_DAY = r"(?:the )?(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>(?:19|20) ?\d\d)\b(?! ?[ap]\.?m))?"
_COUNT = r"(?P<count>an?|\d{1,3}) (?P<unit>day|week|fortnight)s?"
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14}


@dataclass(frozen=True)
class Calendar:
    today: date
    country: str
    past: bool = False
    """For a birthday or a purchase: "Monday" and "3 May" are the last ones, not the next."""


def dates_in(figures: str, calendar: Calendar) -> list[Found[date]]:
    """Every day in text that has been through `in_figures`. One that does not exist, as 31 June, is left out."""
    found = []
    for pattern, read in _READERS:
        for match in pattern.finditer(figures):
            figures = blank(figures, *match.span())
            with suppress(ValueError, OverflowError):
                found.append(Found(read(match, calendar), *match.span()))
    return sorted(found, key=lambda day: day.start)


def month_number(name: str) -> int:
    return _MONTHS.index(name[:3]) + 1


def _nearest(calendar: Calendar, candidates: list[tuple[int, int, int]]) -> date:
    days = []
    for candidate in candidates:
        with suppress(ValueError):
            days.append(date(*candidate))
    if calendar.past:
        return max(day for day in days if day <= calendar.today)
    return min(day for day in days if day >= calendar.today)


def _day_of_year(calendar: Calendar, year: str | None, month: int, day: int) -> date:
    this_year = calendar.today.year
    if not year:
        return _nearest(calendar, [(this_year + offset, month, day) for offset in range(-4, 5)])
    number = int(year.replace(" ", ""))
    if number < 100:
        number += 1900 if 2000 + number > this_year + (0 if calendar.past else 10) else 2000
    return date(number, month, day)


def _iso(match: re.Match[str], calendar: Calendar) -> date:
    return date(*map(int, match.groups()))


def _numeric(match: re.Match[str], calendar: Calendar) -> date:
    day, month = int(match[1]), int(match[2])
    if month > 12 or (writes_month_first(calendar.country) and day <= 12):
        day, month = month, day
    return _day_of_year(calendar, match[3], month, day)


def _named_month(match: re.Match[str], calendar: Calendar) -> date:
    return _day_of_year(calendar, match["year"], month_number(match["month"]), int(match["day"]))


def _day_of_month(match: re.Match[str], calendar: Calendar) -> date:
    this_month = calendar.today.year * 12 + calendar.today.month - 1
    months = [this_month + 1] if match["next"] else range(this_month - 2, this_month + 3)
    day = _nearest(calendar, [(month // 12, month % 12 + 1, int(match["day"])) for month in months])
    if match["weekday"] and not match["weekday"].startswith(_WEEKDAYS[day.weekday()]):
        raise ValueError("the weekday and the date disagree")
    return day


def _weekday(match: re.Match[str], calendar: Calendar) -> date:
    """ "Next Tuesday" is the Tuesday of next week. "Tuesday", said on a Tuesday, is a week away."""
    today, said = calendar.today, match.group()
    ahead = _WEEKDAYS.index(match["weekday"][:3]) - today.weekday()
    if "next" in said:
        return today + timedelta(ahead + (14 if "after next" in said else 7))
    if "last week" in said:
        return today + timedelta(ahead - 7)
    if "last" in said or calendar.past:
        return today - timedelta(-ahead % 7 or 7)
    coming = today + timedelta(ahead % 7 or (0 if "this" in said else 7))
    return coming + timedelta(_days(match) if match["count"] else 7 if said.endswith("day week") else 0)


def _days(match: re.Match[str]) -> int:
    return (int(match["count"]) if match["count"].isdigit() else 1) * _UNIT_DAYS[match["unit"]]


def _counted(match: re.Match[str], calendar: Calendar) -> date:
    said = match.group()
    return calendar.today + timedelta(-_days(match) if said.endswith("ago") else _days(match) + ("tomorrow" in said))


def _offset(days: int) -> Callable[[re.Match[str], Calendar], date]:
    return lambda _, calendar: calendar.today + timedelta(days)


_READERS = [
    (re.compile(rf"\b(?:{pattern})(?:\b|(?=t\d))"), read)
    for pattern, read in (
        (r"(\d{4})[-/](\d\d?)[-/](\d\d?)", _iso),
        (r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)", _numeric),
        (r"(\d\d?)/(\d\d?)()", _numeric),
        (rf"{_ON}{_DAY}(?: of |[ -])?{MONTH}\b{_YEAR}", _named_month),
        (rf"{_ON}{MONTH}\.? {_DAY}\b(?! ?[ap]\.?m|:){_YEAR}", _named_month),
        (
            rf"{_ON}(?:the )?(?<!\ba )(?<!\b1 )(?P<day>\d\d?)(?:st|nd|rd|th)(?P<next> of next month)?"
            r"(?! (?:1|floor|time|option|class|of all)\b)",
            _day_of_month,
        ),
        (
            rf"(?:{_COUNT} (?:on|from) |(?:next|last) week,? (?:on )?|next |last |this (?:coming )?)?{_WEEKDAY}"
            r"(?: (?:of )?(?:next|last|this) week| after next| week)?",
            _weekday,
        ),
        (
            rf"(?:in |(?=\w+ \w+ (?:from|ago|today|tomorrow))){_COUNT}(?: from)?(?: now| today| tomorrow| ago)?",
            _counted,
        ),
        (r"(?:the )?day after tomorrow", _offset(2)),
        (r"(?:the )?day before yesterday", _offset(-2)),
        (r"tomm?orr?ow|tmrw", _offset(1)),
        (r"yesterday|last night", _offset(-1)),
        (r"today|tonight|asap|as soon as (?:possible|you can)|this (?=morning|afternoon|evening)", _offset(0)),
    )
]
