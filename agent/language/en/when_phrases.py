"""Reading a `When` from a customer's words: "sometime next week, mornings", "any day but Monday"."""

import re
from datetime import date, time
from typing import Any

from agent.language.en.days_wanted import Days, days_in, every
from agent.language.en.parts_of_day import WHOLE_DAY, Hours, hours_in, minutes_of, suiting
from agent.language.en.periods import run_of_days
from agent.language.en.turned_down import beside_the_point, ruled_out
from agent.language.en.when import MOST_DAYS, WEEK, When
from memory.text.date_words import Reading
from memory.text.dates import Calendar, unread_date_words
from memory.text.figures import blank

OPEN_DAYS = 28
"""How far ahead "whenever" and "from Monday" reach."""

_MOST_CHARACTERS = 1000
_ANY_DAY = r"any ?(?:other )?(?:day|date)|(?:another|(?:a )?different|some other) (?:day|date)"
_ANY_TIME = r"any ?time(?: of (?:the )?day)?|all day|whenever|either|any(?: of them|thing)?(?=$|[,.!]| is| will| would)"
_OPEN = re.compile(
    rf"\b(?:(?P<day>{_ANY_DAY})|(?P<time>{_ANY_TIME}|(?:don't|do not) (?:mind|care)|(?:doesn't|does not) matter"
    r"|not (?:fussed|fussy|bothered)|flexible|no preference|you (?:choose|pick|decide)|up to you|when you (?:can|like))"
    r"|a\.?s\.?a\.?p|as (?:soon|early|quick(?:ly)?|fast) as|soonest|earliest"
    r"|(?:right|straight) away|immediately|urgently"
    r"|(?:1st|next) (?:available|free|slot|opening|you (?:have|can))|sooner the better|(?<!too )(?<!you )soon)\b"
)
_ANOTHER_DAY = re.compile(r"another|a different|different|some other|any other")
_OR = re.compile(r"\b(?:or|and|otherwise|else|failing that)\b")
_NUDGE = re.compile(r"\b(?:(?P<later>later|too (?:early|soon))|earlier|sooner(?! the)|too late)\b")


def when_in(figures: str, calendar: Calendar, *, known: When | None = None) -> Reading[When] | None:
    """The stretch of time to come that is wanted, in text that has been through `in_figures`.

    What is `known` stays unless the words replace it: after "tomorrow", "first thing" is tomorrow morning.
    None if no time is named, if none is left, or if part of a date cannot be read ("31 June", "after Easter").
    """
    figures, today = figures[:_MOST_CHARACTERS], calendar.today
    hours = hours_in(figures, minutes_of(known.earliest, known.latest) if known else None)
    days = days_in(_without_open_words(figures), calendar, known.days() if known else [])
    said: list[Reading[Any]] = sorted([*days, *hours], key=lambda one: one.start)
    rest = figures
    for one in said:
        rest = blank(rest, one.start, one.end)
    loose = list(_OPEN.finditer(rest))
    nudge = _NUDGE.search(rest) if known and not said else None
    spans = [(one.start, one.end) for one in said] + [match.span() for match in [*loose, nudge] if match]
    if not spans or unread_date_words(_without_open_words(rest), []):
        return None
    said = [one for one, aside in zip(said, beside_the_point(figures, said), strict=True) if not aside]
    wanted, unwanted, doubt = _sorted_out(figures, said)
    if not (wanted or unwanted or loose or nudge):
        return None
    try:
        when = _nudged(known, nudge, today) if known and nudge else _when(wanted, unwanted, loose, today, known)
    except ValueError:
        return None
    return Reading(when, min(start for start, _ in spans), max(end for _, end in spans), doubt)


def _without_open_words(figures: str) -> str:
    """ "As soon as you can" is today where one day is needed, but here it is any."""
    return _OPEN.sub(lambda words: "·" * len(words[0]), figures)


