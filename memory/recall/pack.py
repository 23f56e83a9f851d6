"""The recall pack: all that the gate may need of one customer, loaded before it is needed and cached in Redis."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from pydantic import TypeAdapter, ValidationError
from redis.asyncio import Redis
from redis.exceptions import RedisError

from memory.customers.consent import Consent, standing_consent
from memory.customers.duplicates import provisional_duplicates
from memory.disclosure import Given
from memory.errors import StoreUnavailable
from memory.recall.given import load_given
from memory.recall.search import Item, latest
from memory.records.store import MAX_RECORDS_READ
from memory.stores.database import Transaction

TTL_S = 3600
MAX_UNCONFIRMED = 10
_NAMES_A_DAY = (
    r"\m(appointment|booking|reservation|visit|(mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow)\M"
    r"|\d{4}-\d\d-\d\d|\d/\d\d?/\d\d|\d:\d\d|\d ?[ap]m\M"
    r"|\d(st|nd|rd|th)? (jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)"
)


@dataclass(frozen=True)
class RecordHead:
    """That a record exists. What it says stays in the system of record."""

    reference: str
    kind: str
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    conversation_id: str | None
    dated: bool = False
    """It names a day or a time of its own, as an appointment does."""


@dataclass(frozen=True)
class Unconfirmed:
    """A conversation that is the customer's on someone's word alone."""

    id: str
    at: datetime
    channel: str
    filed: bool = True
    """False: it is filed under a provisional customer, with its records."""


@dataclass(frozen=True)
class Pack:
    customer_id: str
    revision: str | None = None
    """None for someone whom the business's login knows, and we do not yet."""
    name: str | None = None
    name_heard: bool = False
    has_birth_date: bool = False
    has_email: bool = False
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
                  birth_date IS NOT NULL AS has_birth_date,
                  EXISTS (SELECT FROM identifiers WHERE customer_id = id AND kind = 'email' AND NOT provisional)
                      AS has_email
           FROM customers WHERE id = %s FOR KEY SHARE""",
        (customer_id,),
    )
    if (head := await found.fetchone()) is None:
        return None
    with redis_faults(), suppress(ValidationError):
        cached = _JSON.validate_json(await redis.get(_key(tenant, customer_id)) or "")
        if cached.revision == head["revision"]:
            return replace(cached, **head)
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


def long_code_key(tenant: str, address: str) -> str:
    return f"sameline:{tenant}:long_code:{hashlib.sha256(address.encode()).hexdigest()}"


def _key(tenant: str, customer_id: str) -> str:
    return f"sameline:{tenant}:pack:{customer_id}"


async def _record_heads(tx: Transaction, customer_id: str) -> tuple[RecordHead, ...]:
    found = await tx.execute(
        """SELECT reference, kind, created_at, updated_at, expires_at, conversation_id,
                  kind || ' ' || summary || ' ' || fields::text ~* %s AS dated
           FROM records WHERE customer_id = %s ORDER BY created_at DESC LIMIT %s""",
        (_NAMES_A_DAY, customer_id, MAX_RECORDS_READ),
    )
    return tuple(RecordHead(**row) for row in await found.fetchall())


async def _unconfirmed(tx: Transaction, customer_id: str, reset_at: datetime | None) -> tuple[Unconfirmed, ...]:
    """Those with an episode, those that may yet get one, and those that may be theirs."""
    duplicates = await provisional_duplicates(tx, customer_id)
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
               UNION ALL
               SELECT latest.*, false FROM unnest(%(duplicates)s::text[]) AS duplicate, LATERAL (
                   SELECT * FROM (
                       SELECT id, started_at AS at, channel FROM conversations WHERE customer_id = duplicate
                       UNION ALL
                       SELECT conversation_id, created_at, channel FROM records
                       WHERE customer_id = duplicate AND conversation_id IS NOT NULL
                   ) AS theirs ORDER BY at DESC LIMIT 1
               ) AS latest
           ) AS unconfirmed GROUP BY id, channel ORDER BY at DESC LIMIT %(most)s""",
        {"customer": customer_id, "reset_at": reset_at, "most": MAX_UNCONFIRMED, "duplicates": duplicates},
    )
    return tuple(Unconfirmed(**row) for row in await found.fetchall())
