"""The one spelling of an utterance that the readers of values search."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Generic, TypeVar

from text_to_num import alpha2digit

Value = TypeVar("Value")

_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": ", ", "‑": "-"})
_BARE_MAGNITUDE = re.compile(r"\ba (?=hundred|thousand|million)")
_DIGIT_WORD = "(?:zero|one|two|three|four|five|six|seven|eight|nine|oh|double|triple)"
_HYPHEN_AFTER_DIGIT_WORD = re.compile(rf"\b({_DIGIT_WORD})-")
_BEFORE_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_HYPHEN_BEFORE_UNIT = re.compile(r"(?<=[a-z]{3})-(?=[a-z]{2})")


@dataclass(frozen=True)
class Found(Generic[Value]):
    """A value, and where it stands in the text that was searched."""

    value: Value
    start: int
    end: int


def plain(text: str) -> str:
    """Lower case, with a keyboard's punctuation and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).lower().split())


def in_figures(text: str) -> str:
    """`plain`, with number words as figures: "the twenty-first" is "the 21st"."""
    words = plain(_BEFORE_FRACTION.sub(" ", text))
    spaced = _HYPHEN_BEFORE_UNIT.sub(" ", _HYPHEN_AFTER_DIGIT_WORD.sub(r"\1 ", words))
    return str(alpha2digit(_BARE_MAGNITUDE.sub("one ", spaced), "en", 0))


def blank(text: str, start: int, end: int) -> str:
    """Rub out words that have been used, so that no other reader takes them. Positions stay as they were."""
    return text[:start] + "·" * (end - start) + text[end:]
