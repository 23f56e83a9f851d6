"""Finding the values of Literal arguments in words that may have been misheard or mistyped."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from agent.language.en.words import FUNCTION_WORDS, stem
from agent.tools.arguments import Argument, in_words
from memory.text.figures import in_figures

_TOKEN = re.compile(r"\d+|[^\W\d_]+|·+")
_ABBREVIATIONS = {"oz": "ounce", "lb": "pound", "kg": "kilo", "min": "minute", "hr": "hour"}
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"(?<=[a-z]{2}[^aeiou ])e\b|(?<=[aeiou])gh|(?<=[aeiou])[rw](?![aeiou])|\bk(?=n)|\bw(?=r)", ""),
        (r"ph|v", "f"),
        (r"c(?=[eiy])|z|t?ch|sh|j", "s"),
        (r"x", "ks"),
        (r"[cqg]", "k"),
        (r"th|d", "t"),
        (r"b", "p"),
        (r"m", "n"),
        (r"[aeiouy]+", "a"),
        (r"h", ""),
    )
]
_SHORTEST_INEXACT = 5
_ERROR_COST = 2.0
_SHORTEST_SURE = 7
_PLURAL = 0.1
_CLOSE = 0.17
_ANOTHER_FORM = 0.2
"""As "serviced" is of "service": near enough to count, but not to be sure."""
_TOLERANCE = 0.22
_TOLERANCE_WHEN_ASKED = 0.4
_COMMON_ANSWERS = frozenset(
    _TOKEN.findall(
        "none nothing never neither either other another later earlier maybe sorry thanks please repeat pardon"
    )
)
_LIST_BREAK = r"[,.;!?]| and | with "
_AROUND_AN_ANSWER = (FUNCTION_WORDS - {"be", "t", "been", "was", "am"}) | {
    "1",
    "thanks",
    "yes",
    "yeah",
    "er",
    "oh",
    "go",
}


@dataclass(frozen=True)
class Mention:
    argument: str
    value: Any
    start: int
    end: int
    strength: float
    """Letters matched, less a cost for each that was wrong, so the longest match wins unless it is a stretch."""
    loose: bool = False
    """It may be some other word that is like the choice."""


class Menu:
    """The choices of all of one tool's arguments. They are matched together because they compete for words."""

    def __init__(self, arguments: Sequence[Argument]) -> None:
        self._choices = [(argument.name, choice) for argument in arguments for choice in argument.choices]
        self._words = [_words(in_figures(in_words(choice))) for _, choice in self._choices]
        self._spellings = ["".join(words) for words in self._words]
        self._sounds = [_run_together(_sounds(words)) for words in self._words]
        self._lengths = np.array([len(spelling) for spelling in self._spellings])
        self._longest = max(map(len, self._words), default=0)

    def mentions(self, figures: str, asked: str | None = None, *, spoken: bool = False) -> list[Mention]:
        """In order. Two cover the same words only when two arguments have that same choice.

        A recogniser writes a word that it does not know as ordinary words. So if a `spoken` answer names no choice,
        anything that sounds like one will do, loosely.
        """
        found = self._candidates(figures, asked)
        if spoken and asked and not found:
            found = [one for one in self._candidates(figures, asked, misheard=True) if one.argument == asked]
        return self._best_cover(found)

    def _candidates(self, figures: str, asked: str | None, *, misheard: bool = False) -> list[Mention]:
        if not self._choices:
            return []
        tokens = list(_TOKEN.finditer(figures))
        words = _words(figures)
        spans = [
            (first, last)
            for first in range(len(words))
            for last in range(first + 1, min(first + self._longest + 2, len(words)) + 1)
            if "·" not in figures[tokens[first].start() : tokens[last - 1].end()]
        ]
        if not spans:
            return []
        phrases = [words[first:last] for first, last in spans]
        letters = cdist(["".join(phrase) for phrase in phrases], self._spellings, scorer=OSA.distance)
        sounds = _sounds(words)
        heard = [_run_together(sounds[first:last]) for first, last in spans]
        errors = (letters + cdist(heard, self._sounds, scorer=OSA.distance)) / 2
        tolerance = np.array([_TOLERANCE_WHEN_ASKED if name == asked else _TOLERANCE for name, _ in self._choices])
        found = []
        for row, column in np.argwhere((errors <= tolerance * self._lengths) | (letters <= 1)).tolist():
            error = self._error(phrases[row], column, float(errors[row, column]), tolerance[column])
            first, last = spans[row]
            start, end, length = tokens[first].start(), tokens[last - 1].end(), int(self._lengths[column])
            lone = len(words) == last - first
            if error is None or not (lone or not FUNCTION_WORDS.issuperset(phrases[row]) or _is_named(tokens[first])):
                continue
            answers = self._choices[column][0] == asked and _stands_apart(figures, start, end)
            common = figures[start:end] in _COMMON_ANSWERS
            if misheard and not common and "'" not in figures[start:end]:
                found.append(Mention(*self._choices[column], start, end, length - _ERROR_COST * error, loose=True))
                continue
            if error > _PLURAL and (
                common or (not lone and _is_ordinary_talk(figures[start:end], self._words[column]))
            ):
                continue
            if error <= _TOLERANCE * length or answers:
                close = error <= _PLURAL or (error <= _CLOSE * length and (answers or length >= _SHORTEST_SURE))
                found.append(Mention(*self._choices[column], start, end, length - _ERROR_COST * error, not close))
        return found

    def _error(self, phrase: list[str], column: int, distance: float, tolerance: float) -> float | None:
        """None if the phrase cannot be this choice. A number is never taken for one that sounds like it."""
        spelling, words = self._spellings[column], self._words[column]
        if [word for word in phrase if word.isdigit()] != [word for word in words if word.isdigit()]:
            return None
        if "".join(phrase) == spelling:
            return 0.0
        shorter, longer = sorted(("".join(phrase), spelling), key=len)
        if len(shorter) > 2 and longer in (f"{shorter}s", f"{shorter}es"):
            return _PLURAL
        if len(spelling) >= _SHORTEST_INEXACT and longer.endswith(("ed", "ing")) and stem(longer) == stem(shorter):
            return _ANOTHER_FORM * len(spelling)
        long_enough = len(spelling) >= _SHORTEST_INEXACT or (tolerance > _TOLERANCE and distance < 1)
        return distance if long_enough and distance <= tolerance * len(spelling) else None

    @staticmethod
    def _best_cover(candidates: list[Mention]) -> list[Mention]:
        """The strongest set of mentions that share no word."""
        by_span = defaultdict(list)
        for mention in candidates:
            by_span[mention.end, mention.start].append(mention)
        covers: list[tuple[int, float, list[Mention]]] = [(0, 0.0, [])]
        for (end, start), rivals in sorted(by_span.items()):
            strength = max(rival.strength for rival in rivals)
            _, total, cover = max((entry for entry in covers if entry[0] <= start), key=lambda entry: entry[1])
            covers.append((end, total + strength, cover + [rival for rival in rivals if rival.strength == strength]))
        return max(covers, key=lambda entry: entry[1])[2]


