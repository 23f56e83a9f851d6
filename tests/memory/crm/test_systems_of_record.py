"""What every system of record promises, and then what only a CRM adds."""

import asyncio
import contextlib
from datetime import timedelta

import httpx2
import pytest

from gateway.channel import PHONE, CallerId
from memory.admin import erasure
from memory.crm.contract import CrmFault
from memory.crm.hubspot import HubSpot
from memory.crm.links import unlink_all
from memory.crm.tryton import Tryton
from memory.customers.change_notices import touch
from memory.jobs.crm_sync import Sync
from memory.records import store as records
from tests.support import messages
from tests.support.firm import MOBILE, NAME, QUOTE, REFERENCE, secrets_in, signed_in
from tests.support.hubspot import TOKEN, FakeHubSpot
from tests.support.phone import serving
from tests.support.tryton import PASSWORD, TrytonStaff, tryton_server

every_system = pytest.mark.parametrize("system", ["built-in", "hubspot", "tryton"], indirect=True)
every_crm = pytest.mark.parametrize("system", ["hubspot", "tryton"], indirect=True)
one_crm = pytest.mark.parametrize("system", ["hubspot"], indirect=True)


@pytest.fixture(scope="module")
def tryton_url(tmp_path_factory):
    with tryton_server(tmp_path_factory.mktemp("tryton")) as url:
        yield url


class System:
    def __init__(self, firm, staff):
        self.firm, self.staff = firm, staff
        self._sync = firm.memory.crm and Sync(firm.memory.crm, poll_s=0)

    async def settle(self):
        if self._sync:
            await self._sync.step(self.firm.memory)

    async def records(self, customer="c1"):
        """With a CRM, our copy is spoilt first, so that what comes back was there."""
        await self.settle()
        if self._sync:
            await self.firm.sql("UPDATE records SET summary = 'stale', fields = '{}', expires_at = NULL")
        await self.firm.memory.read_records_live(customer)
        async with self.firm.memory.transaction() as tx:
            return await records.records_of(tx, customer)

    async def contact(self):
        return (await self.firm.column("SELECT contact_id FROM crm_links WHERE customer_id = 'c1'"))[0]

    async def forget(self):
        async with self.firm.memory.transaction() as tx:
            await erasure.forget(tx, self.firm.memory.stores.redis, self.firm.tenant, "c1")


@pytest.fixture
async def system(request, make_firm):
    async with contextlib.AsyncExitStack() as stack:
        client, crm, staff = await stack.enter_async_context(httpx2.AsyncClient()), None, None
        if request.param == "hubspot":
            staff = FakeHubSpot()
            crm = HubSpot(client, await stack.enter_async_context(serving(staff.app)), TOKEN)
            stack.callback(staff.answering.set)
        elif request.param == "tryton":
            crm = Tryton(client, request.getfixturevalue("tryton_url"), "admin", PASSWORD)
            staff = TrytonStaff(crm._call)
            await staff.clear()
        made = System(await make_firm(crm=crm), staff)
        await made.firm.add()
        await made.settle()
        yield made


@every_system
async def test_a_record_comes_back_as_it_was_put_is_replaced_by_its_reference_and_is_deleted(system):
    now, transaction = system.firm.memory.now(), system.firm.memory.transaction
    fields = {"status": "open", "parts": [{"name": 'Ünï: "hinge"', "count": 2}]}
    record = records.Record("T/7", "ticket", "A <b>stuck</b> door\n\nKind: quote", now, now + timedelta(days=3), fields)
    for summary in ("First words", record.summary):
        async with transaction() as tx:
            await touch(tx, system.firm.tenant, "c1")
            await records.put_record(
                tx, "c1", records.Record(**vars(record) | {"summary": summary}), random_reference=False
            )
        await system.settle()
    newest, older = await system.records()
    assert vars(newest) | {"updated_at": None} == vars(record) | {"updated_at": None}
    assert (older.reference, older.summary) == (REFERENCE, QUOTE)
    async with transaction() as tx:
        await touch(tx, system.firm.tenant, "c1")
        await records.delete_record(tx, "c1", "T/7")
    assert [each.reference for each in await system.records()] == [REFERENCE]


