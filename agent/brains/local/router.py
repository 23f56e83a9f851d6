"""What a sentence is for: one of the agent's tools, its knowledge, a built-in tool, or small talk.

The quick model settles what is plain. Anything else is put to the slower, better one, at most once for a message.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from agent.brains.local.matcher import AS_AN_EXAMPLE, Match, Matcher
from agent.knowledge.index import KnowledgeIndex
from agent.knowledge.passage import Passage, sentences
from agent.knowledge.vectors import VectorCache, unit
from agent.language.en.small_talk import Talk
from agent.tools.decorator import Tool
from agent.understanding.models import SmallModels
from agent.understanding.values import ValueReader
from memory.embeddings.embedder import Vectors

__all__ = ["AS_AN_EXAMPLE", "Route", "Router"]

MAX_CHARACTERS = 600
_MOST_SENTENCES = 4
_HITS_COMPARED = 4
_PLAIN_LEAD = 0.15


@dataclass(frozen=True)
class Route:
    target: Tool | Passage | Talk
    similarity: float
    sure: bool


@dataclass(frozen=True)
class _Glance:
    """What the quick model makes of a text."""

    text: str
    vector: Vectors
    best: Match | None
    plain: bool

    @property
    def is_talk(self) -> bool:
        return bool(self.best and isinstance(self.best.target, Talk))


class Router:
    def __init__(
        self, readers: Mapping[str, ValueReader], knowledge: KnowledgeIndex, vectors: VectorCache, models: SmallModels
    ) -> None:
        """Blocks."""
        self._knowledge = knowledge
        self._embedder, self._encoder = models.embedder, models.routing
        better = vectors.beside("routing", self._encoder)
        self._titles = better.encode(knowledge.titles)
        self._quick = Matcher(readers, vectors.encode)
        self._careful = Matcher(readers, lambda texts: _both(vectors.encode(texts), better.encode(texts)))

    async def route(self, text: str, now: datetime, *, quick: bool = False) -> Route | None:
        """Small talk beside a request is passed over. If the rest is unclear, one of its sentences may not be.

        `quick`: only a close match is of interest, and the quick model finds those.
        """
        text = text[:MAX_CHARACTERS]
        parts = await asyncio.gather(
            *(self._glance(part, now) for part in sentences(text)[-_MOST_SENTENCES:] or [text])
        )
        wanted = [part for part in parts if not part.is_talk] or parts
        whole = wanted[0] if len(wanted) == 1 else await self._glance(" ".join(part.text for part in wanted), now)
        best = whole.best if whole.plain or quick else await self._second_opinion(whole, now)
        if len(wanted) > 1 and not (best and best.sure):
            best = next((part.best for part in reversed(wanted) if part.best and part.best.sure), best)
        return Route(best.target, best.similarity, best.sure) if best else None

    async def _glance(self, text: str, now: datetime) -> _Glance:
        vector = await self._embedder.embed_question(text)
        hits = self._knowledge.search(text, vector, _HITS_COMPARED)
        matches = self._quick.matches(text, vector, hits, now)
        return _Glance(text, vector, matches[0] if matches else None, _is_plain(matches))

    async def _second_opinion(self, glance: _Glance, now: datetime) -> Match | None:
        vector = await self._encoder.embed_question(glance.text)
        hits = self._knowledge.search(glance.text, glance.vector, 1, np.vecdot(self._titles, vector))
        return next(iter(self._careful.matches(glance.text, _both(glance.vector, vector), hits, now)), None)


def _is_plain(matches: Sequence[Match]) -> bool:
    if not matches or not matches[0].sure:
        return False
    best, *others = matches
    if best.similarity >= AS_AN_EXAMPLE:
        return True
    return best.clear and all(best.similarity - other.similarity >= _PLAIN_LEAD for other in others)


def _both(quick: Vectors, better: Vectors) -> Vectors:
    """A cosine between two of these is the mean of the two models' cosines."""
    return unit(np.concatenate([quick, better], axis=-1))
