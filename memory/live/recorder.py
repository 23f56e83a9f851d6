"""Writing one conversation to Postgres in the background: its turns, its audit trail and whom it is filed under."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from psycopg.types.json import Jsonb

from memory.admin.erasure import drop_if_unused, stop_pointing
from memory.admin.merges import surviving
from memory.conversation_log.store import Earlier, LogEntry, insert_turn
from memory.customers.audit import acting_as, audit
from memory.customers.change_notices import notify, touch
from memory.customers.profiles import new_customer_id
from memory.errors import StoreUnavailable
from memory.facts.store import remember
from memory.live.attribution import Attribution, choose_attribution, write_attribution
from memory.live.identity import ClaimedName, Identity
from memory.live.ownership import part_from
from memory.stores.database import Database, Transaction
from memory.stores.retries import STORE_BACKOFF
from memory.tenant import TenantMemory

log = logging.getLogger(__name__)

RENEW_S = 30.0
GATHER_S = 0.5
"""What comes this close together is written in one transaction. A customer's words do not wait for more."""
STORED_S = 1.0
"""How long anyone waits to hear that a turn is stored."""
MAX_UNWRITTEN = 2000
"""Turns and notes. At this many the conversation is ended, so that none has to be dropped."""
OUTAGE_S = 3600.0
"""How long after its end a conversation waits for Postgres to come back."""


@dataclass(frozen=True)
class _Note:
    event: str
    turn: int
    detail: dict[str, Any] = field(default_factory=dict)


_Change = Callable[[Transaction], Awaitable[None]]
_Item = LogEntry | _Note | _Change


