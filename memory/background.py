"""What all work on procrastinate shares: a worker that outlives an outage, and faults that quote nobody."""

import asyncio
import hashlib
import logging
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from procrastinate import App
from psycopg_pool import AsyncConnectionPool

from memory.retries import STORE_BACKOFF
from memory.stores.database import Database, connection_pool

logger = logging.getLogger(__name__)

QUEUE_CONNECTIONS = 3

Chores = Mapping[str, tuple[Callable[[], Awaitable[Any]], float]]
"""By name: something to do again and again, and the pause in seconds after each time."""


class JobFailed(Exception):
    """Says where and how, without the original's message, which may quote a customer and would be logged."""


def queue_name(kind: str, tenant: str) -> str:
    """Hashed, because it becomes part of a NOTIFY channel's name, which has 63 bytes at most."""
    return f"{kind}-{hashlib.sha256(tenant.encode()).hexdigest()[:16]}"


@contextmanager
def without_message() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise JobFailed(f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__))}") from None


@asynccontextmanager
async def connected(app: App, database: Database) -> AsyncIterator[None]:
    async with connection_pool(database.url, QUEUE_CONNECTIONS, check=AsyncConnectionPool.check_connection) as pool:
        await app.open_async(pool)
        yield


@asynccontextmanager
async def repeating(chores: Chores) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(_repeat(*chore), name=name) for name, chore in chores.items()]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _repeat(action: Callable[[], Awaitable[Any]], pause_s: float) -> None:
    task = asyncio.current_task()
    assert task is not None
    failures = 0
    while True:
        try:
            await action()
            failures = 0
        except Exception as error:
            if not failures:
                logger.warning("The %s stopped (%s), and will start again.", task.get_name(), type(error).__name__)
            failures += 1
        # A worker that is cancelled while Postgres is away raises that fault in place of the cancellation.
        if task.cancelling():
            return
        await asyncio.sleep(STORE_BACKOFF.pause_s(failures) if failures else pause_s)
