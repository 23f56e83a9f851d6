"""Dates in words: pinning "next Tuesday" when it is stored, and finding the days that a question asks about."""

import re
from datetime import date, timedelta

from memory.text.locales import writes_month_first

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
_DAYS_AWAY = {"the day before yesterday": -2, "yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_DAYS_AWAY |= {"the day after tomorrow": 2}
_WEEKS_AWAY = {"last": -1, "this": 0, "next": 1}

_WEEKDAY = "|".join(_WEEKDAYS)
_SPAN = rf"(?:\d\d?|{'|'.join(_COUNTS)}) (?:day|week|fortnight)s?"
_RELATIVE = re.compile(
    rf"\b(?:(?P<named>{'|'.join(_DAYS_AWAY)})"
    rf"|(?P<weekday_of>{_WEEKDAY}) (?:of )?(?P<week_of>last|this|next) week"
    rf"|(?P<which>last|this|next|until|till) (?P<weekday>{_WEEKDAY})"
    rf"|(?P<week>last|this|next) week(?:,? (?:on )?(?P<weekday_in>{_WEEKDAY}))?"
    rf"|in (?P<ahead>{_SPAN})|(?P<ago>{_SPAN}) ago)\b(?!['’]| \((?:week of )?(?:\d|\w+ \d))",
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
        month = _MONTHS[day.month - 1].title()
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
            years = [int(match["year"])] if match["year"] else range(today.year - 5, today.year + 1)
            spans += [(date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)) for year in years]
    question = re.sub(rf"\b(?:on|from) ({_WEEKDAY})\b(?! (?:of )?(?:last|this|next))", r"last \1", question)
    for match in _RELATIVE.finditer(question):
        day, whole_week = _resolve(match, today)
        if day < today:
            spans.append((day, day + timedelta(7 if whole_week else 1)))
    return spans


def _resolve(match: re.Match[str], today: date) -> tuple[date, bool]:
    """The day, and whether it stands for the week that it begins. "Next Tuesday" is the Tuesday of next week."""
    said = {name: words.lower() for name, words in match.groupdict().items() if words}
    if "named" in said:
        return today + timedelta(_DAYS_AWAY[said["named"]]), False
    if span := said.get("ahead") or said.get("ago"):
        count, unit = span.split()
        days = (_COUNTS.get(count) or int(count)) * {"d": 1, "w": 7, "f": 14}[unit[0]]
        return today + timedelta(days if "ahead" in said else -days), False
    weekday = said.get("weekday") or said.get("weekday_of") or said.get("weekday_in")
    offset = (_WEEKDAYS.index(weekday) if weekday else 0) - today.weekday()
    match said.get("which"):
        case "last":
            return today - timedelta(-offset % 7 or 7), False
        case "this" | "until" | "till":
            return today + timedelta(offset % 7), False
        case _:
            weeks = _WEEKS_AWAY[said.get("week") or said.get("week_of") or "next"]
            return today + timedelta(offset + 7 * weeks), weekday is None
