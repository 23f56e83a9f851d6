import asyncio

import pytest

from memory.admin import erasure, merges
from memory.admin.export import export_customer
from memory.customers.consent import has_consent, record_consent
from memory.customers.profiles import Profile, get_customer, put_customer
from memory.errors import InvalidInput
from memory.live.identity import Identity
from tests.support.firm import MOBILE, QUOTE, secrets_in, signed_in

OWN = {"name": "Sam Survivor", "phone": "+447700900456", "email": None}


@pytest.fixture
async def two(firm):
    await firm.add("c2", history=False, **OWN)
    return firm


async def step(firm, change):
    async with firm.memory.transaction() as tx:
        await change(tx, firm.memory.stores.redis, firm.tenant, "c2", "c1")


async def test_a_merged_duplicate_who_signs_in_follows_the_merge_and_takes_that_chat_back_on_undo(two):
    async with two.talk(signed_in("c1")) as live:
        await step(two, merges.merge)
        async with two.talk(signed_in("c1")) as talk:
            assert QUOTE in await talk.say("What was my quote?")
            await talk.say("I'd like a quote for an oak door")
        assert QUOTE in await live.say("What was my quote?")
    assert await two.column("SELECT id FROM customers") == ["c2"]
    await step(two, merges.unmerge)
    for table in ("records", "conversations", "episodes"):
        assert set(await two.column(f"SELECT customer_id FROM {table}")) == {"c1"}


async def test_a_customer_whose_merge_is_under_way_is_not_taken_for_forgotten(two):
    since = two.memory.now()
    async with two.memory.transaction() as reading:
        async with two.memory.transaction() as tx:
            await merges.merge(tx, two.memory.stores.redis, two.tenant, "c2", "c1")
            survivors = asyncio.create_task(merges.surviving(reading, ["c1"], since))
            await asyncio.sleep(0.1)
            assert not survivors.done()
        assert await survivors == {"c1"}


async def test_a_login_follows_a_merge_that_came_before_its_customer_was_loaded(two):
    identity = Identity(two.memory, [signed_in("c3")])
    await identity.reload()
    assert identity.decide().customer_id == "c3"
    async with two.memory.transaction() as tx:
        await tx.execute("INSERT INTO customers (id) VALUES ('c3')")
        await merges.merge(tx, two.memory.stores.redis, two.tenant, "c2", "c3")
    await identity.reload()
    assert identity.decide().customer_id == "c2"
    identity.close()


@pytest.mark.parametrize(("withdrew", "consented"), [("c1", "c2"), ("c2", "c1")])
async def test_a_withdrawal_outweighs_the_others_later_consent_until_the_merge_is_undone(two, withdrew, consented):
    async with two.memory.transaction() as tx:
        for customer in (withdrew, consented):
            await record_consent(tx, customer, granted=customer == consented, words="So I say.", channel="api")
    await step(two, merges.merge)
    async with two.memory.transaction() as tx:
        assert not await has_consent(tx, "c2")
    await step(two, merges.unmerge)
    async with two.memory.transaction() as tx:
        assert (await has_consent(tx, withdrew), await has_consent(tx, consented)) == (False, True)


async def test_an_edit_after_a_merge_changes_nothing_else_and_the_old_id_is_not_made_again(two):
    await step(two, merges.merge)
    async with two.memory.transaction() as tx:
        before = await get_customer(tx, "c2")
        await put_customer(tx, two.tenant, "c2", Profile(**OWN, postcode="YO1 7HH"), "GB")
        assert await get_customer(tx, "c2") == before | {"postcode": "YO1 7HH"}
        assert (before["phone"], MOBILE in str(before)) == (OWN["phone"], True)
        with pytest.raises(InvalidInput, match="merged into c2"):
            await put_customer(tx, two.tenant, "c1", Profile(**OWN), "GB")


async def test_after_an_undo_each_can_be_forgotten_out_of_the_others_log(two):
    await step(two, merges.merge)
    async with two.talk(signed_in("c2")) as kept, two.talk(signed_in("c1")) as absorbed:
        await kept.say("What was my quote?")
        await absorbed.say("What was my quote?")
    await step(two, merges.unmerge)
    assert "'c2'" not in str(await two.log(absorbed.id))
    async with two.memory.transaction() as tx:
        await erasure.forget(tx, two.memory.stores.redis, two.tenant, "c1")
    assert await two.column("SELECT id FROM conversations") == [kept.id]
    assert "zebrawood" not in str(await two.column("SELECT terms::text FROM digests"))


async def test_after_an_undo_the_survivors_data_holds_nothing_of_the_others(two):
    await step(two, merges.merge)
    async with two.talk(signed_in("c2")) as talk:
        await talk.say("Do you deliver?", "What was my quote?", "What did we discuss?")
    assert len(secrets_in(talk.heard)) == 3
    await step(two, merges.unmerge)
    for for_customer in (False, True):
        async with two.memory.transaction() as tx:
            exported = await export_customer(tx, "c2", for_customer=for_customer)
        assert "Do you deliver?" in str(exported)
        assert not secrets_in(exported)
