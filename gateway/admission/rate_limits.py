"""How often one source, and all of a tenant's sources together, may do a thing on all nodes."""

import hashlib
import time
from collections import Counter
from contextlib import suppress

from gateway.channel import Refused
from memory.errors import StoreUnavailable
from memory.recall.pack import redis_faults
from memory.tenant import TenantMemory

MAX_SOURCES = 100_000
SOURCES_WORTH = 20
"""A tenant may do as much as this many sources."""

_COUNT = """
for which, key in ipairs(KEYS) do
    if tonumber(redis.call('GET', key) or 0) >= tonumber(ARGV[which]) then return which end
end
for _, key in ipairs(KEYS) do
    if redis.call('INCR', key) == 1 then redis.call('EXPIRE', key, 60) end
end
return 0
"""
"""Returns the place of the first key that is at its limit, from 1; or counts against each, and returns 0."""


class Rate:
    """Counted in Redis, for a minute from the first use. While Redis is down, each node counts for itself."""

    def __init__(self, what: str, per_minute: int | None) -> None:
        """With no `per_minute` there is no limit."""
        self._what = what
        self._per_minute = per_minute
        self._minute = 0
        self._counted_here: Counter[str] = Counter()

    async def check(self, memory: TenantMemory, source: str) -> None:
        """What is refused is not counted, so one source cannot use up its tenant's allowance."""
        if self._per_minute is None:
            return
        everyone, most = f"sameline:{memory.tenant}:rate:{self._what}", self._per_minute * SOURCES_WORTH
        limits = {f"{everyone}:{hashlib.sha256(source.encode()).hexdigest()[:32]}": self._per_minute, everyone: most}
        match await self._count(memory, limits):
            case 1:
                raise Refused(f"Too many {self._what}: the limit is {self._per_minute} a minute. Wait a little.")
            case 2:
                raise Refused(f"This agent has had its limit of {most:,} {self._what} in a minute. Wait a little.")

    async def _count(self, memory: TenantMemory, limits: dict[str, int]) -> int:
        if "Redis" not in memory.changes.down:
            with suppress(StoreUnavailable), redis_faults():
                return int(await memory.stores.redis.eval(_COUNT, len(limits), *limits, *limits.values()))
        if (minute := int(time.monotonic() // 60)) != self._minute or len(self._counted_here) > MAX_SOURCES:
            self._minute, self._counted_here = minute, Counter()
        for which, (key, limit) in enumerate(limits.items(), 1):
            if self._counted_here[key] >= limit:
                return which
        self._counted_here.update(limits.keys())
        return 0
