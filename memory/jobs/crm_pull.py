"""Bringing into our index what has changed in the CRM. Staff's word counts as an operator's."""

import logging
from collections.abc import Sequence

from memory.admin import erasure, merges
from memory.crm.contract import Contact, Crm
from memory.crm.details import id_for, identifiers_in
from memory.crm.links import ContactLink, add_link, agree, link_to, links_of
from memory.customers.change_notices import touch
from memory.customers.profiles import MAX_ID_CHARACTERS, add_identifier, holders_of, new_customer_id, remove_identifiers
from memory.errors import InvalidInput, NotFound
from memory.facts import store as facts
from memory.records.crm_removals import is_being_erased
from memory.stores.database import Transaction
from memory.tenant import TenantMemory
from memory.text.name_matching import is_name
from memory.text.redaction import redact

log = logging.getLogger(__name__)


class Puller:
    def __init__(self, crm: Crm, memory: TenantMemory) -> None:
        self._crm = crm
        self._memory = memory

    async def pull(self, contact_ids: Sequence[str]) -> None:
        found = await self._crm.contacts(contact_ids) if contact_ids else {}
        async with self._memory.transaction() as tx:
            checked = await tx.execute(
                "UPDATE crm_links SET checked_at = now() WHERE contact_id = ANY(%s) RETURNING contact_id, agreed",
                (list(contact_ids),),
            )
            agreed = {row["contact_id"]: Contact(**row["agreed"]) for row in await checked.fetchall()}
        for asked in contact_ids:
            try:
                if asked not in found:
                    await self._deleted(asked)
                elif found[asked] != (asked, agreed.get(asked)):
                    await self._take(asked, *found[asked])
            except (InvalidInput, NotFound):
                log.error("%s: contact %s could not be taken from the CRM.", self._memory.tenant, asked)

    async def _deleted(self, contact_id: str) -> None:
        """Unless it was a duplicate of another contact of theirs."""
        memory = self._memory
        async with memory.transaction() as tx:
            if link := await link_to(tx, contact_id):
                await tx.execute("DELETE FROM crm_links WHERE contact_id = %s", (contact_id,))
                if await links_of(tx, link.customer_id):
                    await touch(tx, memory.tenant, link.customer_id)
                else:
                    await erasure.forget(tx, memory.stores.redis, memory.tenant, link.customer_id, by="crm")

    async def _take(self, asked: str, contact_id: str, contact: Contact) -> None:
        memory = self._memory
        async with memory.transaction() as tx:
            if asked != contact_id:
                await self._follow_merge(tx, asked, contact_id, contact)
            link = await link_to(tx, contact_id)
        before = link.agreed if link else Contact()
        added = [redact(text)[: facts.MAX_CHARACTERS] for text in contact.facts if text not in before.facts]
        vectors = await memory.embedder.embed(added[: facts.MAX_LIVE_FACTS]) if added else ()
        async with memory.transaction() as tx:
            if await is_being_erased(tx, contact_id):
                return
            customer_id = link.customer_id if link else await self._adopt(tx, contact_id, contact)
            if not await touch(tx, memory.tenant, customer_id):
                return
            await self._take_details(tx, customer_id, before, contact)
            await tx.execute(
                "UPDATE facts SET deleted_at = now() WHERE customer_id = %s AND text = ANY(%s) AND deleted_at IS NULL",
                (customer_id, list(set(before.facts) - set(contact.facts))),
            )
            for text, vector in zip(added, vectors, strict=False):
                await facts.keep(tx, customer_id, facts.Candidate(text, vector, memory.now(), ()))
            await agree(tx, contact_id, contact)

    async def _follow_merge(self, tx: Transaction, old_id: str, new_id: str, contact: Contact) -> None:
        memory, old, new = self._memory, await link_to(tx, old_id), await link_to(tx, new_id)
        if old is None:
            return
        await tx.execute("UPDATE records SET crm_contact_id = %s WHERE crm_contact_id = %s", (new_id, old_id))
        if new is None:
            await tx.execute("UPDATE crm_links SET contact_id = %s WHERE contact_id = %s", (new_id, old_id))
            return
        await tx.execute("DELETE FROM crm_links WHERE contact_id = %s", (old_id,))
        if old.customer_id != new.customer_id:
            # These may have been read already from the merged contact.
            await tx.execute(
                """DELETE FROM records WHERE customer_id = %s
                   AND reference IN (SELECT reference FROM records WHERE customer_id = %s)""",
                (new.customer_id, old.customer_id),
            )
            kept, absorbed = (old, new) if contact.customer_id == old.customer_id else (new, old)
            await merges.merge(tx, memory.stores.redis, memory.tenant, kept.customer_id, absorbed.customer_id)

    async def _adopt(self, tx: Transaction, contact_id: str, contact: Contact) -> str:
        """The customer whom it names; or the only one with its name and a number or address of its; or a new one."""
        named = contact.customer_id
        if 0 < len(named) <= MAX_ID_CHARACTERS and named.isprintable():
            matches = {named}
        else:
            matches = {
                holder.customer_id
                for identifier in identifiers_in(contact, self._memory.settings.country).values()
                for holder in await holders_of(tx, identifier)
                if holder.proved and is_name(contact.name, holder.name) and is_name(holder.name or "", contact.name)
            }
        is_one = len(matches) == 1 and not await links_of(tx, min(matches))
        customer_id = min(matches) if is_one else id_for(self._crm, contact_id)
        made = await tx.execute("INSERT INTO customers (id) VALUES (%s) ON CONFLICT DO NOTHING", (customer_id,))
        if not (made.rowcount or is_one):  # That id was given in another account, to someone else.
            customer_id = new_customer_id()
            await tx.execute("INSERT INTO customers (id) VALUES (%s)", (customer_id,))
        await add_link(tx, ContactLink(contact_id, customer_id, Contact()), ours=False)
        return customer_id

    async def _take_details(self, tx: Transaction, customer_id: str, before: Contact, after: Contact) -> None:
        changed = after.changed_from(before)
        if "name" in changed:
            await tx.execute(
                "UPDATE customers SET name = %s, name_heard = false WHERE id = %s", (after.name or None, customer_id)
            )
        if "postcode" in changed:
            await tx.execute("UPDATE customers SET postcode = %s WHERE id = %s", (after.postcode or None, customer_id))
        old, new = (set(identifiers_in(each, self._memory.settings.country).values()) for each in (before, after))
        for identifier in old - new:
            await remove_identifiers(tx, customer_id, identifier.kind, identifier.value)
        for identifier in new - old:
            await add_identifier(tx, customer_id, identifier, proved=True)
