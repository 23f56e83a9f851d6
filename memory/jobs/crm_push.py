"""Writing to the CRM what has changed here."""

import logging
from collections.abc import Mapping
from dataclasses import fields
from datetime import timedelta
from typing import Any

from memory.crm.account import Account
from memory.crm.contract import Contact, Crm, CrmFault, Kept
from memory.crm.details import as_contact, id_for
from memory.crm.links import ContactLink, add_link, agree, link_to, links_of
from memory.customers.profiles import get_customer
from memory.errors import NotFound
from memory.facts.store import list_facts
from memory.records.crm_removals import is_being_erased, queue_removal
from memory.records.store import Record

log = logging.getLogger(__name__)

RETRY_REFUSAL = timedelta(minutes=10)


class Pusher:
    """Each method does one thing that is due, and returns False if there was none."""

    def __init__(self, account: Account, crm: Crm, country: str) -> None:
        self._account = account
        self._crm = crm
        self._country = country

    async def removal(self) -> bool:
        async with self._account.transaction() as tx:
            found = await tx.execute("SELECT contact_id, reference FROM crm_removals WHERE retry_at <= now() LIMIT 1")
            if (due := await found.fetchone()) is None:
                return False
        change = "DELETE FROM crm_removals"
        try:
            if due["reference"]:
                await self._crm.delete_record(due["contact_id"], due["reference"])
            else:
                await self._crm.erase(due["contact_id"])
        except CrmFault as fault:
            self._note_refusal(fault, f"a removal from contact {due['contact_id']}")
            change = "UPDATE crm_removals SET retry_at = now() + %(pause)s"
        async with self._account.transaction() as tx:
            where = "WHERE contact_id = %(contact_id)s AND reference = %(reference)s"
            await tx.execute(f"{change} {where}", due | {"pause": RETRY_REFUSAL})
        return True

    async def customer(self) -> bool:
        async with self._account.transaction() as tx:
            found = await tx.execute(
                """SELECT id, revision FROM customers
                   WHERE crm_revision IS DISTINCT FROM revision AND crm_retry_at <= now()
                   ORDER BY crm_retry_at LIMIT 1"""
            )
            if (due := await found.fetchone()) is None:
                return False
        change = "crm_revision = %(revision)s, crm_retry_at = now()"
        try:
            await self._push(due["id"])
        except NotFound:
            return True
        except CrmFault as fault:
            self._note_refusal(fault, "a change to a customer")
            change = "crm_retry_at = now() + %(pause)s"
        async with self._account.transaction() as tx:
            await tx.execute(f"UPDATE customers SET {change} WHERE id = %(id)s", due | {"pause": RETRY_REFUSAL})
        return True

    def _note_refusal(self, fault: CrmFault, what: str) -> None:
        if not fault.is_refusal:
            raise fault
        log.error("%s: %s was refused, and will be tried again. %s", self._account.tenant, what, fault)

    async def _push(self, customer_id: str) -> None:
        async with self._account.transaction() as tx:
            customer, links = await get_customer(tx, customer_id), await links_of(tx, customer_id)
            facts = [fact.text for fact in await list_facts(tx, customer_id)]
            found = await tx.execute(
                """SELECT *, xmin::text AS version FROM records
                   WHERE customer_id = %s AND (crm_agreed_at IS NULL OR crm_contact_id <> ALL(%s))
                   ORDER BY created_at""",
                (customer_id, [link.contact_id for link in links]),
            )
            unsent = await found.fetchall()
        if not links:
            wanted = as_contact(customer, facts, Contact(customer_id=customer_id), self._country)
            if not (unsent or facts or wanted.mobile or wanted.phone or wanted.email):
                return
            links = [await self._create(wanted)]
        for row in unsent:
            await self._send_record(links, row)
        for link in links:
            wanted = as_contact(customer, facts, link.agreed, self._country)
            # Memory goes apart from the details, so that a refused address cannot keep a fact from being erased.
            remembered = link.agreed.model_copy(update={"facts": wanted.facts, "unconfirmed": wanted.unconfirmed})
            await self._update(link.contact_id, link.agreed, remembered)
            if link is links[0]:
                if not (wanted.customer_id or customer_id == id_for(self._crm, link.contact_id)):
                    wanted = wanted.model_copy(update={"customer_id": customer_id})
                await self._update(link.contact_id, remembered, wanted)

    async def _create(self, wanted: Contact) -> ContactLink:
        contact_id, held = await self._crm.create(wanted)
        link = ContactLink(contact_id, wanted.customer_id, held)
        async with self._account.transaction() as tx:
            there = await tx.execute("SELECT FROM customers WHERE id = %s FOR KEY SHARE", (link.customer_id,))
            if await is_being_erased(tx, contact_id) or await link_to(tx, contact_id):
                raise CrmFault(f"Contact {contact_id} has this customer's id, and is not theirs.", 409)
            await (add_link(tx, link, ours=True) if there.rowcount else queue_removal(tx, contact_id))
        if not there.rowcount:
            raise NotFound("The customer was forgotten meanwhile.")
        return link

    async def _update(self, contact_id: str, before: Contact, after: Contact) -> None:
        if before != after:
            await self._crm.update(contact_id, before, after)
            async with self._account.transaction() as tx:
                await agree(tx, contact_id, after)

    async def _send_record(self, links: list[ContactLink], row: Mapping[str, Any]) -> None:
        record = Record(**{field.name: row[field.name] for field in fields(Record)})
        was_on = row["crm_contact_id"]
        contact_id = was_on if was_on in [link.contact_id for link in links] else links[0].contact_id
        await self._crm.put_record(contact_id, Kept(record, row["random_reference"]))
        async with self._account.transaction() as tx:
            marked = await tx.execute(
                """UPDATE records
                   SET crm_contact_id = %s, crm_agreed_at = CASE WHEN xmin::text = %s THEN clock_timestamp() END
                   WHERE customer_id = %s AND reference = %s""",
                (contact_id, row["version"], row["customer_id"], record.reference),
            )
            if marked.rowcount:
                await tx.execute(
                    "DELETE FROM crm_removals WHERE contact_id = %s AND reference = %s", (contact_id, record.reference)
                )
            else:  # It was deleted or moved meanwhile.
                await queue_removal(tx, contact_id, record.reference)
            if was_on not in (None, contact_id):
                await queue_removal(tx, was_on, record.reference)
