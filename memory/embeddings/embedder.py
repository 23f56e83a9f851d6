"""Sentence embeddings: one MiniLM model for each node."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memory.embeddings.download import fetch_model
from memory.embeddings.model_cache import built_once
from memory.embeddings.word_vectors import WordVectors

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 256
BATCH = 16
_RECENT_QUESTIONS = 64

Vectors = NDArray[np.float32]


class Embedder:
    """Rows are unit vectors, so a dot product is a cosine. Making one blocks while the model loads."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        folder = fetch_model(model, ["tokenizer.json", "onnx/model.onnx"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        source = folder / "onnx/model.onnx"
        built = built_once("embedder", source, [Path(__file__).with_name("quantise.py")], lambda: _quantised(source))
        self._session = onnxruntime.InferenceSession(built, options, providers=["CPUExecutionProvider"])
        self.words = WordVectors(folder / "tokenizer.json", source, DIMENSIONS)
        # A customer's question never queues behind an import.
        self._questions = ThreadPoolExecutor(1, "embed-question")
        self._waiting: deque[tuple[str, Future[Vectors]]] = deque()
        self._bulk = ThreadPoolExecutor(1, "embed-bulk")
        self._recent: deque[tuple[int, Vectors]] = deque(maxlen=_RECENT_QUESTIONS)
        """By the text's hash. In one turn the guardrails, the brain and recall ask about the same words."""

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Blocks. Texts of like length share a batch, which saves most of the padding."""
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            vectors[batch] = self._encode_batch([texts[index] for index in batch])
        return vectors

    async def embed_question(self, text: str) -> Vectors:
        """One vector, for a turn that is waiting."""
        key = hash(text)
        if known := [vector for other, vector in self._recent.copy() if other == key]:
            return known[0].copy()
        answer: Future[Vectors] = Future()
        self._waiting.append((text, answer))
        self._questions.submit(self._encode_waiting)
        vector = await asyncio.wrap_future(answer)
        self._recent.append((key, vector.copy()))
        return vector

    def _encode_waiting(self) -> None:
        """All together. While the event loop is busy, each run waits longer for the interpreter than it computes."""
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), BATCH))]
        wanted = [(text, answer) for text, answer in taken if answer.set_running_or_notify_cancel()]
        try:
            vectors = self.encode([text for text, _ in wanted])
        except Exception as error:
            for _, answer in wanted:
                answer.set_exception(error)
        else:
            for (_, answer), vector in zip(wanted, vectors, strict=True):
                answer.set_result(vector)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await asyncio.get_running_loop().run_in_executor(self._bulk, self.encode, texts)

    def _encode_batch(self, texts: list[str]) -> Vectors:
        encodings = self._tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        pooled = (self._session.run(None, feed)[0] * mask[:, :, None]).sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


def _quantised(source: Path) -> bytes:
    from memory.embeddings.quantise import in_eight_bits

    return in_eight_bits(source)
