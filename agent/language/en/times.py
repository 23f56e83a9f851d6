"""Times of day."""

import re
from datetime import time

from memory.text.figures import Found, blank

_HALF_OF_DAY = r"(?: ?(?P<half>[ap])\.? ?m\b\.?)"
_HOUR = r"(?P<hour>\d\d?)"
_NOT_A_COUNT = r"(?![\d/]|[.,:]\d|st|nd|rd|th| (?:people|persons|of|days?|weeks?|percent|pounds|dollars)\b)"
_CLOCK = rf"{_HOUR}(?:(?:[:. -]| oh? ?)?(?P<minute>[0-5]\d|(?<=[oh] )\d))?"
_PATTERNS = [
    re.compile(rf"(?<![\d£$€.:/])(?:{pattern})")
    for pattern in (
        rf"\b(?P<shift>half|(?:a )?quarter|[12]?[05])(?: minutes)? (?P<way>past|after|to) {_HOUR}\b{_HALF_OF_DAY}?",
        rf"\b(?P<shift>half) {_HOUR}\b{_HALF_OF_DAY}?",
        rf"\b{_CLOCK}(?: o'? ?clock)?{_HALF_OF_DAY}",
        rf"{_HOUR}:(?P<minute>[0-5]\d)(?::\d\d)?\b",
        rf"\b{_CLOCK}(?: ?o'? ?clock| ?ish\b|(?= (?:in the|this|at) (?:morning|afternoon|evening|night)| tonight))",
        rf"\b(?:at|around|by|from|until|till) {_CLOCK}\b{_NOT_A_COUNT}",
    )
]
_BARE = re.compile(rf"(?<![\d£$€.:/])\b{_CLOCK}\b{_NOT_A_COUNT}")
_NAMED = re.compile(r"\b(?:12 )?(?:noon|midday|(midnight))\b")
_LAST_AFTERNOON_HOUR = 7


def times_in(figures: str, *, asked: bool = False) -> list[Found[time]]:
    """Every time in text that has been through `in_figures`. A bare number counts only if a time was `asked` for.

    With nothing to say which half of the day is meant, 8 to 11 are in the morning and 12 to 7 after noon.
    """
    found = []
    for match in _NAMED.finditer(figures):
        found.append(Found(time(0 if match[1] else 12), *match.span()))
        figures = blank(figures, *match.span())
    for pattern in [*_PATTERNS, _BARE] if asked else _PATTERNS:
        for match in pattern.finditer(figures):
            figures = blank(figures, *match.span())
            if (value := _read(match.groupdict(), figures)) is not None:
                found.append(Found(value, *match.span()))
    return sorted(found, key=lambda moment: moment.start)


def _read(parts: dict[str, str | None], sentence: str) -> time | None:
    written = parts["hour"] or ""
    hour = int(written)
    if hour > 23:
        return None
    if 1 <= hour <= 12 and (parts.get("half") or not written.startswith("0")):
        hour = hour % 12 + (12 if _after_noon(hour, parts.get("half"), sentence) else 0)
    minutes = hour * 60 + int(parts.get("minute") or 0)
    if shift := parts.get("shift"):
        size = 30 if shift == "half" else 15 if shift.endswith("quarter") else int(shift)
        minutes += -size if parts.get("way") == "to" else size
    return time(*divmod(minutes % (24 * 60), 60))


def _after_noon(hour: int, half: str | None, sentence: str) -> bool:
    if half:
        return half == "p"
    if re.search(r"(?<!good )\b(?:afternoon|evening|tonight|night)\b", sentence):
        return True
    return not re.search(r"(?<!good )\bmorning\b", sentence) and (hour == 12 or hour <= _LAST_AFTERNOON_HOUR)
