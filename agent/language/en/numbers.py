"""Amounts and counts."""

import re
from decimal import Decimal

from memory.text.figures import Found

_NUMBER = re.compile(
    r"(?<![\w.:/])(?P<minus>minus |-)?(?P<figure>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,15}(?:\.\d+)?)"
    r"(?!\d|st\b|nd\b|rd\b|th\b|[:/]\d)"
    r"(?:(?P<half> and a half)|(?P<thousands>k\b| grand\b)|(?P<dozens> dozen)"
    r"| (?:pounds?|dollars?|euros?)(?: and)? (?P<cents>\d\d)\b)?"
    r"|\b(?P<word>half a dozen|a dozen|a couple|a pair|a single|none|just me|only me)\b"
)
_WORDS = {
    "half a dozen": 6, "a dozen": 12, "a couple": 2, "a pair": 2, "a single": 1, "none": 0, "just me": 1, "only me": 1,
}  # fmt: skip
_ONE_AS_A_WORD = re.compile(r"\b(?:the|that|this|which|no|an?|another)(?: \w+)? 1(?=$|[,.!?]| please)|\b1 moment")


def numbers_in(figures: str) -> list[Found[Decimal]]:
    """Every number in text that has been through `in_figures`."""
    pronouns = [match.span() for match in _ONE_AS_A_WORD.finditer(figures)]
    return [
        Found(_value(match), *match.span())
        for match in _NUMBER.finditer(figures)
        if not any(start <= match.start() < end for start, end in pronouns)
    ]


def _value(match: re.Match[str]) -> Decimal:
    if match["word"]:
        return Decimal(_WORDS[match["word"]])
    value = Decimal(match["figure"].replace(",", ""))
    if match["half"]:
        value += Decimal("0.5")
    if match["cents"]:
        value += Decimal(match["cents"]) / 100
    value *= 1000 if match["thousands"] else 12 if match["dozens"] else 1
    return -value if match["minus"] else value
