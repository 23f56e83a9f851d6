"""The rules of spoken English, in the order in which they are tried."""

import functools
import re

from gateway.voice.tts.english import amounts, codes, dates, short_forms, symbols
from gateway.voice.tts.english.words import Rule, Say
from memory.text.locales import writes_month_first


def said_in_english(text: str, country: str) -> str:
    has_digits = any(map(str.isnumeric, text))
    for pattern, say in _compiled(country, has_digits):
        text = pattern.sub(say, text)
    return text


@functools.cache
def _compiled(country: str, has_digits: bool) -> list[tuple[re.Pattern[str], Say]]:
    """This runs on the event loop for every place where a reply might be cut, so plain words skip most of it."""
    month_first = writes_month_first(country)

    def for_digits(*rules: Rule) -> tuple[Rule, ...]:
        return rules if has_digits else ()

    rules = [
        *codes.ADDRESSES,
        *dates.NAMES,
        *short_forms.RULES,
        *for_digits(*codes.LABELLED, *dates.days(month_first), *amounts.SIGNS_AND_RANGES, *amounts.MONEY),
        *for_digits(*dates.TIMES, *codes.POSTCODES, *amounts.MEASURES, *dates.YEARS, *codes.UNLABELLED),
        *symbols.rules(country),
    ]
    return [(re.compile(pattern), say) for pattern, say in rules]
