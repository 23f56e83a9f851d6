"""The recall pack: all that the gate may need of one customer, loaded before it is needed and cached in Redis."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import TypeAdapter, ValidationError
from redis.asyncio import Redis
from redis.exceptions import RedisError

from memory.customers.consent import Consent, standing_consent
from memory.disclosure import Given
from memory.errors import StoreUnavailable
from memory.recall.given import load_given
from memory.recall.search import Item, latest
from memory.records.store import MAX_RECORDS_READ
from memory.stores.database import Transaction

TTL_S = 3600
MAX_UNCONFIRMED = 10


@dataclass(frozen=True)
class RecordHead:
    """That a record exists. What it says stays in the system of record."""

    reference: str
    kind: str
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    conversation_id: str | None


@dataclass(frozen=True)
class Unconfirmed:
    """A conversation that is the customer's on someone's word alone."""

    id: str
    at: datetime
    channel: str
    filed: bool = True
    """False: the name was only like theirs, so it is filed under someone else, with its records."""


@dataclass(frozen=True)
class Pack:
    customer_id: str
    revision: str | None = None
    """None for someone whom the business's login knows, and we do not yet."""
    name: str | None = None
    name_heard: bool = False
    established: bool = False
    """A phone number or e-mail address of theirs is proved. Until then, all we have is a caller's word."""
    reset_at: datetime | None = None
    erasure_requested_at: datetime | None = None
    consent: Consent | None = None
    items: tuple[Item, ...] = ()
    given: Given = field(default_factory=Given)
    records: tuple[RecordHead, ...] = ()
    unconfirmed: tuple[Unconfirmed, ...] = ()


_JSON = TypeAdapter(Pack)


@contextmanager
def redis_faults() -> Iterator[None]:
    try:
        yield
    except (RedisError, OSError) as error:
        raise StoreUnavailable(f"Redis did not answer ({type(error).__name__}).") from error


async def load_pack(tx: Transaction, redis: Redis, tenant: str, customer_id: str) -> Pack | None:
    """Postgres says which revision is current, so a stale copy is never used.

    The row stays locked until the copy is written, so a forget cannot slip in between and leave one behind.
    """
    found = await tx.execute(
        """SELECT revision::text, name, name_heard, reset_at, erasure_requested_at,
                  EXISTS (SELECT FROM identifiers
                          WHERE customer_id = id AND proved AND kind IN ('phone', 'email')) AS established
           FROM customers WHERE id = %s FOR KEY SHARE""",
        (customer_id,),
    )
    if (head := await found.fetchone()) is None:
        return None
    with redis_faults(), suppress(ValidationError):
        cached = _JSON.validate_json(await redis.get(_key(tenant, customer_id)) or "")
        if cached.revision == head["revision"]:
            return cached
    pack = Pack(
        customer_id,
        **head,
        consent=await standing_consent(tx, customer_id),
        items=tuple(await latest(tx, customer_id)),
        given=await load_given(tx, customer_id),
        records=await _record_heads(tx, customer_id),
        unconfirmed=await _unconfirmed(tx, customer_id, head["reset_at"]),
    )
    with redis_faults():
        await redis.set(_key(tenant, customer_id), _JSON.dump_json(pack), ex=TTL_S)
    return pack


async def drop_pack(tx: Transaction, redis: Redis, tenant: str, customer_id: str) -> bool:
    """Take the cached copy away, and keep any new one from being made until `tx` ends. False: no such customer."""
    locked = await tx.execute("SELECT FROM customers WHERE id = %s FOR UPDATE", (customer_id,))
    with redis_faults():
        await redis.delete(_key(tenant, customer_id))
    return locked.rowcount == 1


def dialogue_key(tenant: str, conversation_id: str) -> str:
    return f"sameline:{tenant}:dialogue:{conversation_id}"


def _key(tenant: str, customer_id: str) -> str:
    return f"sameline:{tenant}:pack:{customer_id}"


async def _record_heads(tx: Transaction, customer_id: str) -> tuple[RecordHead, ...]:
    found = await tx.execute(
        """SELECT reference, kind, created_at, updated_at, expires_at, conversation_id FROM records
           WHERE customer_id = %s ORDER BY created_at DESC LIMIT %s""",
        (customer_id, MAX_RECORDS_READ),
    )
    return tuple(RecordHead(**row) for row in await found.fetchall())


async def _unconfirmed(tx: Transaction, customer_id: str, reset_at: datetime | None) -> tuple[Unconfirmed, ...]:
    """Those with an episode, those that may yet get one, and those that may be theirs."""
    found = await tx.execute(
        """SELECT id, min(at) AS at, channel, bool_or(filed) AS filed FROM (
               SELECT conversation_id AS id, at, channel, true AS filed FROM episodes
               WHERE customer_id = %(customer)s AND NOT confirmed AND deleted_at IS NULL
               UNION ALL
               SELECT id, started_at, channel, true FROM conversations
               WHERE customer_id = %(customer)s AND NOT confirmed AND summarised_at IS NULL
                 AND started_at > coalesce(%(reset_at)s::timestamptz, '-infinity')
               UNION ALL
               SELECT id, started_at, channel, false FROM conversations
               WHERE maybe_customer_id = %(customer)s AND NOT confirmed
                 AND started_at > coalesce(%(reset_at)s::timestamptz, '-infinity')
           ) AS unconfirmed GROUP BY id, channel ORDER BY at DESC LIMIT %(most)s""",
        {"customer": customer_id, "reset_at": reset_at, "most": MAX_UNCONFIRMED},
    )
    return tuple(Unconfirmed(**row) for row in await found.fetchall())
