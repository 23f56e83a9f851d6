"""One queue for all of a node's speech work, ordered by who would notice a delay first."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

STALLED_S = 60.0
RUNNING_DRY_S = 0.45
"""A reply with less sound than this in hand goes before all else. It covers a job under way, and the reply's own."""
LOAD_SPAN_S, SPARE_LOAD = 4.0, 0.3


@dataclass
class Need:
    """Who waits for some work. It is read whenever a worker comes free, so its owner may change it meanwhile."""

    waiting_since: float | None = None
    """A caller has heard nothing since this `time.monotonic()`."""
    runs_dry_at: float | None = None
    """A reply is playing, and would break off at this time."""
    wanted_by: float = float("inf")
    """Nobody waits yet, but somebody will."""

    def rank(self, now: float) -> tuple[int, float]:
        if self.runs_dry_at is not None:
            return (0 if self.runs_dry_at - now < RUNNING_DRY_S else 2), self.runs_dry_at
        return (2, self.wanted_by) if self.waiting_since is None else (1, self.waiting_since)


class Scheduler:
    """Jobs are short, since none can be pre-empted. A call awaits each of its own, which bounds the queue."""

    def __init__(self, workers: int) -> None:
        self._jobs: list[tuple[Need, Future[Any], Callable[[], Any]]] = []
        self._changed = threading.Condition()
        self._closed = False
        self._busy_since: dict[threading.Thread, float] = {}
        self._busy_s, self._counted_at = 0.0, 0.0
        self._workers = [threading.Thread(target=self._work, name="speech", daemon=True) for _ in range(workers)]
        for worker in self._workers:
            worker.start()

    @property
    def is_stalled(self) -> bool:
        """Every worker has died, or has been at one job for far longer than any takes."""
        stale = time.monotonic() - STALLED_S
        return not any(each.is_alive() and self._busy_since.get(each, math.inf) > stale for each in self._workers)

    @property
    def has_time(self) -> bool:
        """Work that may be thrown away would delay nobody."""
        return not self._jobs and len(self._busy_since) < len(self._workers) and self.load < SPARE_LOAD

    @property
    def load(self) -> float:
        """The share of the last few seconds for which the workers were busy."""
        return self._busy_lately_s(time.monotonic()) / LOAD_SPAN_S / len(self._workers)

    async def run(self, need: Need, job: Callable[[], T]) -> T:
        """If this is cancelled, a job that has not started never does."""
        future: Future[T] = Future()
        with self._changed:
            if self._closed:
                raise RuntimeError("The speech models have been closed.")
            self._jobs.append((need, future, job))
            self._changed.notify()
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        """Blocks until the jobs under way have ended."""
        with self._changed:
            self._closed = True
            for _, future, _ in self._jobs:
                future.cancel()
            self._changed.notify_all()
        for worker in self._workers:
            worker.join()

    def _busy_lately_s(self, now: float) -> float:
        return self._busy_s * math.exp((self._counted_at - now) / LOAD_SPAN_S)

    def _work(self) -> None:
        while self._do_next():
            pass

    def _do_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            if self._closed:
                return False
            now = time.monotonic()
            _, future, job = self._jobs.pop(min(range(len(self._jobs)), key=lambda i: self._jobs[i][0].rank(now)))
        if future.set_running_or_notify_cancel():
            self._busy_since[threading.current_thread()] = now
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
            with self._changed:
                ended = time.monotonic()
                self._busy_s, self._counted_at = self._busy_lately_s(ended) + ended - now, ended
                del self._busy_since[threading.current_thread()]
        return True