def _stands_apart(figures: str, start: int, end: int) -> bool:
    """Nothing but small words share its clause, as with an answer. In "I won't be long", "long" is not one."""
    before, after = re.split(_LIST_BREAK, figures[:start])[-1], re.split(_LIST_BREAK, figures[end:])[0]
    return _AROUND_AN_ANSWER.issuperset(_TOKEN.findall(f"{before} {after}"))


def _is_ordinary_talk(phrase: str, choice: list[str]) -> bool:
    """It is like the choice only with the help of a small word, as "on in" is like "onion"."""
    words = _TOKEN.findall(phrase)
    if len("".join(choice)) >= _SHORTEST_SURE:  # "Cap a chino" is no accident.
        return False
    return len(words) > len(choice) and ("'" in phrase or not FUNCTION_WORDS.isdisjoint(set(words) - set(choice)))


def _is_named(token: re.Match[str]) -> bool:
    """A choice that is also a little word, as in "size M" or "plan A", counts only at the end of a clause."""
    return bool(re.match(r"$|[,.!]| please", token.string[token.end() :])) and token.string[token.start() - 1] != "'"


def _words(figures: str) -> list[str]:
    return [_ABBREVIATIONS.get(word, word) for word in _TOKEN.findall(figures)]


def _sounds(words: list[str]) -> list[str]:
    """A rough sound for each word, in which what a phone line confuses is the same."""
    text = " ".join(words)
    for spelling, sound in _SOUNDS:
        text = spelling.sub(sound, text)
    return text.split(" ")


def _run_together(sounds: list[str]) -> str:
    return "".join(sound for sound, _ in groupby("".join(sounds)))
