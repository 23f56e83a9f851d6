"""Days, as people name them. A day without a year is the next one to come, unless the past is asked for."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from memory.text.date_forms import COUNT, FORMS, LENGTH_OF_STAY, Reader, moved
from memory.text.date_words import (
    ALSO_NO_MONTH,
    ANY_MONTH,
    ANY_WEEKDAY,
    COUNTED,
    FULL_WEEKDAY,
    ORDINAL,
    PHRASE_ENDS,
    WEEKDAY,
    Reading,
    asks_for_a_change,
    weekday_number,
    words_before,
)
from memory.text.day_choice import Calendar, weekday_after, weekday_before
from memory.text.figures import Found, blank

__all__ = ["Calendar", "Reading", "dates_in", "unread_date_words"]

_THROUGH = r"(?:to|till?|until|through|thru)"
_FOLLOWS = re.compile(
    rf"^ ?- ?$|\b(?:{_THROUGH}|leav\w+|return\w*|depart\w*|back|out|home|ending)(?: on)?(?: the)? $|^ and $"
)
_BESIDE = re.compile(
    r"(?:,? (?:or|and|not|but|no|wait|sorry|i meant?|actually|instead of|maybe|perhaps|on|the))+,? |, "
)
_COUNTED_FROM = re.compile(
    rf"\b(?P<stay>for )?(?:(?:in )?{COUNT}|(?<!any )(?<!some )(?P<one>day|week)|the {WEEKDAY}) "
    r"(?:(?P<way>after|before|from|on) )?$"
)
_TIME_OF_DAY = r"\d+(?!\w)|\d+ ?[ap]|noon|midday|lunch|dinner|tea|work|school|half|quarter|about|around"
_FROM_AN_EVENT = re.compile(rf"the {ANY_WEEKDAY} (?:before|after) (?!next|{_TIME_OF_DAY})")
_FIRST_OF_PAIR = re.compile(
    rf"(?:(?:the )?\b(?P<ordinal>\d\d?){ORDINAL}|(?:^|(?<=from )|(?<=between )|(?<=the )|\b(?=\d+-))(?P<bare>\d\d?))"
    rf"(?P<link> ?- ?| (?:{_THROUGH}|or|and) )$"
)
_SECOND_OF_PAIR = re.compile(rf"(?:-| - | (?:{_THROUGH}|or) )(\d\d?)(?!{COUNTED}| in the| o.?clock){PHRASE_ENDS}")
_DAY_THEN_MONTH = re.compile(rf"(?:the )?\d\d?{ORDINAL}?(?: of)? {ANY_MONTH}\b")
_MONTH_THEN_DAY = re.compile(rf"\b{ANY_MONTH} \d\d?{ORDINAL}?$")
_VAGUE = re.compile(
    rf"\b(?:(?:next|this|last|following|that|per|every|any|mid|of the|in the|during the|the same|a few|several)[ -]?"
    r"(?:week|month|year)s?|(?<!good )(?<!nice )(?<!great )(?<!lovely )week ?(?:end|day)s?|week (?:of|after|commencing)"
    r"|(?:any|every|another|other|different|few|next|some) days?|(?:day|week) or (?:2|so)"
    r"|(?:day|week)s? (?:before|after)"
    rf"|{FULL_WEEKDAY}s|easter|christmas|xmas|new year|bank holiday|half term|thanksgiving"
    rf"|(?!{ALSO_NO_MONTH}){ANY_MONTH}|(?:in|of|early|mid|late|next|this|until|during|for)[ -](?!may be){ANY_MONTH}"
    rf"|\d\d?{ORDINAL} of(?! all| th[eo]se| them))\b"
)


def dates_in(figures: str, calendar: Calendar) -> list[Reading[date]]:
    """Every day in text that has been through `in_figures`, in the order said.

    One that does not exist, as 31 June, or that contradicts itself is left out: see `unread_date_words`.
    """
    found: list[Reading[date]] = []
    for match, read in sorted(_matches(figures, bool(calendar.anchor)), key=lambda one: one[0].start()):
        with suppress(ValueError, OverflowError):
            last = found[-1] if found else None
            day, doubt = read(match, _after(last, figures, match, calendar))
            reading = _counted_from(Reading(day, *match.span(), doubt), figures, match)
            found = [one for one in found if one.end <= reading.start] if reading.start < match.start() else found
            found = _with_pair(found, reading, figures, calendar)
    return [one for one in found if not (one.start >= 4 and _FROM_AN_EVENT.match(figures, one.start - 4))]


def unread_date_words(figures: str, found: Iterable[Found[Any]]) -> bool:
    """Whether something was said of the day that is not among `found`: "31 June", "next week", "early March"."""
    for one in found:
        figures = blank(figures, one.start, one.end)
    return bool(_VAGUE.search(figures) or next(_matches(figures, anchored=False), None))


def _matches(figures: str, anchored: bool) -> Iterator[tuple[re.Match[str], Reader]]:
    for pattern, read in [*FORMS, LENGTH_OF_STAY] if anchored else FORMS:
        for match in pattern.finditer(figures):
            figures = blank(figures, *match.span())
            yield match, read


def _after(last: Reading[date] | None, figures: str, match: re.Match[str], calendar: Calendar) -> Calendar:
    """The calendar for a day that is said after another: it may end a stay, or be said in the other's place."""
    if not last:
        return calendar
    between = figures[last.end : match.start()][-60:]
    if _FOLLOWS.search(between):
        if asks_for_a_change(figures, last.start):
            return replace(calendar, current=last.value)
        if between != " and " or words_before(figures, last.start).endswith("between "):
            return replace(calendar, anchor=last.value, current=None)
    if _BESIDE.fullmatch(between) or match.groupdict().keys() & {"then", "way"}:
        return replace(calendar, current=last.value)
    return calendar


