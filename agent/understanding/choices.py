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

from agent.language.en.times import times_in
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
_TOLERANCE = 0.22
_TOLERANCE_WHEN_ASKED = 0.4
_NEGATION = re.compile(
    r"(?:\bnot|n't(?: want| need| like)?|\bwithout|\binstead of|\brather than|(?<=\w )no)(?: an?| the| any)? $"
)
_ORDINAL = re.compile(
    r"\W*(?:the |option |number )?(?:(?P<digit>\d)(?P<th>st|nd|rd|th)?|(?P<last>last|latter)|former)"
    r"(?: 1| option)?\W*(?:please)?\W*"
)


@dataclass(frozen=True)
class Mention:
    argument: str
    value: Any
    start: int
    end: int
    strength: float
    """Letters matched, less a cost for each that was wrong, so the longest match wins unless it is a stretch."""


class Menu:
    """The choices of all of one tool's arguments. They are matched together because they compete for words."""

    def __init__(self, arguments: Sequence[Argument]) -> None:
        self._choices = [(argument.name, choice) for argument in arguments for choice in argument.choices]
        self._words = [_words(in_figures(in_words(choice))) for _, choice in self._choices]
        self._spellings = ["".join(words) for words in self._words]
        self._sounds = [_run_together(_sounds(words)) for words in self._words]
        self._lengths = np.array([len(spelling) for spelling in self._spellings])
        self._longest = max(map(len, self._words), default=0)

    def mentions(self, figures: str, asked: str | None = None) -> list[Mention]:
        """In order. Two cover the same words only when two arguments have that same choice."""
        cover = self._best_cover(self._candidates(figures, asked))
        return [mention for mention in cover if not _NEGATION.search(figures[: mention.start])]

    def meant(self, figures: str, argument: Argument) -> list[Any]:
        """The choices that a short answer points at without naming one whole: "the second one", "dark"."""
        place = _ORDINAL.fullmatch(figures)
        counted = any(re.search(r"\d", in_figures(str(choice))) for choice in argument.choices)
        if place and not (counted and place["digit"] and not place["th"]):
            index = len(argument.choices) - 1 if place["last"] else int(place["digit"] or 1) - 1
            return list(argument.choices[index : index + 1]) if index >= 0 else []
        if re.search(r"\b(?:not|no|without)\b|n't", figures):
            return []
        said = {stem(word) for word in _words(f"{figures} {_part_of_day(figures)}") if word not in FUNCTION_WORDS}
        shared = {
            choice: len(said.intersection(map(stem, words)))
            for (name, choice), words in zip(self._choices, self._words, strict=True)
            if name == argument.name
        }
        return [choice for choice, count in shared.items() if count == max(shared.values()) > 0]

    def _candidates(self, figures: str, asked: str | None) -> list[Mention]:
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
            lone = len(words) == last - first
            if error is not None and (lone or not FUNCTION_WORDS.issuperset(phrases[row]) or _is_named(tokens[first])):
                strength = self._lengths[column] - _ERROR_COST * error
                found.append(Mention(*self._choices[column], tokens[first].start(), tokens[last - 1].end(), strength))
        return found

    def _error(self, phrase: list[str], column: int, distance: float, tolerance: float) -> float | None:
        """None if the phrase cannot be this choice. A number is never taken for one that sounds like it."""
        spelling, words = self._spellings[column], self._words[column]
        if [word for word in phrase if word.isdigit()] != [word for word in words if word.isdigit()]:
            return None
        if "".join(phrase) == spelling:
            return 0.0
        if len(spelling) > 2 and "".join(phrase) in (f"{spelling}s", f"{spelling}es"):
            return 0.1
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


def _is_named(token: re.Match[str]) -> bool:
    """A choice that is also a little word, as in "size M" or "plan A", counts only at the end of a clause."""
    return bool(re.match(r"$|[,.!]| please", token.string[token.end() :])) and token.string[token.start() - 1] != "'"


def _words(figures: str) -> list[str]:
    return [_ABBREVIATIONS.get(word, word) for word in _TOKEN.findall(figures)]


def _part_of_day(figures: str) -> str:
    """For an agent that offers a morning or an afternoon, and is told "10 am", or just "pm"."""
    moments = times_in(re.sub(r"^\W*p\.?m\W*$", "1pm", re.sub(r"^\W*a\.?m\W*$", "9am", figures)))
    if not moments:
        return ""
    return "morning" if moments[0].value.hour < 12 else "afternoon" if moments[0].value.hour < 18 else "evening"


def _sounds(words: list[str]) -> list[str]:
    """A rough sound for each word, in which what a phone line confuses is the same."""
    text = " ".join(words)
    for spelling, sound in _SOUNDS:
        text = spelling.sub(sound, text)
    return text.split(" ")


def _run_together(sounds: list[str]) -> str:
    return "".join(sound for sound, _ in groupby("".join(sounds)))
