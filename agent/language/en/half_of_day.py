"""Whether an hour is before noon or after it."""

import re
from datetime import time

from memory.text.date_words import ANY_WEEKDAY, TOMORROW, Reading, words_before

PART = r"(?:morning|afternoon|evening|night)"

_HOURS = {
    "morning": range(12),
    "breakfast": range(5, 12),
    "brunch": range(9, 15),
    "lunch": range(11, 16),
    "afternoon": range(12, 20),
    "evening": range(15, 24),
    "dinner": range(16, 24),
    "supper": range(16, 24),
    "night": [*range(17, 24), *range(5)],
}
_CUE = rf"(?<!good )(?<!last )\b(?:to)?({'|'.join(_HOURS)})(?:s| ?time)?\b"
_ANY_CUE = re.compile(rf"(?P<negated>(?:\bnot|n't|\bwork(?:ing)?|\bbusy) (?:[a-z]+ ){{0,3}})?{_CUE}")
_CUE_WITHIN = re.compile(_CUE)
_CUE_AFTER = re.compile(rf" (?:this |(?:on )?(?:{ANY_WEEKDAY}|{TOMORROW}) |·+ ?)?{_CUE}")
_CUE_BEFORE = re.compile(rf"{_CUE}(?: at| around| about| by| after| before| from| between)? $")
_OTHER_HALF = re.compile(
    r"(?<!not )(?<!not the )(?<!not in the )(?<!good )"
    r"\b(?:(?P<pm>p\.?m|evening|night)|a\.m|(?:(?<=meant )|(?<=no, )|^)am(?! i\b)|morning)\b"
)
_EITHER_HALF = range(7, 11)
"""Hours at which as many things are booked in the morning as in the evening."""


def choose_half(
    written: str, minutes: int, half: str | None, figures: str, start: int, end: int, current: time | None
) -> tuple[int, bool]:
    """The hour of 24, and whether it is in doubt. `minutes` is negative in "quarter to". `half` is "a" or "p".

    With nothing to go by, 8 to 11 are in the morning and 12 to 7 after noon.
    Raises `ValueError` if there is no such hour, or the words around it contradict it.
    """
    hour = int(written)
    cue = _CUE_WITHIN.search(figures, start, end) or _CUE_AFTER.match(figures, end)
    if hour > 23 or (hour > 12 and half == "a"):
        raise ValueError("there is no such hour")
    if hour > 12 or hour == 0:
        return hour, False
    if half:
        # "Quarter to twelve am" is said for late morning.
        if hour == 12 and minutes < 0 and half == "a":
            return 12, True
        hour = hour % 12 + 12 * (half == "p")
        if cue and cue.end() <= end and not _fits(hour, minutes, cue[1]) and hour % 12:
            raise ValueError("the hour is not in that part of the day")
        return hour, bool(cue and cue[1] == "night" and hour == 12)
    halves = (hour % 12, hour % 12 + 12)
    cue = cue or _CUE_BEFORE.search(words_before(figures, start))
    if cue and (fitting := [one for one in halves if _fits(one, minutes, cue[1])]):
        return fitting[0], cue[1] == "morning" and fitting[0] == 0
    if written.startswith("0"):
        return hour, hour < 6
    usual = halves[hour <= 7 or hour == 12]
    if hour in (6, *_EITHER_HALF, 11) and (cued := _cued_nearby(halves, minutes, figures, start, end)) is not None:
        return cued, hour not in _EITHER_HALF and cued != usual
    if current:
        return _beside(current, halves, minutes, usual)
    return usual, hour in _EITHER_HALF or bool(cue)


def other_half(figures: str, current: time) -> list[Reading[time]]:
    """To a read-back of 8 am: "no, in the evening"."""
    said = _OTHER_HALF.search(figures)
    if not said or bool(said["pm"]) == (current.hour >= 12) or current.hour % 12 < 6:
        return []
    return [Reading(current.replace(hour=(current.hour + 12) % 24), *said.span(), len(said[0]) > 3)]


def _fits(hour: int, minutes: int, cue: str) -> bool:
    return (hour + minutes // 60) % 24 in _HOURS[cue]


def _cued_nearby(halves: tuple[int, int], minutes: int, figures: str, start: int, end: int) -> int | None:
    cues = [cue[2] for cue in _ANY_CUE.finditer(figures, max(0, start - 120), end + 120) if not cue["negated"]]
    fitting = {hour for hour in halves for cue in cues if _fits(hour, minutes, cue)}
    return fitting.pop() if len(fitting) == 1 else None


def _beside(current: time, halves: tuple[int, int], minutes: int, usual: int) -> tuple[int, bool]:
    """A correction is most often a small one, though nobody moves 9 am to "5" and means dawn."""
    hours_away = {hour: abs(hour + minutes / 60 - current.hour - current.minute / 60) for hour in halves}
    nearer = min(halves, key=hours_away.__getitem__)
    if halves[0] in _EITHER_HALF:
        is_far = hours_away[nearer] > 3
        return (usual if is_far and halves[0] == 10 else nearer), is_far
    return (nearer if hours_away[nearer] <= 2 else usual), nearer != usual and 1 < hours_away[nearer] <= 4
