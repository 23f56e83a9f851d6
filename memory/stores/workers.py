"""Chores that a node repeats for as long as it runs, through any outage."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

from memory.stores.retries import STORE_BACKOFF

logger = logging.getLogger(__name__)

Chores = Mapping[str, tuple[Callable[[], Awaitable[Any]], float]]
"""By name: something to do again and again, and the pause in seconds after each time."""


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
