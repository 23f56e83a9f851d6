"""Labelling a short phrase by the example that is nearest in meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from agent.knowledge.vectors import VectorCache
from memory.embeddings.embedder import Embedder

Label = TypeVar("Label")


@dataclass(frozen=True)
class Match(Generic[Label]):
    label: Label
    similarity: float
    lead: float
    """Over the nearest example with another label."""


class Examples(Generic[Label]):
    def __init__(self, embedder: Embedder, vectors: VectorCache, examples: Mapping[Label, Sequence[str]]) -> None:
        """Blocks."""
        self._embedder = embedder
        self._labels = list(examples)
        self._starts = np.cumsum([0, *map(len, examples.values())])[:-1]
        self._vectors = vectors.encode([text for texts in examples.values() for text in texts])

    async def nearest(self, text: str) -> Match[Label]:
        scores = np.maximum.reduceat(self._vectors @ await self._embedder.embed_question(text), self._starts)
        second, best = np.argsort(scores)[-2:]
        return Match(self._labels[best], float(scores[best]), float(scores[best] - scores[second]))
