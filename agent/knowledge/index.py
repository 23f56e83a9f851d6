"""Finding the passages that answer a question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.knowledge.passage import Passage
from agent.knowledge.terms import TermIndex
from agent.knowledge.vectors import VectorCache, unit
from agent.language.en.words import FUNCTION_WORDS, content_stems, words_in
from memory.embeddings.embedder import Vectors

_EMBEDDED_WORDS = 60
_TITLE_SHARE = 0.6
_TERMS_WEIGHT = 0.25
_WORDS_SWING = 0.16
_LIFTED_AT_MOST = 0.5
_SUBJECT_SHARE = 0.08
_SUBJECT_LEAST_TITLES = 5
_SUBJECT_MOST_WORDS = 6
_SUBJECT_DISCOUNT = 0.6


@dataclass(frozen=True)
class Hit:
    passage: Passage
    similarity: float
    """A cosine, a little more if the passage holds the question's words and a little less if it does not."""


class KnowledgeIndex:
    """Ranks by the meaning of a passage's title and opening, and by its rare words. Making one blocks."""

    def __init__(self, passages: Sequence[Passage], vectors: VectorCache) -> None:
        self.passages = passages
        openings = [" ".join([passage.title, *passage.text.split()[:_EMBEDDED_WORDS]]) for passage in passages]
        titles = [
            passage.title if passage.title and passage.leads else opening
            for passage, opening in zip(passages, openings, strict=True)
        ]
        self._titles, self._openings = vectors.encode(titles), vectors.encode(openings)
        self._subject = np.linalg.qr(vectors.encode(_subject_words(passages)).T).Q
        self._meanings = unit(
            _TITLE_SHARE * self._particular(self._titles) + (1 - _TITLE_SHARE) * self._particular(self._openings)
        )
        self._terms = TermIndex([content_stems(f"{passage.title} {passage.text}") for passage in passages])

    def search(self, text: str, vector: Vectors, count: int) -> list[Hit]:
        """Best first."""
        ranks = np.vecdot(self._meanings, self._particular(vector))
        terms = content_stems(text)
        ranks += _TERMS_WEIGHT * self._terms.similarities(terms)
        hits = []
        for row in np.argsort(-ranks)[:count]:
            cosine = float(max(self._titles[row] @ vector, self._openings[row] @ vector))
            swung = cosine + _WORDS_SWING * (self._terms.share(terms, row) - 0.5)
            hits.append(Hit(self.passages[row], min(swung, max(cosine, _LIFTED_AT_MOST))))
        return hits

    def _particular(self, vectors: Vectors) -> Vectors:
        """Less of the subject that all the passages share, which says nothing about which one is meant."""
        return unit(vectors - _SUBJECT_DISCOUNT * (vectors @ self._subject) @ self._subject.T)


def _subject_words(passages: Sequence[Passage]) -> list[str]:
    titles = dict.fromkeys(passage.title for passage in passages)
    counts = Counter(word for title in titles for word in dict.fromkeys(words_in(title)) if word not in FUNCTION_WORDS)
    least = max(_SUBJECT_LEAST_TITLES, _SUBJECT_SHARE * len(titles))
    return [word for word, count in counts.most_common(_SUBJECT_MOST_WORDS) if count >= least]
