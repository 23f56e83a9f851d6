"""Limits on guesses and sends. They are counted in Postgres, so no new conversation or restart resets them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from psycopg.types.json import Jsonb

from memory.stores.database import Transaction


@dataclass(frozen=True)
class Limit:
    per_hour: int
    per_day: int


PER_PERSON = Limit(5, 15)
"""For one customer, number or address."""
PER_SOURCE = Limit(30, 100)
"""For one client address or calling number, which an office or a mobile network may share."""


Allowances = Mapping[tuple[str, str], Limit]
"""By the kind of attempt and its subject."""


async def take(tx: Transaction, kind: str, limits: Mapping[str, Limit]) -> list[int] | None:
    """Count one attempt against each subject, before it is made. None, and nothing counted, if any is at its limit."""
    return await take_all(tx, {(kind, subject): limit for subject, limit in limits.items()})


async def take_all(tx: Transaction, allowances: Allowances, with_room_in: Allowances | None = None) -> list[int] | None:
    """As `take`. Nothing is counted against `with_room_in`, but it must not be at its limit either."""
    rows = [
        {"kind": kind, "subject": _hashed(subject), "counts": (kind, subject) in allowances, **vars(limit)}
        for (kind, subject), limit in {**(with_room_in or {}), **allowances}.items()
    ]
    await tx.execute(
        "SELECT pg_advisory_xact_lock(hashtextextended(each, 0)) FROM unnest(%s::text[]) each",
        (sorted({row["subject"] for row in rows}),),
    )
    taken = await tx.execute(
        """WITH wanted AS (
               SELECT * FROM jsonb_to_recordset(%s) AS (kind text, subject text, counts bool, per_hour int, per_day int)
           )
           INSERT INTO attempts (kind, subject) SELECT kind, subject FROM wanted WHERE counts AND NOT EXISTS (
               SELECT FROM wanted, LATERAL (
                   SELECT count(*) AS in_day, count(*) FILTER (WHERE at > now() - interval '1 hour') AS in_hour
                   FROM attempts WHERE kind = wanted.kind AND subject = wanted.subject AND at > now() - interval '1 day'
               ) AS made WHERE in_hour >= per_hour OR in_day >= per_day
           ) RETURNING id""",
        (Jsonb(rows),),
    )
    return [row["id"] for row in await taken.fetchall()] or None


async def give_back(tx: Transaction, attempt_ids: list[int]) -> None:
    """An attempt that succeeded does not count. Earlier failures still do."""
    await tx.execute("DELETE FROM attempts WHERE id = ANY(%s)", (attempt_ids,))


async def forget_subjects(tx: Transaction, subjects: list[str]) -> None:
    await tx.execute("DELETE FROM attempts WHERE subject = ANY(%s)", ([_hashed(subject) for subject in subjects],))


def _hashed(subject: str) -> str:
    return hashlib.sha256(subject.encode()).hexdigest()