@every_system
async def test_a_tool_stores_and_changes_records_and_only_their_owner_hears_them(system):
    firm = system.firm
    async with firm.talk(signed_in()) as talk:
        await talk.say("I'd like a quote for an oak door")
        await system.settle()
        assert await talk.say("I accept the offer", "yes") == "It is accepted."
    newest, _ = await system.records()
    assert (newest.summary, newest.fields) == ("£400 for a door in oak", {"status": "accepted"})
    async with firm.talk(signed_in()) as owner, firm.talk(CallerId(MOBILE), channel=PHONE) as spoofer:
        assert "zebrawood" in await owner.say("What was my quote?")
        await spoofer.say("What was my quote?", "yes")
        assert secrets_in(spoofer.heard) == []
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        assert "zebrawood" in await call.say(f"What was my quote, reference {REFERENCE}?")


@every_system
async def test_forget_leaves_nothing_and_nothing_comes_back(system):
    await system.forget()
    for _ in range(2):
        await system.settle()
    assert await system.firm.sql("SELECT 1 FROM customers") == []
    if system.staff:
        held = await system.staff.everything()
        assert secrets_in(held) == []
        assert "900123" not in held


@every_crm
async def test_what_staff_write_is_read_live_unless_it_has_no_kind(system):
    await system.staff.add_record(await system.contact(), "quote", "£90 for a letterbox")
    await system.staff.add_record(await system.contact(), None, "Slow to pay")
    async with system.firm.talk(signed_in()) as talk:
        assert "letterbox" in await talk.say("What was my quote?")
    assert "Slow to pay" not in str(await system.records())


@every_crm
async def test_facts_are_written_to_the_contact_and_leave_it_on_reset(system):
    firm = system.firm
    async with firm.talk(signed_in()) as talk:
        await talk.say("I prefer morning appointments.")
    await system.settle()
    assert "morning" in await system.staff.everything()
    async with firm.memory.transaction() as tx:
        await erasure.reset_memory(tx, firm.memory.stores.redis, firm.tenant, "c1")
    await system.settle()
    assert "morning" not in await system.staff.everything()


@every_crm
async def test_staffs_contacts_and_changes_reach_our_index_and_a_deleted_one_is_forgotten(system):
    firm, staff = system.firm, system.staff
    contact = await staff.add_contact("Omar Fictional", "+1 202-555-0143")
    await staff.add_record(contact, "quote", "£70 for a knocker")
    await staff.set_mobile(await system.contact(), "+1 202-555-0177")
    await system.settle()
    numbers = await firm.column("SELECT value FROM identifiers WHERE kind = 'phone' ORDER BY value")
    assert numbers == ["+12025550143", "+12025550177"]
    async with firm.talk(signed_in(f"{firm.memory.crm._crm.name.lower()}-{contact}")) as talk:
        assert "knocker" in await talk.say("What was my quote?")
    await staff.delete_contact(contact)
    await system.settle()
    assert await firm.column("SELECT id FROM customers") == ["c1"]
    assert await firm.sql("SELECT 1 FROM conversations WHERE id = %s", talk.id) == []


@every_crm
async def test_a_customer_who_is_there_already_gets_no_second_contact(system):
    contact = await system.staff.add_contact("Omar Fictional", "+1 202-555-0143")
    await system.firm.add("c2", name="Omar Fictional", phone="+12025550143", email=None, history=False)
    await system.settle()
    assert await system.firm.column("SELECT customer_id FROM crm_links WHERE contact_id = %s", contact) == ["c2"]
    assert (await system.staff.everything()).count("Omar") == 1


@one_crm
async def test_a_silent_crm_holds_up_no_greeting_and_no_quote_and_gets_it_later(system, monkeypatch):
    monkeypatch.setattr("memory.crm.account.READ_S", 0.2)
    system.staff.answering.clear()
    async with asyncio.timeout(60), system.firm.talk(signed_in()) as talk:
        assert NAME.split()[0] in talk.heard[0]
        assert "£400" in await talk.say("I'd like a quote for an oak door")
        assert await talk.say("What was my quote?") == messages.STORE_DOWN
    system.staff.answering.set()
    await system.settle()
    assert "£400" in await system.staff.everything()


@one_crm
async def test_another_account_is_not_taken_for_one_whose_contacts_were_all_deleted(system):
    system.staff.portal, system.firm.memory.crm._name = 2, None
    system.staff.objects["contacts"].clear()
    with pytest.raises(CrmFault, match="sameline crm unlink"):
        await system.settle()
    async with system.firm.memory.transaction() as tx:
        assert await unlink_all(tx) == 1
    assert [each.summary for each in await system.records()] == [QUOTE]
