"""A verified customer's word on whether an unconfirmed conversation was theirs."""

from redis.asyncio import Redis

from memory.admin.erasure import drop_if_unused
from memory.admin.merges import refile
from memory.customers.change_notices import touch
from memory.stores.database import Transaction


async def settle_ownership(
    tx: Transaction, redis: Redis, tenant: str, customer_id: str, conversation_id: str, theirs: bool
) -> None:
    """One that was filed under them keeps its records there either way. One that was not brings them along."""
    if not await touch(tx, tenant, customer_id):
        return
    doubted = await tx.execute(
        """UPDATE conversations SET maybe_customer_id = NULL
           WHERE maybe_customer_id = %s AND id = %s AND NOT confirmed RETURNING customer_id""",
        (customer_id, conversation_id),
    )
    if (elsewhere := await doubted.fetchone()) and theirs:
        # A refusal that they gave in it must outlive the stand-in customer.
        await tx.execute(
            "UPDATE consents SET customer_id = %s WHERE conversation_id = %s AND NOT effective AND NOT granted",
            (customer_id, conversation_id),
        )
        await refile(tx, redis, tenant, conversation_id, customer_id)
        await drop_if_unused(tx, redis, tenant, elsewhere["customer_id"] or "")
    if theirs:
        statements = (
            "UPDATE conversations SET confirmed = true WHERE customer_id = %s AND id = %s",
            "UPDATE episodes SET confirmed = true WHERE customer_id = %s AND conversation_id = %s",
        )
    else:
        statements = (
            "UPDATE conversations SET customer_id = NULL WHERE customer_id = %s AND id = %s AND NOT confirmed",
            "DELETE FROM episodes WHERE customer_id = %s AND conversation_id = %s AND NOT confirmed",
        )
    for statement in statements:
        await tx.execute(statement, (customer_id, conversation_id))
