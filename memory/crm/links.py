"""Which contact is which customer."""

from dataclasses import dataclass

from psycopg.types.json import Jsonb

from memory.crm.contract import Contact
from memory.stores.database import Transaction


@dataclass(frozen=True)
class ContactLink:
    contact_id: str
    customer_id: str
    agreed: Contact


async def links_of(tx: Transaction, customer_id: str) -> list[ContactLink]:
    """The first is the one that is written to."""
    return await _links(tx, "customer_id", customer_id)


async def link_to(tx: Transaction, contact_id: str) -> ContactLink | None:
    return next(iter(await _links(tx, "contact_id", contact_id)), None)


async def _links(tx: Transaction, column: str, value: str) -> list[ContactLink]:
    found = await tx.execute(
        f"SELECT contact_id, customer_id, agreed FROM crm_links WHERE {column} = %s ORDER BY created_at", (value,)
    )
    return [
        ContactLink(row["contact_id"], row["customer_id"], Contact(**row["agreed"])) for row in await found.fetchall()
    ]


async def add_link(tx: Transaction, link: ContactLink, *, ours: bool) -> None:
    await tx.execute(
        "INSERT INTO crm_links (contact_id, customer_id, agreed, ours) VALUES (%s, %s, %s, %s)",
        (link.contact_id, link.customer_id, Jsonb(link.agreed.model_dump()), ours),
    )


async def agree(tx: Transaction, contact_id: str, contact: Contact) -> None:
    await tx.execute(
        "UPDATE crm_links SET agreed = %s WHERE contact_id = %s", (Jsonb(contact.model_dump()), contact_id)
    )


async def unlink_all(tx: Transaction) -> int:
    """Leave the CRM as it is, and keep all that is here as if there had never been one. Returns how many links went."""
    unlinked = await tx.execute("DELETE FROM crm_links")
    await tx.execute("DELETE FROM crm_accounts")
    await tx.execute("UPDATE records SET crm_contact_id = NULL, crm_agreed_at = NULL WHERE crm_contact_id IS NOT NULL")
    await tx.execute("UPDATE customers SET crm_revision = NULL WHERE crm_revision IS NOT NULL")
    return unlinked.rowcount
