"""Keeping one tenant and its CRM in step, behind the conversations' backs. One node does it at a time."""

import logging
import secrets
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from memory.crm.account import Account
from memory.crm.contract import PAGE, Crm, CrmFault
from memory.jobs.crm_pull import Puller
from memory.jobs.crm_push import Pusher
from memory.tenant import TenantMemory

log = logging.getLogger(__name__)

STEP_EVERY_S = 1.0
LEASE = timedelta(minutes=2)
SEARCH_LAG = timedelta(minutes=5)
RECHECKED_PAGES = 10
PUSHES_A_STEP = 100
LONGEST_PAUSE_STEPS = 60


class Sync:
    def __init__(self, account: Account, poll_s: float) -> None:
        self._account = account
        self._poll = timedelta(seconds=poll_s)
        self._node = secrets.token_hex(8)
        self._failures = 0
        self._resting = 0

    async def attempt(self, memory: TenantMemory) -> None:
        """A step, unless the CRM has been failing: then ever more are skipped."""
        if self._resting:
            self._resting -= 1
            return
        try:
            await self.step(memory)
        except CrmFault as fault:
            if not self._failures:
                log.warning("%s cannot use its CRM, and will go on trying. %s", memory.tenant, fault)
            self._failures += 1
            self._resting = min(2**self._failures, LONGEST_PAUSE_STEPS)
        else:
            if self._failures:
                log.warning("The CRM of %s is back.", memory.tenant)
            self._failures = 0

    async def step(self, memory: TenantMemory) -> None:
        crm = await self._account.checked()
        if (times := await self._hold()) is None:
            return
        pulled_at, now = times
        pusher = Pusher(self._account, crm, memory.settings.country)
        await self._push(pusher.removal)
        # Nobody is sent before the first pull, which finds those who are there already.
        if pulled_at is None or now - pulled_at >= self._poll:
            await self._pull(crm, Puller(crm, memory), pulled_at, now)
        await self._push(pusher.customer)

    async def release(self) -> None:
        """So that another node, or this one restarted, need not wait."""
        async with self._account.transaction() as tx:
            await tx.execute("UPDATE crm_accounts SET held_until = '-infinity' WHERE held_by = %s", (self._node,))

    async def _push(self, one: Callable[[], Awaitable[bool]]) -> None:
        for _ in range(PUSHES_A_STEP):
            if not (await one() and await self._hold()):
                return

    async def _pull(self, crm: Crm, puller: Puller, pulled_at: datetime | None, now: datetime) -> None:
        """Those checked longest ago, which finds deletions and merges; and then those that have changed."""
        for _ in range(RECHECKED_PAGES):
            async with self._account.transaction() as tx:
                found = await tx.execute(
                    "SELECT contact_id FROM crm_links WHERE checked_at < %s ORDER BY checked_at LIMIT %s", (now, PAGE)
                )
                ids = [row["contact_id"] for row in await found.fetchall()]
            if not (ids and await self._hold()):
                break
            await puller.pull(ids)
        since, after = pulled_at and pulled_at - SEARCH_LAG, None
        while ids := await crm.changed(since, after):
            if not await self._hold():
                return
            await puller.pull(ids)
            after = ids[-1]
        async with self._account.transaction() as tx:
            await tx.execute("UPDATE crm_accounts SET pulled_at = %s", (now,))

    async def _hold(self) -> tuple[datetime | None, datetime] | None:
        """When contacts were last pulled, and the time. None if another node is at work."""
        async with self._account.transaction() as tx:
            held = await tx.execute(
                """UPDATE crm_accounts SET held_by = %(node)s, held_until = now() + %(lease)s
                   WHERE held_by = %(node)s OR held_until < now() RETURNING pulled_at, now()""",
                {"node": self._node, "lease": LEASE},
            )
            row = await held.fetchone()
        return (row["pulled_at"], row["now"]) if row else None