def _sorted_out(figures: str, said: list[Reading[Any]]) -> tuple[list[Days | Hours], list[Days | Hours], bool]:
    """What is wanted, what is not, and whether any of it is in doubt.

    A `When` has the same hours on every day. So of "Monday morning or Friday afternoon" the first is kept, and
    "not Monday morning" rules out all of Monday: either way, nothing is offered that does not suit.
    """
    out = ruled_out(figures, said)
    groups: list[tuple[bool, list[Reading[Any]]]] = []
    for place, one in enumerate(said):
        if place and out[place] == out[place - 1] and not _OR.search(figures[said[place - 1].end : one.start]):
            groups[-1][1].append(one)
        else:
            groups.append((out[place], [one]))
    unwanted: list[Days | Hours] = []
    for group in (group for is_out, group in groups if is_out):
        days = [one.value for one in group if isinstance(one.value, Days)]
        unwanted += days or [one.value for one in group]
    choices = [group for is_out, group in groups if not is_out]
    hours_of_days = {
        frozenset(one.value.minutes for one in group if isinstance(one.value, Hours))
        for group in choices
        if any(isinstance(one.value, Days) for one in group)
    } - {frozenset()}
    wanted = [one for group in (choices[:1] if len(hours_of_days) > 1 else choices) for one in group]
    return [one.value for one in wanted], unwanted, len(hours_of_days) > 1 or any(one.doubt for one in wanted)


def _when(
    wanted: list[Days | Hours],
    unwanted: list[Days | Hours],
    loose: list[re.Match[str]],
    today: date,
    known: When | None,
) -> When:
    """Raises `ValueError` if no time is left."""
    freed = {match.lastgroup for match in loose}
    known_days = set(known.days()) if known and "day" not in freed and not (loose and known.is_exact) else set()
    keeps_hours = known and "time" not in freed and not (known.is_exact and (loose or unwanted))
    minutes = suiting(
        [one for one in wanted if isinstance(one, Hours)],
        [one for one in unwanted if isinstance(one, Hours)],
        minutes_of(known.earliest, known.latest) if known and keeps_hours else WHOLE_DAY,
    )
    out: set[date] = set()
    for one in unwanted:
        if isinstance(one, Days):
            out |= one.days if one.weekday is None else every([one.weekday], today)
    if known and len(known.days()) == 1 and any(_ANOTHER_DAY.match(match[0]) for match in loose):
        out.update(known.days())
    return _holding(_days([one for one in wanted if isinstance(one, Days)], out, known_days, today), minutes)


def _days(wanted: list[Days], out: set[date], known: set[date], today: date) -> set[date]:
    def of_kind(kind: str) -> set[date]:
        return {day for one in wanted if one.kind == kind for day in one.days}

    year = set(run_of_days(today, MOST_DAYS))
    dates, period = of_kind("dates"), of_kind("period")
    allowed = (of_kind("weekdays") or year).intersection(*(one.days for one in wanted if one.kind == "limit")) - out
    if any(one.kind in ("dates", "period") for one in wanted):
        return (dates & period or dates | period) & allowed
    if known & allowed and (len(known) > 1 or not wanted):
        return known & allowed
    first = min(allowed)
    return {day for day in allowed if (day - first).days < OPEN_DAYS}


def _nudged(known: When, nudge: re.Match[str], today: date) -> When:
    """ "Anything later?" is later on the same day if hours were named, and otherwise on a later day."""
    days, minutes = known.days(), minutes_of(known.earliest, known.latest)
    other_hours = WHOLE_DAY[minutes[-1] + 1 :] if nudge["later"] else WHOLE_DAY[: minutes[0]]
    if other_hours and "soon" not in nudge[0]:
        return _holding(set(days), other_hours)
    if nudge["later"]:
        return _holding(set(run_of_days(days[-1], OPEN_DAYS)[1:]), WHOLE_DAY)
    return _holding(set(run_of_days(today, min((days[0] - today).days, MOST_DAYS))), WHOLE_DAY)


def _holding(days: set[date], minutes: range) -> When:
    if not minutes:
        raise ValueError("no hour suits")
    span = run_of_days(min(days), (max(days) - min(days)).days + 1)
    weekdays = {day.weekday() for day in days}
    skips_some = any(day.weekday() not in weekdays for day in span)
    return When(
        first_day=span[0],
        last_day=span[-1],
        earliest=time(*divmod(minutes[0], 60)),
        latest=time(*divmod(minutes[-1], 60)),
        weekdays=tuple(WEEK[one] for one in sorted(weekdays)) if skips_some else (),
        not_on=tuple(day for day in span if day.weekday() in weekdays and day not in days),
    )
