"""Records: a customer's quotes, tickets and other business facts."""

import re
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any

from psycopg.types.json import Jsonb
from pydantic_core import to_jsonable_python

from memory.records.crm_removals import queue_removal
from memory.stores.database import Transaction

MAX_RECORDS_READ = 200

_COLUMNS = "reference, kind, summary, created_at, expires_at, fields, updated_at, channel, conversation_id"


@dataclass(frozen=True)
class Record:
    reference: str
    kind: str
    summary: str
    created_at: datetime
    expires_at: datetime | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    updated_at: datetime | None = None
    channel: str | None = None
    """Of the conversation that made it, if one did."""
    conversation_id: str | None = None


def new_reference() -> str:
    """Eight random digits: digits survive a phone line better than letters do."""
    return f"{secrets.randbelow(9000) + 1000}-{secrets.randbelow(9000) + 1000}"


def reference_key(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text.upper())


def looks_random(reference: str) -> bool:
    """For an operator's reference that is not marked either way. Counters and dates, however prefixed, are not."""
    body = max(re.split(r"[^A-Za-z0-9]+", reference), key=len)
    return len(body) >= 8 and len(list(groupby(body, str.isdigit))) >= 5


async def put_record(tx: Transaction, customer_id: str, record: Record, *, random_reference: bool) -> Record:
    """Replacing a record keeps the day and the conversation in which it was made."""
    stored = await tx.execute(
        f"""INSERT INTO records AS old (customer_id, reference, kind, summary, fields, random_reference,
                                        conversation_id, channel, created_at, updated_at, expires_at)
            VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
            ON CONFLICT (tenant, customer_id, reference) DO UPDATE
            SET kind = excluded.kind, summary = excluded.summary, fields = excluded.fields,
                expires_at = excluded.expires_at, crm_agreed_at = NULL,
                random_reference = excluded.random_reference OR old.channel IS NOT NULL,
                updated_at = CASE WHEN (old.summary, old.fields) = (excluded.summary, excluded.fields)
                                  THEN old.updated_at ELSE now() END
            RETURNING {_COLUMNS}""",
        (
            *(customer_id, record.reference, record.kind, record.summary, _json(record.fields), random_reference),
            *(record.conversation_id, record.channel, record.created_at, record.created_at, record.expires_at),
        ),
    )
    return Record(**(await stored.fetchall())[0])


async def update_record(
    tx: Transaction, customer_id: str, reference: str, summary: str | None, fields: Mapping[str, Any]
) -> Record | None:
    updated = await tx.execute(
        f"""UPDATE records SET summary = coalesce(%s, summary), fields = fields || %s, updated_at = now(),
                crm_agreed_at = NULL
            WHERE customer_id = %s AND reference = %s RETURNING {_COLUMNS}""",
        (summary, _json(fields), customer_id, reference),
    )
    row = await updated.fetchone()
    return Record(**row) if row else None


async def delete_record(tx: Transaction, customer_id: str, reference: str) -> bool:
    deleted = await tx.execute(
        "DELETE FROM records WHERE customer_id = %s AND reference = %s RETURNING crm_contact_id",
        (customer_id, reference),
    )
    if (row := await deleted.fetchone()) and row["crm_contact_id"]:
        await queue_removal(tx, row["crm_contact_id"], reference)
    return row is not None


async def records_of(
    tx: Transaction,
    customer_id: str,
    *,
    kind: str | None = None,
    reference: str | None = None,
    limit: int | None = MAX_RECORDS_READ,
) -> list[Record]:
    """Newest first."""
    found = await tx.execute(
        f"""SELECT {_COLUMNS} FROM records
            WHERE customer_id = %s AND lower(kind) = lower(coalesce(%s, kind)) AND reference = coalesce(%s, reference)
            ORDER BY created_at DESC LIMIT %s""",
        (customer_id, kind, reference, limit),
    )
    return [Record(**row) for row in await found.fetchall()]


async def owner_of_reference(tx: Transaction, customer_ids: list[str], key: str) -> tuple[str, str] | None:
    """Which of these customers has a record with this random reference, and how that reference is spelled."""
    found = await tx.execute(
        """SELECT customer_id, reference FROM records
           WHERE customer_id = ANY(%s) AND reference_key = %s AND random_reference LIMIT 1""",
        (customer_ids, key),
    )
    row = await found.fetchone()
    return (row["customer_id"], row["reference"]) if row else None


async def owners_of_references(tx: Transaction, customer_ids: Collection[str], keys: Collection[str]) -> set[str]:
    """Which of these customers have a record with one of these references, random or not."""
    found = await tx.execute(
        "SELECT customer_id FROM records WHERE customer_id = ANY(%s) AND reference_key = ANY(%s)",
        (list(customer_ids), list(keys)),
    )
    return {row["customer_id"] for row in await found.fetchall()}


async def records_of_tenant(tx: Transaction, kind: str | None, limit: int, offset: int) -> list[dict[str, Any]]:
    found = await tx.execute(
        f"""SELECT customer_id, {_COLUMNS} FROM records WHERE kind = coalesce(%s, kind)
            ORDER BY created_at DESC LIMIT %s OFFSET %s""",
        (kind, limit, offset),
    )
    return await found.fetchall()


def _json(fields: Mapping[str, Any]) -> Jsonb:
    return Jsonb(to_jsonable_python(dict(fields), fallback=str))
