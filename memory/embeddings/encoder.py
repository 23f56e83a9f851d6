"""Sentence vectors from any BERT-family checkpoint that was trained for mean pooling."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from memory.embeddings.bert import Bert
from memory.embeddings.embedder import Vectors
from memory.embeddings.model_cache import built_once

DEFAULT_MODEL = "sentence-transformers/all-mpnet-base-v2"
MAX_TOKENS = 40
"""The time goes up with each token, and a request or a question is seldom longer."""
_BATCH = 12
_REMEMBERED_TEXTS = 2048


class Encoder:
    """Rows are unit vectors. They cannot be compared with `Embedder`'s. Making one blocks while the model loads."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._bert = Bert(model, MAX_TOKENS)
        self._questions = ThreadPoolExecutor(1, "encode-question")
        self._remembered: dict[str, Vectors] = {}
        """Agents share many examples, and an edit changes few. A customer's words are never kept here."""

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Blocks. For an agent's own texts."""
        new = [text for text in dict.fromkeys(texts) if text not in self._remembered]
        made: dict[str, Vectors] = {}
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            made.update(zip(batch, self._vectors(batch), strict=True))
        if len(self._remembered) + len(made) <= _REMEMBERED_TEXTS:
            self._remembered.update(made)
        return np.array([made[text] if text in made else self._remembered[text] for text in texts], np.float32)

    def remember(self, texts: Sequence[str], written_in: Sequence[Path]) -> None:
        """Blocks. For texts that every agent has: their vectors are kept with the model, until those files change."""
        code = [*self._bert.code, Path(__file__), *written_in]
        built = built_once("sentences", self._bert.weights, code, lambda: self.encode(texts).tobytes())
        vectors = np.frombuffer(built if isinstance(built, bytes) else built.read_bytes(), np.float32)
        self._remembered.update(zip(texts, vectors.reshape(len(texts), -1), strict=True))

    async def embed_question(self, text: str) -> Vectors:
        """One vector, for a turn that is waiting."""
        vectors = await asyncio.get_running_loop().run_in_executor(self._questions, self._vectors, [text])
        return np.asarray(vectors[0])

    def _vectors(self, texts: list[str]) -> Vectors:
        encodings = [self._bert.tokenizer.encode(text) for text in texts]
        pooled = np.add.reduceat(self._bert.run(encodings), np.cumsum([0, *map(len, encodings[:-1])]))
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)
