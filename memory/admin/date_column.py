"""Reading a column of past dates, as a spreadsheet or a CRM writes them."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

from memory.errors import InvalidInput
from memory.text.date_words import MONTH, month_number
from memory.text.locales import writes_month_first

_TIME_OF_DAY = re.compile(r"[ T]+\d\d?:\d\d.*$")
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)[-/. ]?(\d\d)[-/. ]?(\d\d)|(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)")
_MONTH_NAMED = re.compile(rf"(?<![a-z]){MONTH}(?![a-z])")


def date_reader(column: Sequence[str], country: str) -> Callable[[str], date]:
    """Whether 03/04 is in March is settled by the column's other dates, or else by the country."""
    pairs = [(int(found[1]), int(found[2])) for text in column if (found := _YEAR_LAST.fullmatch(_plain(text)))]
    day_first, month_first = (any(12 < pair[at] <= 31 for pair in pairs) for at in (0, 1))
    order = None if day_first and month_first else month_first or (not day_first and writes_month_first(country))

    def read(text: str) -> date:
        try:
            year, month, day = _parts(_plain(text), order)
            today = datetime.now(UTC).date()
            if year < 100:
                year += 2000 if (2000 + year, month, day) <= (today.year, today.month, today.day) else 1900
            return date(year, month, day)
        except InvalidInput:
            raise
        except ValueError:
            raise InvalidInput(f"{text!r} is not a date. Write it as in 1985-12-25.") from None

    return read


def _plain(text: str) -> str:
    return _TIME_OF_DAY.sub("", text.strip().removeprefix("'")).lower()


def _parts(text: str, month_first: bool | None) -> tuple[int, int, int]:
    """The year, month and day. Raises ValueError."""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, filter(None, found.groups()))
    elif found := _YEAR_LAST.fullmatch(text):
        one, other, year = map(int, found.groups())
        if month_first is None and one != other and max(one, other) <= 12:
            raise InvalidInput(f"{text!r} can be read in two ways, and the column has both. Write it as in 1985-12-25.")
        month, day = (one, other) if other > 12 or (month_first and one <= 12) else (other, one)
    elif found := _MONTH_NAMED.search(text):
        first, last = re.findall(r"\d+", text)
        day, year = map(int, (last, first) if len(first) == 4 else (first, last))
        month = month_number(found["month"])
    else:
        raise ValueError
    return year, month, day
