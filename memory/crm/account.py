"""A tenant's CRM, once it is known to be the one that its links point into; and reading records from it, live."""

import asyncio
from contextlib import AbstractAsyncContextManager
from datetime import datetime

from memory.crm.contract import Crm, CrmFault, Kept
from memory.crm.links import link_to, links_of
from memory.customers.change_notices import touch
from memory.records.store import Record, put_record, records_of
from memory.stores.database import Database, Transaction

READ_S = 5.0


class Account:
    def __init__(self, crm: Crm, database: Database, tenant: str) -> None:
        self.tenant = tenant
        self._crm = crm
        self._database = database
        self._name: str | None = None

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self._database.tenant(self.tenant)

    async def checked(self) -> Crm:
        """In another account every contact would look deleted, or be someone else."""
        name = self._name = self._name or await self._crm.account()
        async with self.transaction() as tx:
            if not (known := await (await tx.execute("SELECT account FROM crm_accounts")).fetchone()):
                await tx.execute("INSERT INTO crm_accounts (account) VALUES (%s) ON CONFLICT DO NOTHING", (name,))
            elif known["account"] != name:
                raise CrmFault(
                    f"These customers are linked to {known['account']}, and the settings lead to {name}. "
                    "Put the settings back, or run `sameline crm unlink`."
                )
        return self._crm

    async def refresh_records(self, customer_id: str) -> None:
        """Bring our copy of a customer's records up to date. Raises `StoreUnavailable`."""
        async with self.transaction() as tx:
            links = await links_of(tx, customer_id)
            [asked] = await (await tx.execute("SELECT clock_timestamp() AS at")).fetchall()
        for link in links:
            try:
                async with asyncio.timeout(READ_S):
                    theirs = await (await self.checked()).records(link.contact_id)
            except TimeoutError:
                raise CrmFault(f"{self._crm.name} did not answer in time.") from None
            async with self.transaction() as tx:
                await tx.execute("SELECT FROM customers WHERE id = %s FOR NO KEY UPDATE", (customer_id,))
                still = await link_to(tx, link.contact_id)
                is_theirs = still and still.customer_id == customer_id
                if is_theirs and await _mirror(tx, customer_id, link.contact_id, theirs, asked["at"]):
                    await touch(tx, self.tenant, customer_id)


async def _mirror(tx: Transaction, customer_id: str, contact_id: str, theirs: list[Kept], asked_at: datetime) -> bool:
    """True if anything changed. A record that was changed, moved or deleted here since the CRM had it is left alone."""
    found = await tx.execute(
        """SELECT reference, coalesce(customer_id = %(customer)s AND crm_contact_id = %(contact)s
                                      AND crm_agreed_at < %(asked)s, false) AS is_copy
           FROM records WHERE customer_id = %(customer)s OR crm_contact_id = %(contact)s
           UNION ALL SELECT reference, false FROM crm_removals WHERE contact_id = %(contact)s""",
        {"customer": customer_id, "contact": contact_id, "asked": asked_at},
    )
    rows = await found.fetchall()
    newer_here = {row["reference"] for row in rows if not row["is_copy"]}
    standing = {kept.record.reference: kept for kept in reversed(theirs)}
    gone = {row["reference"] for row in rows} - newer_here - standing.keys()
    await tx.execute("DELETE FROM records WHERE customer_id = %s AND reference = ANY(%s)", (customer_id, list(gone)))
    ours = {record.reference: record for record in await records_of(tx, customer_id, limit=None)}
    changed = [
        kept
        for reference, kept in standing.items()
        if reference not in newer_here and not (reference in ours and _words(ours[reference]) == _words(kept.record))
    ]
    for kept in changed:
        await put_record(tx, customer_id, kept.record, random_reference=kept.random_reference)
        await tx.execute(
            "UPDATE records SET crm_contact_id = %s, crm_agreed_at = %s WHERE customer_id = %s AND reference = %s",
            (contact_id, asked_at, customer_id, kept.record.reference),
        )
    return bool(gone or changed)


def _words(record: Record) -> tuple[object, ...]:
    return record.kind, record.summary, record.fields, record.expires_at
