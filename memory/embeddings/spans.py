"""Which part of a text answers a question, by a model trained to point at answers."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from memory.embeddings.bert import Bert
from memory.errors import SetupError

DEFAULT_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
MAX_TOKENS = 160
_LONGEST_ANSWER_TOKENS = 16

Span = tuple[int, int]
"""The start and the end of some characters, as in a slice."""


class Spans:
    """Making one blocks. The model cannot abstain: it points somewhere even in a text that holds no answer."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._bert = Bert(model, MAX_TOKENS)
        if self._bert.run([self._bert.tokenizer.encode("Who?", "Me.")]).shape[1] != 2:
            raise SetupError(f"The model {model} does not point at answers. Name one like {DEFAULT_MODEL}.")
        self._thread = ThreadPoolExecutor(1, "spans")

    async def scores(self, question: str, text: str, candidates: Sequence[Span]) -> list[float]:
        """The share of the answer's probability that falls on each candidate's characters.

        An answer that touches several candidates is shared among them by how much of each it covers. What is missing
        from a sum of 1 fell on none. A candidate beyond the first `MAX_TOKENS` gets 0.
        """
        return await asyncio.get_running_loop().run_in_executor(self._thread, self.weigh, question, text, candidates)

    def weigh(self, question: str, text: str, candidates: Sequence[Span]) -> list[float]:
        """As `scores`, but blocks."""
        encoding = self._bert.tokenizer.encode(question, text)
        inside = [token for token, part in enumerate(encoding.sequence_ids) if part == 1]
        if not inside or not candidates:
            return [0.0] * len(candidates)
        logits, offsets = self._bert.run([encoding])[inside], np.array(encoding.offsets)[inside]
        first, last = np.triu_indices(len(inside))
        short = last - first < _LONGEST_ANSWER_TOKENS
        first, last = first[short], last[short]
        odds = logits[first, 0] + logits[last, 1]
        chances = np.exp(odds - odds.max())
        starts, ends = np.array(candidates).T[:, :, None]
        overlaps = np.maximum(np.minimum(ends, offsets[last, 1]) - np.maximum(starts, offsets[first, 0]), 0)
        covered = overlaps / np.maximum(ends - starts, 1)
        shares = covered / np.maximum(covered.sum(axis=0), 1e-9)
        return [float(share) for share in shares @ chances / chances.sum()]
