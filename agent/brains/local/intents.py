"""Which of several things a sentence asks for, learned from a few examples of each.

Kernel ridge regression has a closed form, so it needs no tuning for each agent, and its scores fall away from the
examples, so it can decline.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agent.knowledge.terms import TermIndex
from agent.knowledge.vectors import unit
from agent.language.en.words import stem, words_in
from memory.embeddings.embedder import Vectors

Encode = Callable[[Sequence[str]], Vectors]

_SHARPNESS = 2.5
_TERMS_SHARE = 0.2
_RIDGE = 0.1
_CENTRE_WEIGHT = 0.5
_SAME_MEANING = 0.55


@dataclass(frozen=True)
class Guess:
    name: str
    score: float
    """Against the other intents, and against meaning none of them."""
    similarity: float
    """The cosine to the nearest example."""


class Intents:
    def __init__(self, examples: Mapping[str, Sequence[str]], encode: Encode, others: Sequence[str] = ()) -> None:
        """Blocks. `others` are sentences that ask for none of the intents; any too like an example are ignored."""
        self._names = list(examples)
        texts = [text for group in examples.values() for text in group]
        self._starts = np.cumsum([0, *map(len, examples.values())])
        likeness = (encode(others) @ encode(texts).T).max(axis=1, initial=0)
        texts += [other for other, cosine in zip(others, likeness, strict=True) if cosine < _SAME_MEANING]
        self._vectors = encode(texts)
        self._terms = TermIndex([_terms(text) for text in texts])
        labels = np.zeros((len(texts), len(examples)), np.float32)
        for column, (start, end) in enumerate(pairwise(self._starts)):
            labels[start:end, column] = 1
        self._centres = unit(labels.T @ self._vectors)
        cosines = self._vectors @ self._vectors.T
        kernel = np.array([self._kernel(text, row) for text, row in zip(texts, cosines, strict=True)])
        weights = np.linalg.solve(kernel.reshape(cosines.shape) + _RIDGE * np.eye(len(texts)), labels)
        self._weights = np.ascontiguousarray(weights.T, np.float32)

    def guess(self, text: str, vector: Vectors, count: int) -> list[Guess]:
        """Best first."""
        cosines = np.vecdot(self._vectors, vector)
        scores = np.vecdot(self._weights, self._kernel(text, cosines))
        scores += _CENTRE_WEIGHT * np.vecdot(self._centres, vector)
        return [
            Guess(self._names[best], float(scores[best]), float(cosines[slice(*self._starts[best : best + 2])].max()))
            for best in np.argsort(-scores)[:count]
        ]

    def _kernel(self, text: str, cosines: Vectors) -> Vectors:
        by_meaning = np.exp(_SHARPNESS * (cosines - 1))
        return np.asarray((1 - _TERMS_SHARE) * by_meaning + _TERMS_SHARE * self._terms.similarities(_terms(text)))


def _terms(text: str) -> list[str]:
    """Words, pairs of words, and runs of four letters, which survive a slip in typing or hearing."""
    words = words_in(text)
    stems, letters = [stem(word) for word in words], f" {' '.join(words)} "
    runs = [f"#{letters[start : start + 4]}" for start in range(len(letters) - 3)]
    return [*stems, *map(" ".join, pairwise(["^", *stems, "$"])), *runs]
