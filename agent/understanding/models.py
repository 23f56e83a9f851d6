"""The small models that understanding runs on. A node has one of each, whatever the number of its agents."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from agent.language.en import built_in_examples, small_talk
from memory.embeddings import encoder, spans
from memory.embeddings.embedder import Embedder

Model = TypeVar("Model")


class SmallModels:
    """A model loads when it is first asked for, which blocks: take it while an agent is made, not during a turn."""

    def __init__(
        self, embedder: Embedder, span_model: str = spans.DEFAULT_MODEL, routing_model: str = encoder.DEFAULT_MODEL
    ) -> None:
        self.embedder = embedder
        self._spans = _Once(lambda: spans.Spans(span_model))
        self._routing = _Once(lambda: _routing(routing_model))

    @property
    def spans(self) -> spans.Spans:
        return self._spans.get()

    @property
    def routing(self) -> encoder.Encoder:
        """Slower and better than `embedder`, whose vectors are stored with customers' episodes and so cannot change."""
        return self._routing.get()

    def load_all(self) -> None:
        self._routing.get()
        self._spans.get()


def _routing(model: str) -> encoder.Encoder:
    routing, groups = encoder.Encoder(model), (*small_talk.EXAMPLES.values(), *built_in_examples.EXAMPLES.values())
    common = [*small_talk.OFF_TOPIC, *(text for examples in groups for text in examples)]
    routing.remember(common, [Path(file) for file in (__file__, small_talk.__file__, built_in_examples.__file__)])
    return routing


class _Once(Generic[Model]):
    def __init__(self, load: Callable[[], Model]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._model: Model | None = None

    def get(self) -> Model:
        with self._lock:
            if self._model is None:
                self._model = self._load()
            return self._model
