"""The days that are named in a wish for a time, each mention as the set of days that it allows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from agent.language.en.periods import periods_in, run_of_days
from agent.language.en.turned_down import beside_the_point
from agent.language.en.when import MOST_DAYS
from memory.text.date_words import ANY_WEEKDAY, FULL_WEEKDAY, Reading, asks_for_a_change, weekday_number, words_before
from memory.text.dates import Calendar, dates_in
from memory.text.day_choice import in_week_of
from memory.text.figures import blank

_KINDS_OF_DAY = re.compile(
    r"\b(?:(?P<working>(?:week|work|working) ?days?|(?:during|in) the week)"
    rf"|(?P<weekends>week ?ends|(?<=\ba )week ?end)|(?P<every>{FULL_WEEKDAY})s|(?P<one>{ANY_WEEKDAY}))\b"
)
_ONLY_A_WEEKDAY = re.compile(
    rf"(?:(?:next|this|the) week(?: after next)?,? (?:on )?)?{ANY_WEEKDAY}(?:,? (?:of )?(?:next|this) week)?"
)
_ANOTHER_WEEK = re.compile(r"the (?:following week|week (?:after|before)(?: that)?)")
_WEEK_OF = re.compile(r"\b(?:the )?(?:week(?P<end>end)? (?:of|commencing|beginning|starting)|w/c)(?: on)? $")
_LIMIT = re.compile(
    r"\b(?:(?P<from>(?:not|nothing|can't do)(?: \w+)? (?:before|until|till)|(?<!apart )from|starting|on or after)"
    r"|(?P<by>(?:not|no|nothing) (?:after|later than)|by|until|till|up to|on or before)"
    r"|(?P<after>after|later than|(?:away|busy) (?:until|till))"
    r"|(?P<before>before|earlier than))(?: the)? $"
)
_ONWARDS = re.compile(r" (?:(?P<from>onwards?|or (?:later|after)|at the earliest)|or (?:before|sooner)|at the latest)")
_THROUGH = re.compile(r" ?- ?| (?:to|till?|until|through) ")


@dataclass(frozen=True)
class Days:
    days: frozenset[date]
    kind: Literal["dates", "period", "weekdays", "limit"]
    """Two of a kind are choices, except for limits. Of different kinds, each narrows the other."""
    weekday: int | None = None
    """Set for a bare "Friday": wanted, it is one day, but turned down it is every Friday."""


def days_in(figures: str, calendar: Calendar, known: list[date]) -> list[Reading[Days]]:
    """Every mention in order, wanted or not. Among `known` days, "Thursday" is the Thursday that is one of them."""
    settled = known[0] if known else calendar.current
    dates = dates_in(figures, replace(calendar, current=settled))
    found, rest = [], figures
    for one in dates:
        words = figures[one.start : one.end]
        if not _ONLY_A_WEEKDAY.fullmatch(words) and not (len(known) > 1 and _ANOTHER_WEEK.fullmatch(words)):
            found.append(_dated(figures, one))
            rest = blank(rest, found[-1].start, one.end)
    periods = periods_in(rest, calendar.today, settled)
    for period in periods:
        rest = blank(rest, period.start, period.end)
        found.append(Reading(Days(frozenset(period.value), "period"), period.start, period.end, period.doubt))
    offered = [one for one in found if one.value.kind == "period" and not beside_the_point(figures, [one])[0]]
    named = sorted(day for one in offered for day in one.value.days)
    within = [day for day in named or known if day > calendar.today] if named or len(known) > 1 else []
    found += _weekdays(rest, calendar.today, dates, within, bool(named))
    return list(_with_limits(figures, sorted(found, key=lambda one: one.start), calendar.today))


def every(weekdays: Iterable[int], today: date) -> frozenset[date]:
    wanted = set(weekdays)
    return frozenset(day for day in run_of_days(today, MOST_DAYS) if day.weekday() in wanted)


def _dated(figures: str, one: Reading[date]) -> Reading[Days]:
    if week_of := _WEEK_OF.search(words_before(figures, one.start)):
        week = run_of_days(in_week_of(one.value, 0), 7)[5 if week_of["end"] else 0 :]
        return Reading(Days(frozenset(week), "period"), one.start - len(week_of[0]), one.end, one.doubt)
    return Reading(Days(frozenset([one.value]), "dates"), one.start, one.end, one.doubt)


def _weekdays(
    figures: str, today: date, dates: list[Reading[date]], within: list[date], in_period: bool
) -> Iterator[Reading[Days]]:
    for match in _KINDS_OF_DAY.finditer(figures):
        if not match["one"]:
            weekdays = [weekday_number(match["every"])] if match["every"] else range(5) if match["working"] else (5, 6)
            yield Reading(Days(every(weekdays, today), "weekdays"), *match.span())
            continue
        weekday, before = weekday_number(match["one"]), words_before(figures, match.start())
        inside = next((day for day in within if day.weekday() == weekday), None)
        read = next((one for one in dates if one.start <= match.start() < one.end), None)
        is_end = bool(_LIMIT.search(before) or _ONWARDS.match(figures, match.end()))
        if (in_period and not is_end) or before.endswith((" a ", "any ", "every ")):
            yield Reading(Days(every([weekday], today), "weekdays", weekday), *match.span())
        elif inside:
            yield Reading(Days(frozenset([inside]), "dates", weekday), *match.span())
        elif read:
            yield Reading(Days(frozenset([read.value]), "dates", weekday), *match.span(), read.doubt)


def _with_limits(figures: str, found: list[Reading[Days]], today: date) -> Iterator[Reading[Days]]:
    while found:
        one, *found = found
        before = words_before(figures, one.start)
        between = figures[one.end : found[0].start] if found else ""
        is_stretch = _THROUGH.fullmatch(between) or (between == " and " and before.endswith("between "))
        if is_stretch and not asks_for_a_change(figures, one.start):
            other, *found = found
            yield Reading(_stretch(one.value, other.value, today), one.start, other.end, one.doubt or other.doubt)
        else:
            yield one if is_stretch or not one.value.days else _limit(figures, one, today)


def _stretch(first: Days, last: Days, today: date) -> Days:
    if first.weekday is not None and last.weekday is not None:
        count = (last.weekday - first.weekday) % 7 + 1
        return Days(every(((first.weekday + offset) % 7 for offset in range(count)), today), "weekdays")
    start = min(first.days, default=today)
    count = (max(last.days, default=today) - start).days + 1
    return Days(frozenset(run_of_days(start, min(count, MOST_DAYS))), "period")


def _limit(figures: str, one: Reading[Days], today: date) -> Reading[Days]:
    """ "After Wednesday", "by the 10th", "Monday onwards"."""
    lead, trailing = _LIMIT.search(words_before(figures, one.start)), _ONWARDS.match(figures, one.end)
    kind = (trailing.lastgroup or "by") if trailing else lead.lastgroup if lead else None
    if not kind:
        return one
    first, last, year = min(one.value.days), max(one.value.days), run_of_days(today, MOST_DAYS)
    allows = {"from": first.__le__, "after": last.__lt__, "before": first.__gt__, "by": last.__ge__}[kind]
    start, end = one.start - (len(lead[0]) if lead else 0), trailing.end() if trailing else one.end
    return Reading(Days(frozenset(filter(allows, year)), "limit"), start, end, one.doubt)
