"""Scoring one customer's episodes or facts against a question. No store and no clock."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

# In standard deviations of the customer's own scores. docs/memory.md says how these were chosen.
WORDS_WEIGHT = 0.4
NEIGHBOUR_WEIGHTS = {-2: 0.2, -1: 0.3, 1: 0.2, 2: 0.2}
SESSION_WEIGHT = 0.3
PERIOD_WEIGHT = 2.5
SESSION_GAP_S = 30 * 60

BM25_K1 = 1.2
BM25_B = 0.3


def relevance(cosines: Scores, matches: NDArray[np.bool_], lengths: Scores) -> Scores:
    """Meaning and words together. `matches` has a row for each text and a column for each word of the question.

    A word's rarity is taken from this customer's texts alone, so that nobody else's memory bears on the result.
    """
    having = matches.sum(axis=0)
    rarity = np.log1p((len(cosines) - having + 0.5) / (having + 0.5))
    bm25 = matches @ rarity / (1 + BM25_K1 * (1 - BM25_B + BM25_B * lengths / max(lengths.mean(), 1)))
    return (1 - WORDS_WEIGHT) * _standardised(cosines) + WORDS_WEIGHT * _standardised(bm25)


def in_context(scores: Scores, times_s: Scores, in_period: NDArray[np.bool_]) -> Scores:
    """For episodes in order of time. An answer seldom repeats the words of the question just before it.

    So an episode shares in the scores of its neighbours, and of the best episode, within the same session.
    """
    begins = np.diff(times_s, prepend=-np.inf) > SESSION_GAP_S
    session = np.cumsum(begins) - 1
    total = scores + SESSION_WEIGHT * np.maximum.reduceat(scores, np.flatnonzero(begins))[session]
    here = np.arange(len(scores))
    for step, weight in NEIGHBOUR_WEIGHTS.items():
        there = np.clip(here + step, 0, len(scores) - 1)
        total += weight * np.where((there == here + step) & (session[there] == session), scores[there].clip(min=0), 0)
    return np.asarray(total + PERIOD_WEIGHT * in_period)


def best(scores: Scores, count: int) -> list[int]:
    """Indexes, best first; of equals, the later."""
    return [int(index) for index in np.argsort(scores, kind="stable")[::-1][:count]]


def _standardised(values: Scores) -> Scores:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))
