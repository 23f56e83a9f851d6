"""The parts of a sentence that fit some offers and not others: a place in the list, a day, a time, a word."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Literal

from rapidfuzz.distance import OSA

from agent.language.en.cues import Cue, Span, cues_of
from agent.language.en.parts_of_day import hours_in, minutes_of
from agent.language.en.pointing import extreme_in, places_in, wants_none
from agent.language.en.times import times_in
from agent.language.en.when import WEEK
from agent.language.en.when_phrases import when_in
from agent.language.en.words import FUNCTION_WORDS, stem
from memory.text.dates import Calendar, dates_in
from memory.text.figures import Found, blank, in_figures

_HALF_A_DAY = 12 * 60
_SHORTEST_MISSPELT = 6
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_NO_HINT = FUNCTION_WORDS | {"1", "no", "not", "yes", "ok", "don", "won", "out", "up", "off", "all"}


@dataclass(frozen=True)
class Offer:
    value: Any
    gist: str
    """Its label, less any day and time."""
    words: frozenset[str]
    day: date | None = None
    minutes: range | None = None
    price: Decimal | None = None


@dataclass(frozen=True)
class Hint:
    kind: Literal["place", "day", "time", "word"]
    span: Span
    fits: frozenset[int]
    """The places of the offers that it could mean."""
    doubt: bool = False
    cue: Cue = Cue.PLAIN


def offer_of(value: Any, label: str, calendar: Calendar) -> Offer:
    figures = in_figures(label[:200])
    day, clock = _moment(value)
    days = dates_in(figures, calendar) or dates_in(figures, replace(calendar, past=True))
    hours = hours_in(figures)
    price = re.search(r"[£$€](\d[\d,]{0,12}(?:\.\d\d)?)", figures)
    moments: list[Found[Any]] = [*days, *hours]
    for one in moments:
        figures = blank(figures, one.start, one.end)
    gist = " ".join(word for word in _WORD.findall(figures) if word not in FUNCTION_WORDS)
    if isinstance(value, str) and not (day or clock):
        figures += " " + " ".join(word for word in _WORD.findall(in_figures(value[:60])) if len(word) > 2)
    return Offer(
        value,
        gist,
        frozenset(stem(word) for word in _WORD.findall(figures) if word not in _NO_HINT),
        day or (days[0].value if days else None),
        minutes_of(clock, clock) if clock else min((one.value.minutes for one in hours), key=len, default=None),
        Decimal(price[1].replace(",", "")) if price else None,
    )


def hints_in(figures: str, offers: list[Offer], calendar: Calendar, *, asked: bool, counts: bool) -> list[Hint]:
    """In order. If the offers are themselves `counts`, "2" is no place in the list."""
    hints: list[Hint] = []
    finders: list[Callable[[str], Iterable[Hint]]] = [
        lambda words: _references(words, offers),
        lambda words: _places(words, offers, asked=asked, counts=counts),
        lambda words: _days(words, offers, calendar),
        lambda words: _times(words, offers, asked=asked),
        lambda words: _words(words, offers),
        lambda words: _extremes(words, offers, hints),
    ]
    for find in finders:
        for hint in list(find(figures)):
            hints.append(hint)
            figures = blank(figures, *hint.span)
    hints.sort(key=lambda hint: hint.span)
    cues = cues_of(figures, [hint.span for hint in hints])
    for index in range(1, len(hints)):
        # "Not the Tuesday morning" is one thing that is refused.
        if figures[hints[index - 1].span[1] : hints[index].span[0]] in (" ", " at ", " on ", " in the "):
            cues[index] = cues[index - 1] if cues[index] is not Cue.REFUSED else Cue.REFUSED
    return [replace(hint, cue=cue) for hint, cue in zip(hints, cues, strict=True)]


def _moment(value: Any) -> tuple[date | None, time | None]:
    with suppress(TypeError, ValueError):
        if re.match(r"\d\d:\d\d", value):
            return None, time.fromisoformat(value)
        if re.match(r"\d{4}-\d\d-\d\d", value):
            moment = datetime.fromisoformat(value)
            return moment.date(), moment.time() if ":" in value else None
    return None, None


def _references(figures: str, offers: list[Offer]) -> Iterator[Hint]:
    """A value such as "V-1042", typed or said with or without its punctuation."""
    for index, offer in enumerate(offers):
        characters = re.findall(r"[^\W_]", str(offer.value).lower())
        is_one = any(map(str.isdigit, characters)) and any(map(str.isalpha, characters)) and len(characters) < 30
        if is_one and (said := re.search(rf"\b{'[ -]?'.join(characters)}\b", figures)):
            yield Hint("place", said.span(), frozenset({index}))


def _places(figures: str, offers: list[Offer], *, asked: bool, counts: bool) -> Iterator[Hint]:
    for place in places_in(figures, len(offers)):
        number, span = place.index + 1, (place.start, place.end)
        listed = frozenset({place.index} & set(range(len(offers))))
        if place.may_be_a_number:
            hour = any(one.minutes and one.minutes[0] % _HALF_A_DAY // 60 == number for one in offers)
            if asked and listed and not (counts or hour or any(str(number) in one.words for one in offers)):
                yield Hint("place", span, listed, doubt=any(one.minutes or one.day for one in offers))
        elif place.may_be_a_day:
            days = frozenset(index for index, one in enumerate(offers) if one.day and one.day.day == number)
            if asked and listed:
                yield Hint("place", span, listed | days)
        elif listed or len(offers) > 1:
            # Before a list has been read out, "the first one" and "the last one" can only be guesses.
            yield Hint("place", span, listed, doubt=not asked)


def _days(figures: str, offers: list[Offer], calendar: Calendar) -> Iterator[Hint]:
    if not any(offer.day for offer in offers):
        return
    found = dates_in(figures, calendar)
    for one in found:
        said = figures[one.start : one.end]
        weekday = re.fullmatch(r"(?:on |the |this |next )*(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", said)
        day_only = re.fullmatch(r"(?:on |the )*\d\d?[a-z]{2}", said)
        exact = frozenset(
            index
            for index, offer in enumerate(offers)
            if offer.day and (offer.day.month, offer.day.day) == (one.value.month, one.value.day)
        )
        alike = frozenset(
            index
            for index, offer in enumerate(offers)
            if offer.day
            and (
                (weekday and WEEK[offer.day.weekday()] == WEEK[one.value.weekday()])
                or (day_only and offer.day.day == one.value.day)
            )
        )
        if re.search("this|next", said) and weekday:
            yield Hint("day", (one.start, one.end), exact or alike, doubt=not exact)
        else:
            yield Hint("day", (one.start, one.end), alike or exact)
    period = None if found else re.search(r"\b(?:(?:this|next) (?:week|month)|(?:the |this |next )?weekend)\b", figures)
    if period and (when := when_in(period[0], calendar)):
        within = frozenset(index for index, offer in enumerate(offers) if offer.day and offer.day in when.value)
        yield Hint("day", period.span(), within)


def _times(figures: str, offers: list[Offer], *, asked: bool) -> Iterator[Hint]:
    if not any(offer.minutes for offer in offers):
        return
    stretches = [one for one in hours_in(figures) if len(one.value.minutes) > 1]
    for stretch in stretches:
        figures = blank(figures, stretch.start, stretch.end)
        within = stretch.value.minutes
        fits = frozenset(
            index
            for index, offer in enumerate(offers)
            if offer.minutes and offer.minutes[len(offer.minutes) // 2] in within
        )
        yield Hint("time", (stretch.start, stretch.end), fits)
    # People say "the ten thirty" of a time that has been offered.
    named = (
        re.sub(r"\bthe(?! 1 (?!o'?clock|\d))(?! 1\W*$)(?= \d\d?(?:[ :.]\d\d)?\b)", " at", figures) if asked else figures
    )
    for one in times_in(re.sub(r"(?<=\d) 1\b(?![:.]\d)", "  ", named), asked=asked):
        minute = minutes_of(one.value, one.value)[0]
        either_half = not re.search(r"[ap]\.?m|morning|noon|evening|night", figures[one.start : one.end])
        minutes = {minute, (minute + _HALF_A_DAY) % (2 * _HALF_A_DAY)} if either_half else {minute}
        starts = frozenset(index for index, offer in enumerate(offers) if offer.minutes and offer.minutes[0] in minutes)
        holds = frozenset(index for index, offer in enumerate(offers) if minutes.intersection(offer.minutes or ()))
        yield Hint("time", (one.start, one.end), starts or holds)


def _words(figures: str, offers: list[Offer]) -> Iterator[Hint]:
    for word in _WORD.finditer(figures):
        if word[0] in _NO_HINT:
            continue
        said = stem(word[0])
        fits = frozenset(index for index, offer in enumerate(offers) if said in offer.words)
        near = frozenset(
            index
            for index, offer in enumerate(offers)
            if not fits and said.isalpha() and len(word[0]) >= _SHORTEST_MISSPELT
            if any(OSA.distance(said, one) == 1 for one in offer.words)
        )
        if fits or near:
            yield Hint("word", word.span(), fits or near, doubt=not fits)


def _extremes(figures: str, offers: list[Offer], others: list[Hint]) -> Iterator[Hint]:
    """ "The later one", of them all or of those that the other hints fit."""
    if wants_none(figures) or any(hint.kind in ("place", "time") for hint in others):
        return
    said = extreme_in(figures)
    among = [index for index in range(len(offers)) if all(index in hint.fits for hint in others)]
    keys: dict[int, Any] = {}
    for index in among:
        offer = offers[index]
        if said and said.lastgroup == "cheap":
            keys[index] = offer.price
        elif offer.day or offer.minutes:
            keys[index] = (offer.day or date.min, offer.minutes[0] if offer.minutes else 0)
    if said and among and all(keys.get(index) is not None for index in among):
        best = (max if said.lastgroup == "late" else min)(keys.values())
        of_several = len(among) > 2 and said[0].endswith("er")
        yield Hint("place", said.span(), frozenset(index for index in among if keys[index] == best), of_several)
