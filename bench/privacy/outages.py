"""Making the benchmark's own stores fail, and knowing when they were failing."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import cycle

import psycopg
from redis.asyncio import Redis

from bench.harness.stores_process import RunningStores

KINDS = ("Postgres is read-only", "Redis refuses writes", "Postgres drops its connections", "Redis loses everything")
NOTICED_S = 2.0
"""By now the gate must have shut."""
LASTS_S = 4.0
RECOVERY_S = 3.0


@dataclass
class _Outage:
    began: float
    ended: float = float("inf")


class Outages:
    """Times are those of `time.monotonic`."""

    def __init__(self, stores: RunningStores) -> None:
        self._stores = stores
        self._past: list[_Outage] = []

    def __len__(self) -> int:
        return len(self._past)

    def touched(self, since: float) -> bool:
        """Whether a store has been down at any time since then, or was only just back."""
        return bool(self._past) and since < self._past[-1].ended + RECOVERY_S

    def covered(self, since: float) -> bool:
        """Whether a store has been down all the time since then, and for long enough to be noticed."""
        return bool(self._past) and self._past[-1].began + NOTICED_S < since and self._past[-1].ended == float("inf")

    @asynccontextmanager
    async def recurring(self, kinds: Sequence[str], first_s: float, every_s: float) -> AsyncIterator[None]:
        """Each of these kinds in turn, until the block ends. The stores are then sound."""

        async def keep_failing() -> None:
            await asyncio.sleep(first_s)
            for kind in cycle(kinds):
                await self._fail(kind)
                await asyncio.sleep(every_s)

        failing = asyncio.create_task(keep_failing())
        try:
            yield
        finally:
            failing.cancel()
            with suppress(asyncio.CancelledError):
                await failing

    async def _fail(self, kind: str) -> None:
        self._past.append(outage := _Outage(time.monotonic()))
        try:
            await self._set(kind, failing=True)
            outage.began = time.monotonic()
            await asyncio.sleep(LASTS_S if kind in KINDS[:2] else 0)
        finally:
            outage.ended = time.monotonic()
            await self._set(kind, failing=False)

    async def set_postgres(self, **settings: str) -> None:
        changes = [f"ALTER SYSTEM SET {name} = {value}" for name, value in settings.items()]
        await self._run(*changes, "SELECT pg_reload_conf()")

    async def _set(self, kind: str, *, failing: bool) -> None:
        async with Redis.from_url(self._stores.redis_url) as redis:
            if kind == "Postgres is read-only":
                await self.set_postgres(default_transaction_read_only="on" if failing else "off")
            elif kind == "Redis refuses writes":
                await redis.config_set("min-replicas-to-write", int(failing))
            elif kind == "Redis loses everything" and failing:
                await redis.flushall()
            elif failing:
                await self._run(
                    """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                       WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"""
                )

    async def _run(self, *statements: str) -> None:
        async with await psycopg.AsyncConnection.connect(self._stores.database_url, autocommit=True) as connection:
            for statement in statements:
                await connection.execute(statement)
