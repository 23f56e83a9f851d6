"""Events for the business's own systems, and notices for people, from when they happen until they are delivered.

Storing one, or putting it off, queues a job for it: see migration 0009. Triggers store some: see migration 0006.
"""

from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from memory.stores.database import Transaction


@dataclass(frozen=True)
class Event:
    id: str
    body: dict[str, Any]
    """What is posted; or a notice's `text` and `subject`."""
    recipient: str | None = None
    """A notice's number or address."""
    tries: int = 0


async def subscribe(tx: Transaction, *, wanted: bool) -> None:
    if wanted:
        await tx.execute("INSERT INTO event_subscriptions DEFAULT VALUES ON CONFLICT DO NOTHING")
    else:
        await tx.execute("DELETE FROM event_subscriptions")
        await tx.execute("DELETE FROM events WHERE recipient IS NULL")


async def store(tx: Transaction, event: Event, after_s: float) -> None:
    await tx.execute(
        """INSERT INTO events (id, event, detail, recipient, conversation_id, customer_id, due_at)
           VALUES (%s, %s, %s, %s, %s, (SELECT id FROM customers WHERE id = %s), now() + make_interval(secs => %s))
           ON CONFLICT DO NOTHING""",
        (
            *(event.id, event.body.get("event", "notice"), Jsonb(event.body), event.recipient),
            *(event.body.get("conversation"), event.body.get("customer_id"), after_s),
        ),
    )


async def find(tx: Transaction, event_id: str) -> Event | None:
    """None if it has been delivered, or erased."""
    found = await tx.execute(
        """SELECT id, recipient, tries, jsonb_build_object(
               'id', id, 'event', event, 'tenant', tenant, 'at', at, 'customer_id', customer_id) || detail AS body
           FROM events WHERE id = %s""",
        (event_id,),
    )
    row = await found.fetchone()
    return Event(**row) if row else None


async def put_off(tx: Transaction, event: Event, pause_s: float) -> None:
    """After a try that failed. If two jobs have made that try, only one goes on."""
    await tx.execute(
        "UPDATE events SET tries = tries + 1, due_at = now() + make_interval(secs => %s) WHERE id = %s AND tries = %s",
        (pause_s, event.id, event.tries),
    )


async def remove(tx: Transaction, event_id: str) -> None:
    await tx.execute("DELETE FROM events WHERE id = %s", (event_id,))
