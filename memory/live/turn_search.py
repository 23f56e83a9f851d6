"""The search of a customer's memory that runs beside a turn. Its results count for their own question alone."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from memory.errors import StoreUnavailable
from memory.recall.excerpts import WHOLE_CHARACTERS, excerpts
from memory.recall.pack import Pack
from memory.recall.search import QUESTION_CHARACTERS, Item
from memory.tenant import TenantMemory

SEARCH_RESULTS = 6


@dataclass(frozen=True)
class _Query:
    pack: Pack
    question: str
    channel: str


def is_worth_searching(pack: Pack) -> bool:
    """There is more than one thing to choose from, or a long episode to take a part of."""
    return len(pack.items) > 1 or _has_long_episode(pack.items)


def _has_long_episode(items: Sequence[Item]) -> bool:
    return any(len(item.text) > WHOLE_CHARACTERS for item in items)


class TurnSearch:
    def __init__(self, memory: TenantMemory) -> None:
        self._memory = memory
        self._wanted: _Query | None = None
        self._answered: _Query | None = None
        self._found: Sequence[Item] = ()
        self._task: asyncio.Task[None] | None = None

    @property
    def missed(self) -> bool:
        """The latest question has had no results in time."""
        return self._wanted is not None and self._wanted != self._answered

    def results(self, pack: Pack | None) -> Sequence[Item]:
        return self._found if self._wanted and self._wanted.pack == pack and not self.missed else ()

    async def ask(self, pack: Pack, question: str, channel: str, timeout_s: float) -> None:
        """A search that is still under way is left to finish first: cancelling one costs a connection."""
        self._wanted = _Query(pack, question, channel)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._search_until_current())
        await asyncio.wait([self._task], timeout=timeout_s)

    def clear(self) -> None:
        self._wanted = None

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _search_until_current(self) -> None:
        while (query := self._wanted) and query != self._answered:
            try:
                found = await self._memory.search(query.pack.customer_id, query.question, query.channel, SEARCH_RESULTS)
            except StoreUnavailable:
                return
            if _has_long_episode(found):
                question = query.question[:QUESTION_CHARACTERS]
                found = await asyncio.to_thread(excerpts, found, question, self._memory.embedder.words)
            self._answered, self._found = query, found
