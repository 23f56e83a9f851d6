"""Times of day."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import time
from typing import Any

from agent.language.en.half_of_day import PART, choose_half, other_half
from memory.text.date_words import (
    ANY_MONTH,
    ANY_WEEKDAY,
    COUNTED,
    ORDINAL,
    PHRASE_ENDS,
    TOMORROW,
    Reading,
    direction_of,
    shift_of,
    words_before,
)
from memory.text.figures import Found, blank

_DAY_MINUTES = 24 * 60
_HALF = r"(?: ?(?P<half>[ap])\.? ?m\b\.?)"
_OCLOCK = r"(?: ?[o0]['\"`]? ?clock\b)"
_HOUR = r"(?P<hour>\d\d?)"
_NAMED = r"(?P<named>noon|midday|mid-day|midnight)"
_CLOCK = rf"{_HOUR}(?:(?:[:.;h -]|: | oh? ?)?(?P<minute>[0-5]\d|(?<=[oh] )\d))?(?!\d|[:.,/]\d|{ORDINAL})"
_TAIL = rf"{_OCLOCK}?{_HALF}?(?:[ -]?ish\b)?"
_SAID_PART = rf"(?:,? (?:in the|at|of the) (?:early |late )?{PART}\b)?"
_STREET = (
    r"(?: [a-z']+){1,2} (?:street|st|road|rd|avenue|ave|lane|close|drive|way|place|court|crescent|square|terrace)\b"
)
_NO_COUNT = (
    rf"(?!{COUNTED}| (?:of )?(?!may){ANY_MONTH}\b| of\b"
    rf"|(?:-| or | to )\d\d?(?:{COUNTED}| {ANY_MONTH}\b))"
)
_ALONE = rf"{_NO_COUNT}(?:{PHRASE_ENDS}|(?=-\d| 1st thing| the \d))"
_NO_YEAR = r"(?:(?<=at)|(?! (?:19|20)(?!00|30)\d\d\b))"
_LINK = r"(?: ?- ?| (?:to|till?|until|or|and) )"
_DAY_SAID = rf"(?:{ANY_WEEKDAY}|{TOMORROW}|today|\d{ORDINAL}|·)"


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<![£$€/#])(?<!\d[.:,])(?:\b|(?<=\dt))(?:{one}){_SAID_PART}") for one in patterns]


_PLAIN = _compiled(
    r"(?:(?:a )?(?P<shift>half|quarter|1/2|\d\d?(?= min))(?: min(?:ute)?s?)?[ -](?P<way>past|after|to|till?|before|of)"
    r"|(?P<few>\d\d? past|(?<!from )(?<!for )(?<!tween )(?<!\d )(?:5|10|20|25) (?:to|after)))"
    rf"[ -](?:{_HOUR}(?!\d|[:.]\d|{ORDINAL}){_NO_COUNT}|{_NAMED}){_TAIL}",
    rf"(?<!and a )(?P<shift>half)[ -]{_HOUR}(?!\d|{ORDINAL}){_NO_COUNT}{_TAIL}",
    # In "a table for two ten pm", the two is not the hour.
    rf"(?!(?:(?<=for )|(?<=of ))\d\d? 1[012]\b)(?!\d\d?-1[012] ?[ap])"
    rf"{_CLOCK}{_OCLOCK}?{_HALF}(?:[ -]?ish\b)?",
    rf"(?:noon )?{_HOUR}[:h](?P<minute>\d\d)(?::\d\d)?(?!\d){_TAIL}(?: ?(?:hrs|noon)\b)?",
    rf"(?:12(?: o'?clock)? )?{_NAMED}\b",
    r"(?P<hour>[01]\d|2[0-3]) ?(?P<minute>[0-5]\d) ?(?:hours|hrs)\b",
    rf"{_CLOCK}(?:{_OCLOCK}|[ -]?ish\b{_NO_COUNT})",
    rf"(?<!for )(?<!of )(?<!room )(?<!number ){_CLOCK}(?= (?:in the|this|at|{_DAY_SAID}) {PART}\b| toni(?:ght|te))",
    rf"(?=\d\d?[ .]?[0-5][05] ){_CLOCK}(?= (?:in the|this|at) {PART}\b| toni(?:ght|te))",
)
_LED = [
    re.compile(rf"{lead} ?(?P<said>\b{clock}{_SAID_PART})")
    for lead, clock in (
        (
            rf"(?:\b(?:at|around|round about|till?|until|after|before|(?:later|earlier) than|by)|@)"
            rf"(?: about| around| like)?{_NO_YEAR}",
            _CLOCK + _ALONE,
        ),
        (r"\b(?:from|between)", rf"{_HOUR}(?=-\d){_NO_COUNT}"),
        (r"\b(?:from|between)(?: about| around)?", rf"{_CLOCK}(?! and \d+(?:{COUNTED}| {ANY_MONTH}\b)){_ALONE}"),
        (rf"(?<!good )\b(?:{PART}|tonight)", _CLOCK + _ALONE),
        (
            rf"(?:^|\b(?:for|to|it|that|do|about|say|try|meant?|said)|{_DAY_SAID},?)",
            rf"(?=\d\d?[. ](?:15|[0-5]0|[2-5]5|oh? ?5)\b)(?!\d\d? 10){_CLOCK}{_ALONE}",
        ),
        (_DAY_SAID, rf"{_HOUR}(?=-\d){_NO_COUNT}"),
        (r"\bat", rf"(?!\d{{3}}){_CLOCK}\b{_NO_COUNT}(?!{_STREET})(?P<unsure>)"),
    )
]
_ANSWER = re.compile(
    r"(?:^|[,.;!?-] |\b(?:it|that|to|do|say|said|meant?|maybe|perhaps|probably|about|is|be|like|want|prefer|try|think"
    r"|take|have|got|ok|okay|yes|yeah|no|not|but|so|or|then|well|please|just|actually|sorry|h?u?m+|uh+|er+m?|it's|with"
    rf"|(?P<for>for)|{_DAY_SAID}) |· )(?P<said>{_CLOCK}{_ALONE}{_SAID_PART})"
)
_FOR_AN_HOUR = re.compile(rf"\b(?P<for>for) (?P<said>{_HOUR} (?:in the|at) {PART})\b")
_PARTY = re.compile(r"\b(?:table|party|group|room|seats?|tickets?|there (?:will|would) be|there is)\b[a-z ]{0,12}$")
_ONE_AS_PRONOUN = re.compile(
    rf"(?:\b(?:(?<!make )that|no|have|got|want|like|take|prefer|try|with|just)|\d{ORDINAL}|·) $"
)
_ANOTHER_COUNT = re.compile(rf"(?:\d{COUNTED},? (?:not|or|no|sorry|i meant?),?|\b(?:just|only) for) $")
_NOT_THIS = re.compile(r"(?:\bnot|n't (?:do|make)|instead of|rather than)(?: at)? $")
_LINKED_BEFORE = re.compile(rf"(?<!for )(?<!of )(?<![\d:.£$€/])\b(?P<said>{_CLOCK}){_LINK}$")
_LINKED_AFTER = re.compile(rf"{_LINK}(?P<said>{_CLOCK}{_ALONE}{_SAID_PART})")
_SHIFT = re.compile(
    r"\b"
    + shift_of(
        r"(?P<amount>(?:half an?|(?:a )?quarter of an|a half|an?|another|\d(?:\.5| and a half)?|a couple of)"
        r" (?:hour|hr)s?(?: and a half)?|\d{1,3} min(?:ute)?s?)"
    )
    + r"\b"
)
_SAME = re.compile(r"\b(?:the )?same time\b")
_SAME_HOUR = re.compile(r"\b(?:half|quarter) past(?! \w*\d)\b")
_UNREAD = re.compile(
    r"\b(?:\d+:\d\d|\d+ ?[ap]\.?m|o.?clock|(?:half|quarter) (?:past|to)|in (?:an?|half an|\d+) (?:hour|min)\w*"
    r"|same time)\b"
)
_VAGUE = re.compile(
    rf"\b(?:(?<!good )(?<!last ){PART}s?|1st thing|last thing|(?:lunch|tea|dinner) ?time|any ?time|p\.?m"
    r"|(?:after|before) (?:lunch|work|school|dinner)|(?:earlier|later|sooner)(?! this| in the (?:week|month)))\b"
)


def times_in(figures: str, *, asked: bool = False, current: time | None = None) -> list[Reading[time]]:
    """Every time in text that has been through `in_figures`, in the order said.

    A bare number counts only if a time was `asked` for, or the `current` one is being corrected.
    Leave the days in the text: "tonight" says which 8 is meant.
    """
    found: list[Reading[time]] = []
    unread = figures
    if current:
        found += _from_current(figures, current)
    for shift in _SHIFT.finditer(figures):
        unread = blank(unread, *shift.span())
    for pattern in [*_PLAIN, *_LED]:
        for match in pattern.finditer(unread):
            unread = blank(unread, *_span(match))
            found += _read(match, figures, current)
    for one in list(found):
        for match in _linked(one, unread):
            unread = blank(unread, *_span(match))
            found += _read(match, figures, current)
    if (asked or current) and all(_NOT_THIS.search(words_before(figures, one.start)) for one in found):
        for match in _bare_answers(unread, asked):
            found += _read(match, figures, current)
    if not found and (hour := _FOR_AN_HOUR.search(unread)):
        found += _read(hour, figures, current)
    if current and not found:
        found += other_half(figures, current)
    return _in_step(sorted(found, key=lambda one: one.start), figures)


def unread_time_words(figures: str, found: Iterable[Found[Any]]) -> bool:
    """Whether something was said of the time that is not among `found`: "25:00", "a bit later", "after lunch"."""
    found = list(found)
    timed = any(isinstance(one.value, time) for one in found)
    for one in found:
        figures = blank(figures, one.start, one.end)
    patterns = [_UNREAD, _SHIFT] if timed else [_UNREAD, _SHIFT, _VAGUE]
    return any(pattern.search(figures) for pattern in patterns)


def _span(match: re.Match[str]) -> tuple[int, int]:
    return match.span("said" if "said" in match.groupdict() else 0)


def _bare_answers(unread: str, asked: bool) -> list[re.Match[str]]:
    matches = []
    for match in _ANSWER.finditer(unread):
        before = words_before(unread, match.start("said"))
        counts = _PARTY.search(before) or _ANOTHER_COUNT.search(before)
        if not counts and not (match["said"] == "1" and _ONE_AS_PRONOUN.search(before)):
            matches.append(match)
    # "For four" is the party, unless a time was asked for and nothing else can be it.
    return [match for match in matches if not match["for"]] or (matches if asked else [])


def _linked(one: Reading[time], unread: str) -> Iterator[re.Match[str]]:
    """The bare hour in "6 or 7 pm" and in "between 2 and 4"."""
    before = _LINKED_BEFORE.search(unread, max(0, one.start - 20), one.start)
    for match in (before, _LINKED_AFTER.match(unread, one.end)):
        if match and (" and " not in match[0] or "between" in words_before(unread, match.end())[-30:]):
            yield match


def _read(match: re.Match[str], figures: str, current: time | None) -> list[Reading[time]]:
    """The time, or nothing if there is no such time."""
    parts, (start, end) = match.groupdict(), _span(match)
    offset, minute = _offset_minutes(parts), int(parts.get("minute") or 0)
    if named := parts.get("named"):
        hour, doubt = 0 if named == "midnight" else 12, False
    else:
        try:
            hour, doubt = choose_half(parts["hour"], offset + minute, parts.get("half"), figures, start, end, current)
        except ValueError:
            return []
    if minute > 59 or abs(offset) > 59:
        return []
    # "Ten to eleven" may be a stretch of an hour, and "a table for seven in the evening" a party.
    doubt |= parts.get("few") in ("5 to", "10 to") and (hour - 1) % 12 + 1 > -offset
    before, is_bare = words_before(figures, start), figures[start:end].isdigit()
    doubt |= parts.get("unsure") is not None or bool(parts.get("for") and (is_bare or _PARTY.search(before)))
    doubt |= before.endswith(("after ", "before ", "than ")) or (is_bare and before.endswith("by "))
    return [Reading(time(*divmod((hour * 60 + minute + offset) % _DAY_MINUTES, 60)), start, end, doubt)]


def _offset_minutes(parts: dict[str, Any]) -> int:
    size, way = parts["few"].split() if parts.get("few") else (parts.get("shift") or "0", parts.get("way"))
    minutes = int({"half": "30", "1/2": "30", "quarter": "15"}.get(size, size))
    return minutes if way in (None, "past", "after") else -minutes


def _in_step(found: list[Reading[time]], figures: str) -> list[Reading[time]]:
    """In "8 or 9 pm" and "7 pm to 9", the one in doubt takes its half of the day from the other."""
    for place in range(len(found) - 1):
        first, second = found[place : place + 2]
        if not re.fullmatch(_LINK, figures[first.end : second.start][:12]):
            continue
        gap = (_minutes(second.value) - _minutes(first.value)) % (_DAY_MINUTES // 2)
        open_ends = [not re.search(r"[a-z]", figures[one.start : one.end]) for one in (first, second)]
        with suppress(ValueError):
            if open_ends == [True, False] and first.doubt:
                found[place] = Reading(_at(_minutes(second.value) - gap), first.start, first.end)
            elif open_ends[1] and second.doubt and gap <= 6 * 60:
                found[place + 1] = Reading(_at(_minutes(first.value) + gap), second.start, second.end, first.doubt)
    return found


def _from_current(figures: str, current: time) -> Iterator[Reading[time]]:
    for shift in _SHIFT.finditer(figures):
        sign, doubt = direction_of(shift)
        with suppress(ValueError):
            yield Reading(_at(_minutes(current) + sign * _amount_minutes(shift["amount"])), *shift.span(), doubt)
    if same := _SAME.search(figures):
        yield Reading(current, *same.span())
    if (past := _SAME_HOUR.search(figures)) and not figures.startswith((" noon", " mid"), past.end()):
        yield Reading(current.replace(minute=30 if "half" in past[0] else 15), *past.span())


def _amount_minutes(amount: str) -> int:
    first = amount.split()[0]
    count = float(first) if first[0].isdigit() else 2 if "couple" in amount else 1
    if "min" in amount:
        return int(count)
    if "and a half" in amount:
        return int(count * 60 + 30)
    return 30 if "half" in amount else 15 if "quarter" in amount else int(count * 60)


def _minutes(clock: time) -> int:
    return clock.hour * 60 + clock.minute


def _at(minutes: int) -> time:
    """Raises `ValueError` past midnight, where the day would have to change too."""
    return time(*divmod(minutes, 60))
