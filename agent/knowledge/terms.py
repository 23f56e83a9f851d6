"""Likeness by shared terms, for the names and rare words that an embedding blurs."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from memory.embeddings.embedder import Vectors


class TermIndex:
    """The cosine between sets of terms, each weighted by its rarity."""

    def __init__(self, documents: Sequence[Collection[str]]) -> None:
        self._count = len(documents)
        rows = defaultdict(list)
        for row, terms in enumerate(documents):
            for term in set(terms):
                rows[term].append(row)
        self._rows = {term: np.array(found) for term, found in rows.items()}
        self._weights = {term: math.log((self._count + 2) / (len(found) + 1)) for term, found in rows.items()}
        self._unknown = math.log(self._count + 2)
        self._lengths = np.array([self._length(set(terms)) for terms in documents], np.float32)

    def similarities(self, terms: Collection[str]) -> Vectors:
        if not (known := list(self._rows.keys() & terms)):
            return np.zeros(self._count, np.float32)
        rows = [self._rows[term] for term in known]
        weights = np.repeat(np.square([self._weights[term] for term in known]), list(map(len, rows)))
        scores = np.bincount(np.concatenate(rows), weights, self._count)
        return np.asarray(scores / (self._lengths * self._length(set(terms))), np.float32)

    def share(self, terms: Collection[str], row: int) -> float:
        """How much of `terms` one document holds, by weight."""
        weights = {term: self.weight(term) for term in terms}
        held = sum(weight for term, weight in weights.items() if row in self._rows.get(term, ()))
        return held / sum(weights.values()) if weights else 0.5

    def weight(self, term: str) -> float:
        return self._weights.get(term, self._unknown)

    def _length(self, terms: set[str]) -> float:
        return math.hypot(*[self._weights.get(term, self._unknown) for term in terms]) or 1.0
