"""Consent to be remembered, kept as evidence: the words, the time and the channel. The latest one stands."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.stores.database import Transaction


@dataclass(frozen=True)
class Consent:
    granted: bool
    words: str
    channel: str
    at: datetime


async def record_consent(
    tx: Transaction,
    customer_id: str,
    *,
    granted: bool,
    words: str,
    channel: str,
    conversation_id: str | None = None,
    effective: bool = True,
) -> None:
    """A no takes its own conversation out of memory for good, and ends every link, since each rested on consent."""
    await tx.execute(
        """INSERT INTO consents (customer_id, conversation_id, granted, effective, words, channel)
           VALUES (%s, %s, %s, %s, %s, %s)""",
        (customer_id, conversation_id, granted, effective, words, channel),
    )
    if effective and not granted:
        await tx.execute("UPDATE identifiers SET linked_until = NULL WHERE customer_id = %s", (customer_id,))
    if conversation_id and not granted:
        for theirs in ("episodes SET {} conversation_id = %s", "facts SET {} source_episodes = ARRAY[%s::text]"):
            change = theirs.format("deleted_at = now() WHERE deleted_at IS NULL AND customer_id = %s AND")
            await tx.execute(f"UPDATE {change}", (customer_id, conversation_id))


async def give_effect(tx: Transaction, customer_id: str) -> None:
    """A code has proved the number that a new caller gave, so what they said then now counts."""
    await tx.execute("UPDATE consents SET effective = true WHERE customer_id = %s AND NOT effective", (customer_id,))


async def standing_consent(tx: Transaction, customer_id: str) -> Consent | None:
    found = await tx.execute(
        """SELECT granted, words, channel, at FROM consents
           WHERE customer_id = %s AND effective ORDER BY at DESC, id DESC LIMIT 1""",
        (customer_id,),
    )
    row = await found.fetchone()
    return Consent(**row) if row else None


async def has_consent(tx: Transaction, customer_id: str) -> bool:
    consent = await standing_consent(tx, customer_id)
    return consent is not None and consent.granted


async def refused_in(tx: Transaction, customer_id: str, conversation_id: str | None, by: datetime | None) -> bool:
    """Whether the last word on being remembered was no: in that conversation, or else as it stood by then.

    The audit trail is asked, since the word of someone who was not verified is on no customer's file.
    """
    found = await tx.execute(
        """SELECT NOT granted AS refused FROM (
               SELECT (detail -> 'granted')::boolean AS granted, 1 AS rank, id FROM audit
               WHERE conversation_id = %(conversation)s AND event = 'consent'
               UNION ALL
               SELECT granted, 0, id FROM consents
               WHERE customer_id = %(customer)s AND effective AND at <= coalesce(%(by)s, clock_timestamp())
           ) AS said ORDER BY rank DESC, id DESC LIMIT 1""",
        {"customer": customer_id, "conversation": conversation_id, "by": by},
    )
    row = await found.fetchone()
    return bool(row and row["refused"])


async def consent_history(tx: Transaction, customer_id: str) -> list[dict[str, Any]]:
    found = await tx.execute(
        """SELECT granted, effective, words, channel, at, conversation_id FROM consents
           WHERE customer_id = %s ORDER BY at DESC, id DESC""",
        (customer_id,),
    )
    return await found.fetchall()
