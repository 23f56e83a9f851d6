"""Finding an urgent or a barred topic in a text, by its words or by its meaning."""

import re
from collections.abc import Sequence
from typing import Generic, TypeVar

from agent.guardrails.policy import Topic
from agent.language.en.words import content_stems, stem, words_in
from memory.embeddings.embedder import Embedder, Vectors
from memory.text.figures import plain

Rule = TypeVar("Rule", bound=Topic)

_WORDS_BETWEEN = 4
"""How many other words may stand among a phrase's own."""
_NOT = re.compile(r"\b(?:can't|cant|cannot|won't|\w+n't)\b")


class Topics(Generic[Rule]):
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self._phrases = [(_stems(phrase), rule) for rule in rules for phrase in rule.phrases]
        self._examples = [(example, rule) for rule in rules for example in rule.examples]
        self._vectors: Vectors | None = None

    @property
    def has_phrases(self) -> bool:
        return bool(self._phrases)

    def named_in(self, text: str) -> Rule | None:
        said = [stem(word) for word in words_in(_NOT.sub("not", plain(text)))] if self._phrases else []
        present = set(said)
        return next((rule for stems, rule in self._phrases if stems <= present and _together(stems, said)), None)

    async def raised_by(self, message: str, embedder: Embedder) -> Rule | None:
        if (rule := self.named_in(message)) or not self._examples:
            return rule
        if self._vectors is None:
            self._vectors = await embedder.embed([example for example, _ in self._examples])
        similarities = self._vectors @ await embedder.embed_question(message)
        pairs = zip(self._examples, similarities, strict=True)
        return next((rule for (_, rule), similarity in pairs if similarity >= rule.similarity), None)


def _stems(phrase: str) -> frozenset[str]:
    text = _NOT.sub("not", plain(phrase))
    return frozenset(content_stems(text) or map(stem, words_in(text)))


def _together(stems: frozenset[str], said: list[str]) -> bool:
    span = len(stems) + _WORDS_BETWEEN
    return any(word in stems and stems.issubset(said[at : at + span]) for at, word in enumerate(said))
