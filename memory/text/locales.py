"""How a country writes things in English, from the Unicode locale data that Babel ships."""

from functools import cache

from babel import Locale, localedata

MONTHS: tuple[str, ...] = tuple(Locale("en").months["format"]["wide"][number] for number in range(1, 13))
WEEKDAYS: tuple[str, ...] = tuple(Locale("en").days["format"]["wide"][number] for number in range(7))


@cache
def english_in(country: str) -> Locale:
    """International English, where the data has no English for that country."""
    return Locale.parse(f"en_{country}" if localedata.exists(f"en_{country}") else "en_001")


@cache
def writes_month_first(country: str) -> bool:
    pattern: str = english_in(country).date_formats["long"].pattern
    return pattern.index("M") < pattern.index("d")
