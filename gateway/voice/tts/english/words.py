"""What all the rules share."""

import re
from collections.abc import Callable, Iterable

from num2words import num2words

Match = re.Match[str]
Say = str | Callable[[Match], str]
Rule = tuple[str, Say]
"""A pattern, and what is said for it. A rule puts in words any digits that a later one must not read again."""

LOOK_BACK = 40


def spell(text: str) -> str:
    # A lone "A" would be read as the article.
    return " ".join(num2words(c) if c.isdecimal() else {"A": "eigh"}.get(c, c) for c in text)


def any_of(forms: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))


def after(pattern: str, match: Match) -> bool:
    """The match comes straight after this."""
    return bool(re.search(f"(?:{pattern})$", match.string[max(0, match.start() - LOOK_BACK) : match.start()]))


def before(pattern: str, match: Match) -> bool:
    """The match comes straight before this."""
    return bool(re.match(pattern, match.string[match.end() :]))
