"""Embedding an agent's own texts once. Ten thousand passages take minutes, which no restart should repeat."""

from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np

from memory.embeddings.embedder import Embedder, Vectors
from memory.embeddings.encoder import Encoder

_PROBE = "Which model made these vectors?"


class VectorCache:
    """Blocks. `file` holds the vectors of the last definition, and may be deleted at any time."""

    def __init__(self, embedder: Embedder | Encoder, file: Path | None = None) -> None:
        self._embedder = embedder
        self._file = file
        self._beside: list[VectorCache] = []
        self._used = {_key(_PROBE): embedder.encode([_PROBE])[0]}
        self._stored: dict[str, Vectors] = {}
        if file:
            with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(file) as saved:
                stored = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
                if np.allclose(stored[_key(_PROBE)], self._used[_key(_PROBE)], atol=1e-3):
                    self._stored = stored

    def encode(self, texts: Sequence[str]) -> Vectors:
        keys = [_key(text) for text in texts]
        self._used.update({key: self._stored[key] for key in keys if key in self._stored})
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._used}
        self._used.update(zip(new, self._embedder.encode(list(new.values())), strict=True))
        return np.array([self._used[key] for key in keys], np.float32).reshape(-1, len(self._used[_key(_PROBE)]))

    def beside(self, name: str, encoder: Encoder) -> "VectorCache":
        """A cache for another model, which is saved with this one."""
        self._beside.append(VectorCache(encoder, self._file.with_suffix(f".{name}.npz") if self._file else None))
        return self._beside[-1]

    def save(self) -> None:
        for other in self._beside:
            other.save()
        if self._file and self._used.keys() != self._stored.keys():
            draft = self._file.with_name(f"{uuid4().hex}.npz")
            self._file.parent.mkdir(parents=True, exist_ok=True)
            np.savez(draft, keys=list(self._used), vectors=np.array(list(self._used.values())))
            draft.replace(self._file)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def _key(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:24]
