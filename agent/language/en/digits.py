"""Codes and other numbers that are given digit by digit."""

import re
from itertools import groupby

from memory.text.figures import in_figures

REPEATS = {"double": 2, "triple": 3, "treble": 3}
_ZEROS = {"oh": "0", "o": "0", "nought": "0", "naught": "0", "nil": "0"}
SOUND_ALIKES = {
    "won": "1", "to": "2", "too": "2", "tree": "3", "free": "3", "for": "4", "fore": "4", "sex": "6", "ate": "8",
}  # fmt: skip
_HESITATIONS = {"um", "uh", "er", "erm", "ah", "and", "then", "dash", "hyphen"}
_ONE_AS_A_WORD = re.compile(
    r"\b(?:the|that|this|which|new|another|no|other|last) 1\b(?![\s,.-]*\d)|\b1 (?:moment|minute|sec|2nd|more)\b"
)
_TOKEN = re.compile(r"\d+(?:st|nd|rd|th)\b|[0-9]+|[a-z']+")


def digits_in(text: str) -> str:
    """Every digit, in order: "four eight two, one double 7" is "482177"."""
    return "".join(digit_runs(text))


def digit_runs(text: str) -> list[str]:
    """The digits, split wherever other words come between them."""
    tokens = [
        token for token in _TOKEN.findall(_ONE_AS_A_WORD.sub(" x ", in_figures(text))) if token not in _HESITATIONS
    ]
    groups = [(numeric, list(group)) for numeric, group in groupby(tokens, _may_be_digit)]
    runs = [_read(group, alone=len(groups) == 1) for numeric, group in groups if numeric]
    return [run for run in runs if run]


def _may_be_digit(token: str) -> bool:
    return token.isdigit() or token in REPEATS or token in _ZEROS or token in SOUND_ALIKES


def _read(tokens: list[str], *, alone: bool) -> str:
    """At the edge of a run, "for" and "to" are ordinary words, unless nothing but single digits was said."""
    if not (alone and all(len(token) == 1 for token in tokens if token.isdigit())):
        while tokens and tokens[0] in SOUND_ALIKES:
            tokens = tokens[1:]
        while tokens and tokens[-1] in SOUND_ALIKES and not REPEATS.keys() & tokens[-2:-1]:
            tokens = tokens[:-1]
    if not any(token.isdigit() for token in tokens) and not (alone and len(tokens) > 1):
        return "0" if alone and tokens and tokens[0] in _ZEROS else ""
    digits, repeat = "", 1
    for token in tokens:
        if token in REPEATS:
            repeat = REPEATS[token]
        else:
            group = _ZEROS.get(token) or SOUND_ALIKES.get(token) or token
            digits, repeat = digits + group[0] * repeat + group[1:], 1
    return digits