class ConversationRecorder:
    def __init__(self, memory: TenantMemory, identity: Identity, conversation_id: str, channel: str) -> None:
        self.id = conversation_id
        self.next_turn = 0
        self.attribution: Attribution | None = None
        self.introduced: ClaimedName | None = None
        """Who the person has said they are, other than in answer to a check."""
        self.superseded = False
        """Another node has taken the conversation up, which ends it here and not in the log."""
        self.starts_with_a_turn = False
        """Its first turn is already under way, so the two are stored together."""
        self._holding = self._announced_holding = 0
        self._memory = memory
        self._identity = identity
        self._channel = channel
        self._new_id = new_customer_id()
        self._unwritten: deque[_Item] = deque()
        self._left_by: str | None = None
        self._wishes: deque[tuple[str, LogEntry]] = deque()
        self._end_reason: str | None = None
        self._due = asyncio.Event()
        self._urgent = asyncio.Event()
        self._lock = asyncio.Lock()
        self._unchecked = True
        """The conversation's own row must be written, even if nothing is queued."""
        self._owes_episode = True
        self._caught_up = asyncio.Event()
        self._behind = False
        """Postgres has failed or been slow since the last write, so nobody waits for it."""

    @property
    def ended(self) -> bool:
        return self._end_reason is not None

    @property
    def full(self) -> bool:
        return len(self._unwritten) >= MAX_UNWRITTEN

    @property
    def end_reason(self) -> str | None:
        return self._end_reason

    def take_up(self, earlier: Earlier) -> None:
        self.next_turn, self._holding = earlier.next_turn, earlier.holding + 1
        if earlier.customer_id:
            self.attribution = Attribution(earlier.customer_id, earlier.confirmed)
            self._identity.involve(earlier.customer_id)

    def add_turn(self, entry: LogEntry, gate: dict[str, Any], remember_for: str | None) -> None:
        """`remember_for` is the verified, consenting customer whose stated preferences are kept at once."""
        self._queue(entry, _Note("gate", entry.number, gate))
        self.next_turn = entry.number + 1
        if remember_for:
            self._wishes.append((remember_for, entry))
        if entry.customer_text:
            self.hurry()

    async def turns_stored(self) -> None:
        """Return once the turns so far would survive this node. With Postgres down or slow, they stay queued."""
        if self._behind or not self._holds_turns:
            return
        self._caught_up.clear()
        self.hurry()
        try:
            async with asyncio.timeout(STORED_S):
                await self._caught_up.wait()
        except TimeoutError:
            self._fall_behind()

    def note(self, event: str, **detail: Any) -> None:
        self._queue(_Note(event, self.next_turn, detail))

    def later(self, change: _Change) -> None:
        """Have it made in order, after the turns so far."""
        self._queue(change)

    def start_afresh(self, not_of: str) -> None:
        """From this turn on it is someone else's conversation, and what it has stored stays where it is."""
        self.introduced, self._new_id = None, new_customer_id()
        self._wishes.clear()
        self._left_by = not_of
        devices = [each.value for each in self._identity.identifiers if each.kind in ("device", "handle")]
        self.later(
            partial(
                part_from,
                tenant=self._memory.tenant,
                customer_id=not_of,
                conversation_id=self.id,
                turn=self.next_turn,
                devices=devices,
            )
        )
        self.note("disowned")
        self.hurry()

    def end(self, reason: str) -> None:
        self._end_reason = self._end_reason or reason
        self.hurry()

    def hurry(self) -> None:
        """Write what is queued without waiting for more."""
        self._urgent.set()
        self._due.set()

    async def run(self, on_ended: Callable[[], Awaitable[None]]) -> None:
        """Write whatever is due until the end is stored, and then call `on_ended` if it may need an episode."""
        self._memory.changes.follow(self._check_holding, self._memory.tenant, [self._watch_key])
        try:
            if self.starts_with_a_turn:
                self._due.set()
                await self._until_due()
            await self._write_until_ended(on_ended)
        finally:
            self._memory.changes.unfollow(self._check_holding)
            self._fall_behind()

    @property
    def _holds_turns(self) -> bool:
        return any(isinstance(item, LogEntry) for item in self._unwritten)

    def _check_holding(self) -> None:
        self._unchecked = True
        self._due.set()

    def _fall_behind(self) -> None:
        self._behind = True
        self._caught_up.set()

    @property
    def _watch_key(self) -> str:
        return f"holding:{self.id}"

    async def _write_until_ended(self, on_ended: Callable[[], Awaitable[None]]) -> None:
        waited_s, failures = 0.0, 0
        while waited_s < OUTAGE_S:
            self._due.clear()
            self._urgent.clear()
            ending = self._end_reason is not None
            try:
                await self.flush()
                await self._keep_wishes()
                if self.superseded or (ending and not self._owes_episode):
                    return
                if ending:
                    await on_ended()
                    return
            except StoreUnavailable:
                self._fall_behind()
                pause_s = STORE_BACKOFF.pause_s(failures := failures + 1)
                waited_s += pause_s if ending else 0
                await asyncio.sleep(pause_s)
            else:
                failures = 0
                await self._until_due()
        log.error("Conversation %s could not be stored: Postgres has been down for an hour.", self.id)

    async def _until_due(self) -> None:
        """Or until the conversation must be renewed. What someone else has flushed meanwhile is no longer due."""
        with suppress(TimeoutError):
            async with asyncio.timeout(RENEW_S):
                while True:
                    await self._due.wait()
                    await self._gather()
                    async with self._lock:
                        if self._unwritten or self._wishes or self._unchecked or self.ended:
                            return
                        self._due.clear()
                        self._urgent.clear()

    async def _gather(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GATHER_S):
                await self._urgent.wait()

    async def owner(self) -> str:
        """The customer to store something under, made if there is none. Raises `StoreUnavailable`."""
        await self.flush(needed=True)
        if self.attribution is None:
            raise StoreUnavailable("The customer was removed meanwhile.")
        return self.attribution.customer_id

    async def flush(self, *, needed: bool = False) -> None:
        async with self.flushing(self._memory.stores.database, needed=needed):
            pass

    @asynccontextmanager
    async def flushing(self, database: Database, *, needed: bool = False) -> AsyncIterator[Transaction]:
        """A transaction that has written all that is queued, for whatever must be stored with it or not at all."""
        identity = self._identity
        async with self._lock:
            if self.attribution and self.attribution.customer_id == self._left_by:
                self.attribution = None
            self._left_by = None
            batch, self._unchecked = list(self._unwritten), False
            needed = needed or (identity.decide().may_remember and self.next_turn > 1)
            async with database.tenant(self._memory.tenant) as tx:
                await identity.follow_leads(tx)
                involved = set(identity.involved)
                identity.note_forgotten(involved - await surviving(tx, involved, identity.started_at))
                attribution = await self._file(tx, needed)
                if identity.erased:
                    await tx.execute("DELETE FROM conversations WHERE id = %s", (self.id,))
                else:
                    await self._write(tx, attribution, batch)
                    await self._hand_over(tx, attribution)
                    for customer_id in sorted(identity.forgotten_others):
                        await stop_pointing(tx, customer_id, [self.id])
                yield tx
            for _ in batch:
                self._unwritten.popleft()
            self.attribution, self._announced_holding = attribution, self._holding
            if attribution:
                identity.involve(attribution.customer_id)
            self._behind = False
            if not self._holds_turns:
                self._caught_up.set()

    def _queue(self, *items: _Item) -> None:
        self._unwritten.extend(items)
        self._due.set()

    async def _file(self, tx: Transaction, needed: bool) -> Attribution | None:
        identity, current = self._identity, self.attribution
        if identity.erased:
            # Nothing said before the erasure may name the customer that a later record is stored under.
            attribution = Attribution(self._new_id + "r", new=True) if needed else None
            if attribution:
                await tx.execute(
                    "INSERT INTO customers (id, provisional) VALUES (%s, true) ON CONFLICT DO NOTHING",
                    (attribution.customer_id,),
                )
            return attribution
        attribution = await choose_attribution(
            tx, identity, current, self._new_id, claim=self.introduced, needed=needed
        )
        if (
            attribution is None
            or attribution == current
            or await write_attribution(tx, self._memory.tenant, identity, attribution)
        ):
            return attribution
        return None

    async def _write(self, tx: Transaction, attribution: Attribution | None, batch: list[_Item]) -> None:
        identity = self._identity
        if self._holding != self._announced_holding:
            await notify(tx, self._memory.tenant, self._watch_key)
        written = await tx.execute(
            """INSERT INTO conversations AS old (id, channel, customer_id, confirmed, candidates, evidence, device,
                                                 started_at, holding, maybe_customer_id, ended_at, end_reason,
                                                 summarised_at)
               VALUES (%(id)s, %(channel)s, (SELECT id FROM customers WHERE id = %(customer)s), %(confirmed)s,
                       %(candidates)s, %(evidence)s, %(device)s, %(started_at)s, %(holding)s,
                       (SELECT id FROM customers WHERE id = %(maybe)s),
                       CASE WHEN %(end_reason)s::text IS NOT NULL THEN now() END, %(end_reason)s,
                       CASE WHEN %(ends_as_nobodys)s THEN now() END)
               ON CONFLICT (tenant, id) DO UPDATE
               SET customer_id = CASE WHEN %(refiled)s THEN excluded.customer_id ELSE old.customer_id END,
                   confirmed = CASE WHEN %(refiled)s THEN excluded.confirmed ELSE old.confirmed END,
                   maybe_customer_id
                       = CASE WHEN %(refiled)s THEN excluded.maybe_customer_id ELSE old.maybe_customer_id END,
                   candidates = ARRAY(SELECT DISTINCT unnest(old.candidates || excluded.candidates)),
                   evidence = excluded.evidence, seen_at = now(),
                   summarised_at = CASE WHEN old.customer_id IS NULL THEN excluded.summarised_at END,
                   ended_at = excluded.ended_at, end_reason = excluded.end_reason, holding = excluded.holding
               WHERE old.holding <= excluded.holding RETURNING summarised_at""",
            {
                "id": self.id,
                "channel": self._channel,
                "customer": attribution and attribution.customer_id,
                "confirmed": bool(attribution and attribution.confirmed),
                "maybe": attribution and attribution.maybe,
                # Otherwise an operator's merge, or the owner's word in another conversation, would be undone.
                "refiled": attribution is not None and attribution != self.attribution,
                "candidates": sorted(identity.involved),
                "evidence": Jsonb(identity.describe()),
                "device": next((each.value for each in identity.identifiers if each.kind == "device"), None),
                "started_at": identity.started_at,
                "holding": self._holding,
                "end_reason": self._end_reason,
                # With the log off, the job that writes episodes is also what deletes the turns.
                "ends_as_nobodys": self.ended and not attribution and self._memory.settings.policy.log_days > 0,
            },
        )
        self._owes_episode = not any(row["summarised_at"] for row in await written.fetchall())
        if not written.rowcount:
            self.superseded = True
            self.end("resumed")
        for item in batch:
            if isinstance(item, LogEntry):
                await insert_turn(tx, self.id, item, identity.opened_for)
            elif not isinstance(item, _Note):
                await item(tx)
            else:
                with acting_as(None):  # An operator's request may be what has this written now.
                    await audit(tx, item.event, None, self.id, item.turn, **item.detail)

    async def _hand_over(self, tx: Transaction, attribution: Attribution | None) -> None:
        """The conversation has turned out to be someone else's, and takes its records along."""
        old = self.attribution
        if old is None or attribution is None or old.customer_id == attribution.customer_id:
            return
        await touch(tx, self._memory.tenant, old.customer_id)
        await tx.execute(
            "UPDATE records SET customer_id = %s WHERE customer_id = %s AND conversation_id = %s",
            (attribution.customer_id, old.customer_id, self.id),
        )
        if old.new:
            self._identity.drop(old.customer_id)
            await drop_if_unused(tx, self._memory.stores.redis, self._memory.tenant, old.customer_id)

    async def _keep_wishes(self) -> None:
        memory = self._memory
        while self._wishes and not self._identity.erased:
            customer_id, entry = self._wishes[0]
            await remember(
                *(memory.stores.database, memory.embedder, memory.tenant, memory.settings),
                *(customer_id, entry.customer_text, self.id, entry.at),
            )
            if self._wishes:
                self._wishes.popleft()
