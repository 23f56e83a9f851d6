"""The transactions that store incoming messages. A provider waits for each, so they go before turns."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from memory.stores.database import Database, Transaction

BACKLOG = 4
"""More transactions than this at once mean that acknowledgements are falling behind."""
LONGEST_WAIT_S = 1.0
"""So that a flood of messages cannot stop replies altogether."""


class Intake:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending = 0
        self._no_backlog = asyncio.Event()
        self._no_backlog.set()

    @asynccontextmanager
    async def transaction(self, tenant: str) -> AsyncIterator[Transaction]:
        self._count(1)
        try:
            async with self._database.tenant(tenant) as tx:
                yield tx
        finally:
            self._count(-1)

    async def caught_up(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_S):
                await self._no_backlog.wait()

    def _count(self, change: int) -> None:
        self._pending += change
        if self._pending > BACKLOG:
            self._no_backlog.clear()
        else:
            self._no_backlog.set()
