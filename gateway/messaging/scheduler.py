"""When each thread takes its next turn: once its burst is over, after its last turn, and as the node has room."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable

from agent.safe_errors import where
from gateway.messaging.burst import Burst
from gateway.messaging.threads import Key
from memory.errors import StoreUnavailable

log = logging.getLogger(__name__)

MAX_WAITING_THREADS = 5000
"""In memory, for each tenant. Any more wait in the inbox until the sweep comes to them."""
PROBE_S = 0.002
BUSY_S = 0.002
"""A timer that fires this late means that the event loop has a queue."""
CALM_PROBES = 2
LONGEST_DEFERENCE_S = 0.1


class Schedule:
    def __init__(
        self,
        take_turn: Callable[[Key], Awaitable[bool]],
        at_once: int,
        intake_caught_up: Callable[[], Awaitable[None]],
        has_calls: Callable[[], bool],
    ) -> None:
        self._intake_caught_up = intake_caught_up
        self._has_calls = has_calls
        self._take_turn = take_turn
        self._room = asyncio.Semaphore(at_once)
        # A tenant with a backlog queues for its own share first, so another's thread is never behind all of it.
        self._shares: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(at_once))
        self._waiting: Counter[str] = Counter()
        self._starting = asyncio.Lock()
        self._bursts: dict[Key, Burst] = {}
        self._tasks: dict[Key, asyncio.Task[None]] = {}
        self._in_turn: set[Key] = set()
        self._stopping = False

    def __contains__(self, key: Key) -> bool:
        return key in self._tasks

    def wake(self, key: Key, wait_s: float) -> None:
        """A message has been stored."""
        if self._stopping or (key not in self._tasks and self._waiting[key[0]] >= MAX_WAITING_THREADS):
            return
        now, burst = time.monotonic(), self._bursts.get(key)
        self._bursts[key] = burst.joined(now) if burst else Burst.begun(now, wait_s)
        if key not in self._tasks:
            self._waiting[key[0]] += 1
            self._tasks[key] = asyncio.create_task(self._attend(key))

    async def stop(self, grace_s: float) -> None:
        """Turns that are under way get this long. All else stays in the inbox."""
        self._stopping = True
        if under_way := [self._tasks[key] for key in self._in_turn]:
            await asyncio.wait(under_way, timeout=grace_s)
        if unfinished := [task for task in self._tasks.values() if task.cancel()]:
            await asyncio.wait(unfinished, timeout=grace_s)

    async def _attend(self, key: Key) -> None:
        try:
            while key in self._bursts and not self._stopping:
                if (wait_s := self._bursts[key].over_at - time.monotonic()) > 0:
                    await asyncio.sleep(wait_s)
                    continue
                async with self._shares[key[0]], self._room:
                    await self._intake_caught_up()
                    if self._has_calls():
                        await self._give_way()
                    del self._bursts[key]
                    if not self._stopping and await self._turn(key) and key not in self._bursts:
                        self.wake(key, 0)
        finally:
            self._waiting[key[0]] -= 1
            del self._tasks[key]

    async def _give_way(self) -> None:
        """A call cannot wait, and a reply can. Turns start one by one, as the loop has slack."""
        async with self._starting:
            first_at, calm = time.monotonic(), 0
            while calm < CALM_PROBES and (probed_at := time.monotonic()) - first_at < LONGEST_DEFERENCE_S:
                await asyncio.sleep(PROBE_S)
                calm = calm + 1 if time.monotonic() - probed_at < PROBE_S + BUSY_S else 0

    async def _turn(self, key: Key) -> bool:
        """After a fault the messages are still in the inbox, and the sweep brings them round again."""
        self._in_turn.add(key)
        try:
            return await self._take_turn(key)
        except StoreUnavailable:
            return False
        except Exception as error:
            log.error("A turn of thread %s failed: %s", key[1], where(error))
            return False
        finally:
            self._in_turn.discard(key)
