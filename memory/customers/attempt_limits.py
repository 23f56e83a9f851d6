"""Limits on guesses and sends. They are counted in Postgres, so no new conversation or restart resets them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from memory.stores.database import Transaction


@dataclass(frozen=True)
class Limit:
    per_hour: int
    per_day: int


PER_PERSON = Limit(5, 15)
"""For one customer, number, address or conversation."""
PER_SOURCE = Limit(30, 100)
"""For one client address or calling number, which an office or a mobile network may share."""


async def take(tx: Transaction, kind: str, limits: Mapping[str, Limit]) -> list[int] | None:
    """Count one attempt against each subject, before it is made. None, and nothing counted, if any is at its limit."""
    by_hash = {_hashed(subject): limit for subject, limit in limits.items()}
    subjects = sorted(by_hash)
    await tx.execute(
        "SELECT pg_advisory_xact_lock(hashtextextended(each, 0)) FROM unnest(%s::text[]) each", (subjects,)
    )
    counted = await tx.execute(
        """SELECT subject, count(*) AS in_day, count(*) FILTER (WHERE at > now() - interval '1 hour') AS in_hour
           FROM attempts WHERE kind = %s AND subject = ANY(%s) AND at > now() - interval '1 day' GROUP BY subject""",
        (kind, subjects),
    )
    counts = {row["subject"]: (row["in_hour"], row["in_day"]) for row in await counted.fetchall()}
    for subject, limit in by_hash.items():
        in_hour, in_day = counts.get(subject, (0, 0))
        if in_hour >= limit.per_hour or in_day >= limit.per_day:
            return None
    taken = await tx.execute(
        "INSERT INTO attempts (kind, subject) SELECT %s, unnest(%s::text[]) RETURNING id", (kind, subjects)
    )
    return [row["id"] for row in await taken.fetchall()]


async def give_back(tx: Transaction, attempt_ids: list[int]) -> None:
    """An attempt that succeeded does not count. Earlier failures still do."""
    await tx.execute("DELETE FROM attempts WHERE id = ANY(%s)", (attempt_ids,))


async def forget_subjects(tx: Transaction, subjects: list[str]) -> None:
    await tx.execute("DELETE FROM attempts WHERE subject = ANY(%s)", ([_hashed(subject) for subject in subjects],))


def _hashed(subject: str) -> str:
    return hashlib.sha256(subject.encode()).hexdigest()
