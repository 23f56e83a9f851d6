"""Dates of birth, as people type them and as a phone's recogniser writes them."""

import re
from datetime import date

from memory.text.date_words import MONTH, month_number
from memory.text.figures import in_figures
from memory.text.locales import writes_month_first

_FIRST_YEAR = 1900
_OLDEST_LIKELY_YEARS = 105
_REPAIRS = [
    (re.compile(pattern), repaired)
    for pattern, repaired in (
        (r"\b(?:double (?:oh?|0)|hundred)\b", "00"),
        (r"\b(?:oh?|0|nought) ?(?=[1-9](?:\b|st|nd|rd|th))", "0"),
        (r"\b(19|20)00 (?:and )?(\d\d?)\b(?! ?(?:of )?[a-z\d/.-])", lambda said: f"{said[1]}{int(said[2]):02}"),
        # "Two thousand sixteen", with each word written as it came.
        (r"(?<!\d)200([12]\d)\b(?! ?\d)", r"20\1"),
        (r"(?<=\d )(?:to|too)(?= (?:19|20)\d\d\b)", "2"),
        (r"(?<=\d )(?:for|fore)(?= (?:19|20)\d\d\b)", "4"),
        (r"(?<=\d )won(?= (?:19|20)\d\d\b)", "1"),
        (r"(?<=\d )ate(?= (?:19|20)\d\d\b)", "8"),
    )
]
_HALF_HEARD_DAY = re.compile(rf"\b[23]0 (?:for|fore|to|too|won|ate|sex|tree|free) (?:of )?{MONTH}\b")
_PIECE = re.compile(
    rf"(?P<digits>[0-9]+)(?P<ordinal> ?(?:st|nd|rd|th)\b)?|(?<![a-z]){MONTH}(?![a-z])(?! (?:i|we|be|have|not)\b)"
)
_MOST_WORDS = 40
_LEADS_IN = re.compile(
    r"(?i)(?:[\s,.;:-]|\b(?:and|i|was|born|on|the|my|date|of|birth|birthday|birthdate|d\.?o\.?b|is|it['’]?s|that['’]?s)\b)+$"
)
_CORRECTION = re.compile(r"\b(?:sorry|i meant?|no|actually)\b")


def birth_date_in(text: str, today: date, country: str) -> date | None:
    """The one date of birth in the text. None if any part is missing, or if it can be read in two ways.

    Every number in the text has to be part of the date: one left over is most often a word of it that was misheard.
    """
    figures = in_figures(text)
    for pattern, repaired in _REPAIRS:
        figures = pattern.sub(repaired, figures)
    if _HALF_HEARD_DAY.search(figures):
        return None
    month_first = writes_month_first(country)
    for said in (figures, _CORRECTION.split(figures)[-1]):
        readings = {_existing(*reading, today) for reading in _readings(list(_PIECE.finditer(said)), month_first)}
        if len(possible := readings - {None}) == 1:
            return possible.pop()
    return None


def around_birth_date(text: str, born: date, today: date, country: str) -> tuple[str, str]:
    """The words before the date, and those after it, without such words as "and I was born on"."""
    words = text.split()[:_MOST_WORDS]

    def holds(start: int, end: int) -> bool:
        return birth_date_in(" ".join(words[start:end]), today, country) == born

    start = next((at for at in reversed(range(len(words))) if holds(at, len(words))), 0)
    end = next((at for at in range(start + 1, len(words)) if holds(start, at)), len(words))
    return _LEADS_IN.sub("", " ".join(words[:start])), re.sub(r"(?i)^and ", "", " ".join(words[end:]))


def _readings(pieces: list[re.Match[str]], month_first: bool) -> list[tuple[str, str, str]]:
    """Each way to take the pieces as a day, a month and a year."""
    numbers = [piece["digits"] for piece in pieces if piece["digits"]]
    months = [piece["month"] for piece in pieces if piece["month"]]
    if len(months) > 1 or not numbers or sum(map(len, numbers)) > 9:
        return []
    ordinals = [place for place, piece in enumerate(piece for piece in pieces if piece["digits"]) if piece["ordinal"]]
    if months:
        return _with_month_named(numbers, str(month_number(months[0]))) if ordinals in ([], [0], [1]) else []
    if len(numbers) == 3 and len(numbers[0]) == 4 and max(map(len, numbers[1:])) <= 2 and int(numbers[1]) <= 12:
        return [(numbers[2], numbers[1], numbers[0])]
    if len(numbers) >= 3 and max(map(len, numbers[:2])) <= 2 and len("".join(numbers[2:])) in (2, 4):
        first, second, year = numbers[0], numbers[1], "".join(numbers[2:])
        # "The 3rd of the 4th" has the day first in any country, and "12/25" has it second.
        if (int(second) > 12 and len(numbers) == 3 and len(year) == 4) or (
            month_first and 0 not in ordinals and int(first) <= 12
        ):
            return [(second, first, year)]
        if len(numbers) <= 4:
            return [(first, second, year)]
    if ordinals:
        return []
    return [(two, one, year) if month_first else (one, two, year) for one, two, year in _run_together(numbers)]


def _with_month_named(numbers: list[str], month: str) -> list[tuple[str, str, str]]:
    if len(numbers) == 2 and len(numbers[0]) == 4 and len(numbers[1]) <= 2:
        return [(numbers[1], month, numbers[0])]
    return [(numbers[0], month, "".join(numbers[1:]))] if len(numbers[0]) <= 2 else []


def _run_together(numbers: list[str]) -> list[tuple[str, str, str]]:
    """A recogniser groups spoken digits as it would a phone number's, so the gaps between them say little."""
    digits = "".join(numbers)
    ends_in_year = re.fullmatch(r"(?:19|20)\d\d", numbers[-1])
    if len(digits) == 9 and ends_in_year and digits[4:6] == "11":
        # The 1 of "nineteen", written twice.
        digits = digits[:4] + digits[5:]
    if len(digits) == 7 and not ends_in_year and digits[2:4] == "00":
        # "Eleven oh eight" as "1100 8".
        digits = digits[:2] + digits[3:]
    if len(digits) == 8:
        return [(digits[:2], digits[2:4], digits[4:])]
    if len(digits) == 7 and ends_in_year:
        return [(digits[:1], digits[1:3], digits[3:]), (digits[:2], digits[2:3], digits[3:])]
    if len(digits) == 6 and not ends_in_year:
        return [(digits[:2], digits[2:4], digits[4:])]
    return []


def _existing(day: str, month: str, year: str, today: date) -> date | None:
    if len(year) == 2:
        this_century = today.year // 100 * 100 + int(year)
        # 19 and 20 may be a year cut short. Other years may be a baby's or a centenarian's.
        if year in ("19", "20") or 0 <= today.year - this_century <= _OLDEST_LIKELY_YEARS - 100:
            return None
        year = str(this_century - 100 * (this_century > today.year))
    try:
        born = date(int(year), int(month), int(day))
    except ValueError:
        return None
    return born if len(year) == 4 and born.year >= _FIRST_YEAR and born <= today else None
