"""The audit trail. It names customers by id, and holds nothing that they said."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from psycopg.types.json import Jsonb

from memory.stores.database import Transaction

_actor: ContextVar[str | None] = ContextVar("actor", default=None)


@contextmanager
def acting_as(actor: str | None) -> Iterator[None]:
    """Name who makes the changes within this block: a key, the admin token or a command."""
    token = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(token)


async def audit(
    tx: Transaction,
    event: str,
    customer_id: str | None = None,
    conversation_id: str | None = None,
    turn: int | None = None,
    /,
    **detail: Any,
) -> None:
    await tx.execute(
        "INSERT INTO audit (event, customer_id, conversation_id, turn, detail, actor) VALUES (%s, %s, %s, %s, %s, %s)",
        (event, customer_id, conversation_id, turn, Jsonb(detail), _actor.get()),
    )


async def audit_trail(
    tx: Transaction, *, customer_id: str | None = None, gate: bool = True, limit: int | None = None, offset: int = 0
) -> list[dict[str, Any]]:
    """Newest first. A customer's trail takes in the conversations that are filed under them."""
    about = (
        "customer_id = %(id)s OR conversation_id = ANY(ARRAY(SELECT id FROM conversations WHERE customer_id = %(id)s))"
    )
    found = await tx.execute(
        f"""SELECT at, event, actor, customer_id, conversation_id, turn, detail FROM audit
            WHERE ({about if customer_id else "true"}) AND {"true" if gate else "event <> 'gate'"}
            ORDER BY id DESC LIMIT %(limit)s OFFSET %(offset)s""",
        {"id": customer_id, "limit": limit, "offset": offset},
    )
    return await found.fetchall()
