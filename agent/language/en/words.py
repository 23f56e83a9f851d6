"""Words, reduced so that their forms match."""

import re

from memory.text.figures import plain

_FUNCTION_WORDS = (
    "a about also am an and any are as at be been but by can could d did do does for from get got had has have he her "
    "here him his how i if in into is it its just like ll m may me might much my need of on or our please re s she "
    "should so some t tell than that the their them then there these they this those to uh um us ve want was we were "
    "what when where which who why will with would you your"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<![su])s|e|y)$")


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", plain(text))


def stem(word: str) -> str:
    return _ENDING.sub("", word)


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words_in(text) if word not in FUNCTION_WORDS]
