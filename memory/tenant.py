"""One tenant's memory: its stores and its policies, as the rest of this layer takes them."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from memory.crm.account import Account
from memory.embeddings.embedder import Embedder
from memory.errors import StoreUnavailable
from memory.gate_policy import RecallPolicy
from memory.recall.invalidation import ChangeListener
from memory.recall.search import Item, search
from memory.settings import MemorySettings
from memory.stores.database import Transaction
from memory.stores.opening import Stores


@dataclass(frozen=True)
class TenantMemory:
    tenant: str
    stores: Stores
    changes: ChangeListener
    embedder: Embedder
    recall: RecallPolicy = field(default_factory=RecallPolicy)
    settings: MemorySettings = field(default_factory=MemorySettings)
    limit_sources: bool = True
    clock: Callable[[], datetime] = field(default_factory=lambda: partial(datetime.now, UTC))
    crm: Account | None = None

    def now(self) -> datetime:
        """In the tenant's time zone."""
        return self.clock().astimezone(self.settings.timezone)

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self.stores.database.tenant(self.tenant)

    async def read_records_live(self, customer_id: str, wait_s: float | None = None) -> None:
        """From the CRM, if there is one. Raises `StoreUnavailable`, or with `wait_s` makes do with our copy."""
        if self.crm and wait_s is None:
            await self.crm.refresh_records(customer_id)
        elif self.crm:
            with suppress(TimeoutError, StoreUnavailable):
                await asyncio.wait_for(self.crm.refresh_records(customer_id), wait_s)

    async def search(self, customer_id: str, question: str, channel: str | None = None, k: int = 10) -> list[Item]:
        database, timezone = self.stores.database, self.settings.timezone
        return await search(database, self.embedder, self.tenant, customer_id, question, channel, k, timezone)
