"""Marking a customer as changed, so that no node goes on using an old recall pack."""

import json

from memory.stores.database import Transaction

CHANNEL = "sameline_customer_changed"


async def touch(tx: Transaction, tenant: str, customer_id: str) -> bool:
    """Lock the customer, retire their recall pack and tell every node on commit. False if they no longer exist.

    Every transaction that writes something of a customer's calls this first. The lock puts it wholly before or
    wholly after a forget or a reset.
    """
    changed = await tx.execute("UPDATE customers SET revision = gen_random_uuid() WHERE id = %s", (customer_id,))
    await notify(tx, tenant, customer_id)
    return changed.rowcount == 1


async def notify(tx: Transaction, tenant: str, key: str) -> None:
    """On commit, wake whoever follows this key on any node's `Watch`."""
    await tx.execute("SELECT pg_notify(%s, %s)", (CHANNEL, json.dumps([tenant, key])))