def _counted_from(day: Reading[date], figures: str, match: re.Match[str]) -> Reading[date]:
    """Takes in the words before, in "the day after tomorrow", "a week on Friday" and "the Monday after the 14th"."""
    before = words_before(figures, day.start)
    lead = _COUNTED_FROM.search(before)
    if not lead or before[: lead.start()].endswith(("once ", "twice ", "times ", "days ")):
        return day
    way, unit, sign = lead["way"], lead["unit"] or lead["one"], -1 if lead["way"] == "before" else 1
    start = day.start - len(lead[0]) + len(lead["stay"] or "")
    if way not in ("after", "before"):
        if lead["weekday"] or lead["count"] == "the" or lead["one"] == "day":
            return day
        if way != "from" and (unit not in ("week", "fortnight") or any(map(str.isdigit, match[0]))):
            return day
        # "For three days from Monday" starts on Monday.
        if lead["stay"] and way == "from" and match[0] != "today":
            return replace(day, doubt=True)
    if lead["weekday"]:
        value = (weekday_after if sign > 0 else weekday_before)(day.value, weekday_number(lead["weekday"]))
    elif lead["one"]:
        value = day.value + timedelta(sign * (7 if unit == "week" else 1))
    else:
        value = moved(day.value, lead, sign)
    whole_week = unit == "week" and lead["count"] in ("the", None) and way in ("after", "before")
    return Reading(value, start, day.end, day.doubt or whole_week)


def _with_pair(found: list[Reading[date]], day: Reading[date], figures: str, calendar: Calendar) -> list[Reading[date]]:
    """Adds the day, and any other that shares its month: "10 to 14 March", "March 10-14"."""
    said, before = figures[day.start : day.end], words_before(figures, day.start)
    if _DAY_THEN_MONTH.match(said) and (first := _FIRST_OF_PAIR.search(before)):
        start = day.start - len(first[0])
        end = day.start - len(first["link"])
        if not found or found[-1].end <= start or found[-1].start >= start:
            value, _ = Calendar(day.value, calendar.country, past=True).day_of_month(
                int(first["ordinal"] or first["bare"])
            )
            if calendar.past or value >= calendar.today:
                earlier = [one for one in found if one.end <= start]
                doubt = asks_for_a_change(figures, start) or (
                    first["link"] == " or " and value.month != day.value.month
                )
                return [*earlier, Reading(value, start, end, doubt), day]
    if _MONTH_THEN_DAY.search(said) and (second := _SECOND_OF_PAIR.match(figures, day.end)):
        with suppress(ValueError):
            if (value := day.value.replace(day=int(second[1]))) > day.value:
                return [*found, day, Reading(value, *second.span(1), day.doubt)]
    return [*found, day]
