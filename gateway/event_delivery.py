"""Delivering the events and notices that Postgres holds, until each is taken or given up."""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from agent.senders import Notifier, SendFailed
from memory.queues import events
from memory.queues.job_queue import JobQueue
from memory.stores.retries import STORE_BACKOFF, Backoff

log = logging.getLogger(__name__)

KIND, JOB = "events", "deliver_event"
BACKOFF = Backoff(first_s=1, longest_s=3600, tries=110, longest_asked_s=3600)
"""About three days."""
EACH_TENANT_AT_ONCE = 8
BUSY_S = 5.0
STOP_S = 1.0


@asynccontextmanager
async def posting(queue: JobQueue, notifiers: Mapping[str, Notifier]) -> AsyncIterator[None]:
    """`notifiers` is by tenant. No event is stored for one that has nowhere to post them."""
    under_way: Counter[str] = Counter()

    async def deliver(tenant: str, event_id: str) -> None:
        # A tenant whose server is slow to answer must not fill every place.
        if len(notifiers) > 1 and under_way[tenant] >= EACH_TENANT_AT_ONCE:
            async with queue.database.tenant(tenant) as tx:
                return await queue.add(tx, KIND, JOB, tenant, after_s=BUSY_S, event_id=event_id)
        under_way[tenant] += 1
        try:
            await _try(queue, tenant, notifiers[tenant], event_id)
        finally:
            under_way[tenant] -= 1

    queue.register(JOB, deliver, STORE_BACKOFF)
    for tenant, notifier in notifiers.items():
        async with queue.database.tenant(tenant) as tx:
            await events.subscribe(tx, wanted=notifier.events is not None)
    async with queue.working(KIND, notifiers, EACH_TENANT_AT_ONCE * len(notifiers), STOP_S):
        yield


async def _try(queue: JobQueue, tenant: str, notifier: Notifier, event_id: str) -> None:
    async with queue.database.tenant(tenant) as tx:
        if (event := await events.find(tx, event_id)) is None:
            return
    pause_s = None
    try:
        await notifier.deliver(event)
    except SendFailed as fault:
        if (pause_s := BACKOFF.pause_after(fault, event.tries + 1)) is None:
            log.error("The %s of %s was given up: %s", event.body["event"], tenant, fault)
    async with queue.database.tenant(tenant) as tx:
        await (events.remove(tx, event.id) if pause_s is None else events.put_off(tx, event, pause_s))
