"""Scoring one customer's episodes or facts against a question. No store and no clock.

Every episode gets a first score from what Postgres measured. The best, and those said around them, are then read.
A score is a weighted sum of signs. docs/benchmarks.md says how the weights were chosen.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.embeddings.word_vectors import WordMatch

Scores = NDArray[np.float64]
Flags = NDArray[np.bool_]
Places = NDArray[np.intp]

WEIGHTS = {
    "meaning": 0.6,
    "words": 1.3,
    "meaning nearby": 0.3,
    "words nearby": 0.2,
    "words in the session": 0.35,
    "in the period": 2.8,
    "on the day": 2.1,
    "length": 0.3,
    # These need the text.
    "like words": 0.2,
    "like words nearby": 0.35,
    "answers a like question": 0.4,
    "by the speaker named": 2.1,
    "tells a time": 0.4,
    "tells the time asked for": 1.7,
    "new words": 0.35,
}
SESSION_GAP_S = 30 * 60
NEARBY = (-2, -1, 1, 2)
"""An answer seldom repeats the words of the question before it, so an episode shares in its neighbours' signs."""
SHORTLIST = 40

_UNRELATED, _SAME_THING, _SAME_WORD = 0.25, 0.6, 0.99
"""Cosines between two words."""
_SPEAKER = re.compile(r"(\w[\w .'-]{0,29}): ")
_ASKS_WHEN = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b", re.I)
_TELLS_A_TIME = re.compile(
    r"\b(?:yesterday|tonight|tomorrow|ago|recently|\w+day|(?:week|weekend|month|year)s?|(?:19|20)\d\d"
    r"|(?:last|next|this) (?:night|spring|summer|autumn|fall|winter))\b"
)


@dataclass(frozen=True)
class Measured:
    """One customer's episodes, in order of time."""

    cosines: Scores
    matches: Flags
    """A row for each episode, and a column for each word of the question."""
    lengths: Scores
    times_s: Scores
    in_period: Flags
    on_day: Flags

    @cached_property
    def sessions(self) -> Places:
        """For each episode, where its session begins."""
        begins = np.diff(self.times_s, prepend=-np.inf) > SESSION_GAP_S
        return np.maximum.accumulate(np.arange(len(begins)) * begins)


def first_signs(episodes: Measured) -> dict[str, Scores]:
    matches, sessions = episodes.matches, episodes.sessions
    meaning, rarity = _standardised(episodes.cosines), _rarity(matches)
    starts, session = np.unique(sessions, return_inverse=True)
    in_session = np.maximum.reduceat(matches, starts)
    return {
        "meaning": meaning,
        "words": _share(matches),
        "meaning nearby": _standardised(np.sum([_shifted(meaning, step, sessions) for step in NEARBY], axis=0)),
        "words nearby": _standardised(_best_nearby(matches, sessions) @ rarity),
        "words in the session": _standardised((in_session @ _rarity(in_session))[session]),
        "in the period": episodes.in_period * 1.0,
        "on the day": episodes.on_day * 1.0,
        "length": np.log1p(episodes.lengths),
    }


def shortlist(scores: Scores, sessions: Places, count: int) -> Places:
    """In order of time: the best, with their neighbours."""
    order = best(scores, max(count, SHORTLIST))
    chosen = np.zeros(len(scores), np.bool_)
    chosen[order[:SHORTLIST]] = True
    return np.union1d(np.flatnonzero(_best_nearby(chosen, sessions)), order)


def text_signs(
    question: str, texts: Sequence[str], words: WordMatch, places: Places, episodes: Measured
) -> dict[str, Scores]:
    """For the episodes at `places`."""
    # A gap in the shortlist parts neighbours, as the end of a session does.
    runs = np.cumsum((np.diff(places, prepend=-1) != 1) | (episodes.sessions[places] == places))
    likeness, weights = _likeness(words)
    relevant = relevance(episodes.cosines, episodes.matches)[places].clip(min=0)
    speakers = [label[1].casefold() if (label := _SPEAKER.match(text)) else "" for text in texts]
    asked = set(re.findall(r"\w+", question.casefold()))
    tells_a_time = np.array([bool(_TELLS_A_TIME.search(text.lower())) for text in texts]) * 1.0
    return {
        "like words": _standardised(likeness @ weights),
        "like words nearby": _standardised(_best_nearby(likeness, runs) @ weights),
        "answers a like question": _shifted(relevant * ["?" in text for text in texts], -1, runs),
        "by the speaker named": np.array([not asked.isdisjoint(each.split()) for each in speakers]) * 1.0,
        "tells a time": tells_a_time,
        "tells the time asked for": tells_a_time * bool(_ASKS_WHEN.search(question)),
        "new words": np.log1p(words.new_words),
    }


def weighed(signs: Mapping[str, Scores]) -> Scores:
    return np.asarray(np.sum([WEIGHTS[name] * values for name, values in signs.items()], axis=0))


def relevance(cosines: Scores, matches: Flags) -> Scores:
    """Meaning and words alone, which is all that a fact has."""
    return 0.6 * _standardised(cosines) + 0.4 * _standardised(_share(matches))


def like_share(words: WordMatch) -> Scores:
    """For each text, from 0 to 1: how much of the question it has, in the same or like words."""
    likeness, weights = _likeness(words)
    return np.asarray(likeness @ weights / (weights.sum() + 1e-9))


def best(scores: Scores, count: int) -> list[int]:
    """Indexes, best first; of equals, the later."""
    return [int(index) for index in np.argsort(scores, kind="stable")[::-1][:count]]


def _likeness(words: WordMatch) -> tuple[Scores, Scores]:
    """From 0 to 1 for each text and each word of the question, and how much each of those words counts."""
    likeness = np.interp(words.likeness, (_UNRELATED, _SAME_THING), (0, 1))
    return likeness, words.content * _rarity(words.likeness > _SAME_WORD)


def _rarity(matches: Flags) -> Scores:
    """Of each word, from this customer's texts alone, so that nobody else's memory bears on the result."""
    having = matches.sum(axis=0)
    return np.asarray(np.log1p((len(matches) - having + 0.5) / (having + 0.5)))


def _share(matches: Flags) -> Scores:
    """Of the question's words that are found anywhere, by rarity."""
    rarity = _rarity(matches)
    return np.asarray(matches @ rarity / (rarity @ matches.any(axis=0) + 1e-9))


def _shifted(values: NDArray[Any], step: int, groups: Places) -> NDArray[Any]:
    """Each row's neighbour at that distance, or zeros where it has none in its group."""
    there = np.arange(len(values)) + step
    within = there.clip(0, len(values) - 1)
    shifted: NDArray[Any] = values[within]
    shifted[(within != there) | (groups[within] != groups)] = 0
    return shifted


def _best_nearby(values: NDArray[Any], groups: Places) -> NDArray[Any]:
    return np.asarray(np.max([values, *(_shifted(values, step, groups) for step in NEARBY)], axis=0))


def _standardised(values: Scores) -> Scores:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))
