"""The vectors that an embedding model keeps for single words. With them, "dog" finds "puppy"."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memory.embeddings.model_cache import built_once

MAX_TOKENS = 256


@dataclass(frozen=True)
class WordMatch:
    """A question's words against those of some texts. A word here is one of the model's tokens."""

    likeness: NDArray[np.float32]
    """A row for each text and a column for each word of the question: its cosine to the text's nearest word."""
    content: NDArray[np.float32]
    """For each word of the question. The model gives short vectors to words such as "the"."""
    new_words: NDArray[np.int64]
    """For each text: how many of its words are in no text before it."""


class WordVectors:
    def __init__(self, tokenizer: Path, model: Path, dimensions: int) -> None:
        """Blocks. `model` is an ONNX file."""
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        built = built_once("words", model, [Path(__file__)], lambda: _table(model))
        table = np.frombuffer(built, np.float32) if isinstance(built, bytes) else np.memmap(built, np.float32, "r")
        self._table = np.asarray(table).reshape(-1, dimensions)

    def match(self, question: str, texts: Sequence[str]) -> WordMatch:
        """Blocks."""
        asked, *tokens = (each.ids for each in self._tokenizer.encode_batch_fast([question, *texts]))
        words, first, places = np.unique(np.concatenate(tokens), return_index=True, return_inverse=True)
        starts = np.cumsum([0, *map(len, tokens[:-1])])
        theirs, ours = self._table[words], self._table[np.unique(np.array(asked[1:-1], np.int64))]
        their_lengths, our_lengths = np.sqrt(np.vecdot(theirs, theirs)), np.sqrt(np.vecdot(ours, ours))
        cosines = theirs @ ours.T / their_lengths[:, None] / our_lengths
        new_words = np.bincount(np.searchsorted(starts, first, "right") - 1, minlength=len(texts))
        return WordMatch(np.maximum.reduceat(cosines[places], starts), our_lengths**2, new_words)


def _table(model: Path) -> bytes:
    """The model's matrix with the most rows has one for each token."""
    import onnx

    matrices = [each for each in onnx.load(model).graph.initializer if len(each.dims) == 2]
    table = onnx.numpy_helper.to_array(max(matrices, key=lambda each: each.dims[0])).astype(np.float32)
    return bytes((table - table.mean(axis=0)).tobytes())
