"""Trying again: the one rule for how long to wait, and the loop for work that is not on the job queue."""

import asyncio
import itertools
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from memory.errors import StoreUnavailable

Result = TypeVar("Result")


@dataclass(frozen=True)
class Backoff:
    """A pause that doubles after each failure, up to a limit."""

    first_s: float
    longest_s: float
    tries: int | None = None
    """None: it never gives up."""
    longest_asked_s: float = 86_400.0
    """The most that a provider's `Retry-After` counts for."""

    def pause_s(
        self, failures: int, asked_s: float | None = None, chance: Callable[[], float] = random.random
    ) -> float:
        """After this many failures in a row. Up to half is taken off by chance, to spread out what failed together."""
        doubled_s = min(self.first_s * 2.0 ** min(failures - 1, 64), self.longest_s)
        return max(doubled_s * (1 - chance() / 2), min(asked_s or 0, self.longest_asked_s))

    def pause_after(self, fault: BaseException, failures: int) -> float | None:
        """None if it is time to give up. A fault may say that it is `permanent`, or give a `retry_after_s`."""
        if getattr(fault, "permanent", False) or (self.tries is not None and failures >= self.tries):
            return None
        return self.pause_s(failures, getattr(fault, "retry_after_s", None))


STORE_BACKOFF = Backoff(first_s=0.25, longest_s=1)
"""For Postgres and Redis, so that work goes on within a second of their return."""


async def retrying(
    action: Callable[[], Awaitable[Result]],
    backoff: Backoff = STORE_BACKOFF,
    on: type[Exception] | tuple[type[Exception], ...] = StoreUnavailable,
) -> Result:
    """Do it until it succeeds. Any other kind of fault is raised at once, and so is the last that `backoff` allows."""
    for failures in itertools.count(1):
        try:
            return await action()
        except on as fault:
            if (pause_s := backoff.pause_after(fault, failures)) is None:
                raise
        await asyncio.sleep(pause_s)
    raise AssertionError("counting does not end")
