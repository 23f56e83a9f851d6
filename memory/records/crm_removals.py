"""What is gone here, and is still to be removed from the CRM."""

from memory.stores.database import Transaction


async def queue_removal(tx: Transaction, contact_id: str, reference: str = "") -> None:
    """With no reference, of the whole contact."""
    await tx.execute(
        "INSERT INTO crm_removals (contact_id, reference) VALUES (%s, %s) ON CONFLICT DO NOTHING",
        (contact_id, reference),
    )


async def queue_erasure(tx: Transaction, customer_id: str) -> None:
    """Of their contacts, and of any record of theirs that is still on someone else's."""
    await tx.execute(
        """INSERT INTO crm_removals (contact_id, reference)
           SELECT contact_id, '' FROM crm_links WHERE customer_id = %(id)s
           UNION SELECT crm_contact_id, reference FROM records WHERE customer_id = %(id)s AND crm_contact_id IN (
               SELECT contact_id FROM crm_links WHERE customer_id <> %(id)s)
           ON CONFLICT DO NOTHING""",
        {"id": customer_id},
    )


async def is_being_erased(tx: Transaction, contact_id: str) -> bool:
    found = await tx.execute("SELECT FROM crm_removals WHERE contact_id = %s AND reference = ''", (contact_id,))
    return found.rowcount > 0
