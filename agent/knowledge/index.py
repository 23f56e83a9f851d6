"""Finding the passages that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.knowledge.passage import Passage
from agent.knowledge.terms import TermIndex
from agent.knowledge.vectors import VectorCache
from agent.language.en.words import content_stems
from memory.embeddings.embedder import Vectors

_EMBEDDED_WORDS = 60
_TITLE_SHARE = 0.6
_TERMS_WEIGHT = 0.25
_WORDS_SWING = 0.24
_LIFTED_AT_MOST = 0.5


@dataclass(frozen=True)
class Hit:
    passage: Passage
    similarity: float
    """A cosine, a little more if the passage holds the question's words and a little less if it does not."""


class KnowledgeIndex:
    """Ranks by the meaning of a passage's title and opening, and by its rare words. Making one blocks."""

    def __init__(self, passages: Sequence[Passage], vectors: VectorCache) -> None:
        self.passages = passages
        self._titled = np.flatnonzero([bool(passage.title and passage.leads) for passage in passages])
        self.titles = [passages[row].title for row in self._titled.tolist()]
        """Those that a passage is the answer to."""
        self._titles = vectors.encode(self.titles)
        self._openings = vectors.encode(
            [" ".join([passage.title, *passage.text.split()[:_EMBEDDED_WORDS]]) for passage in passages]
        )
        self._terms = TermIndex([content_stems(f"{passage.title} {passage.text}") for passage in passages])

    def search(self, text: str, vector: Vectors, count: int, to_titles: Vectors | None = None) -> list[Hit]:
        """Best first. `to_titles` is the question's cosine to each of `titles`, where a better model has given it."""
        by_opening = np.vecdot(self._openings, vector)
        by_title = by_opening.copy()
        by_title[self._titled] = np.vecdot(self._titles, vector)
        better = by_title.copy()
        if to_titles is not None:
            better[self._titled] = to_titles
        terms = content_stems(text)
        ranks = _TITLE_SHARE * better + (1 - _TITLE_SHARE) * by_opening
        ranks += _TERMS_WEIGHT * self._terms.similarities(terms)
        hits = []
        for row in np.argsort(-ranks)[:count]:
            share = self._terms.share(terms, row)
            # With no word in common, both models must see the likeness.
            cosine = float(max(better[row] if share else min(better[row], by_title[row]), by_opening[row]))
            swung = cosine + _WORDS_SWING * (share - 0.5)
            hits.append(Hit(self.passages[row], min(swung, max(cosine, _LIFTED_AT_MOST))))
        return hits
