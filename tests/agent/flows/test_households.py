"""People who share a phone, and most of a name."""

import pytest

from gateway.channel import PHONE, CallerId
from memory.admin import erasure
from tests.support import messages
from tests.support.firm import MOBILE, NAME, QUOTE, secrets_in, signed_in

LIKE_NAMES = [("Mario Rossi", "Maria Rossi"), ("Paul Jones", "Paula Jones"), ("Tim Baker", "Tom Baker")]
PARTS = [("Jean-Pierre Martin", "Jean-Paul Martin"), ("Mr Patel", "Mrs Patel"), ("Al Wood Jr", "Al Wood")]


async def ring(firm, name):
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        await call.say("Do you deliver?", "I'd like a quote for an oak door", name, "Yes")
    return call


async def forget(firm, customer="c1"):
    async with firm.memory.transaction() as tx:
        await erasure.forget(tx, firm.memory.stores.redis, firm.tenant, customer)


async def test_a_like_name_with_the_code_is_told_nothing_of_a_first_time_caller(make_firm):
    firm = await make_firm()
    for caller, housemate in LIKE_NAMES:
        await ring(firm, caller)
        async with firm.talk() as talk:
            await talk.say("What was my quote?")
            assert "Did you ring us yourself" in await talk.verify(housemate)
            assert await talk.say("No") == messages.CANNOT_VERIFY
            await talk.say("What was my quote?")
        assert "£400" not in str(talk.heard)
    assert await firm.column("SELECT proved FROM identifiers") == [False] * 3


async def test_a_typed_name_that_is_not_the_whole_name_gets_no_code(make_firm):
    firm = await make_firm()
    for on_file, given in LIKE_NAMES + PARTS:
        number = f"+4477009002{len(await firm.column('SELECT id FROM customers')):02}"
        await firm.add(on_file, name=on_file, phone=number, history=False)
        for name, verified in ((given, False), (on_file, True)):
            async with firm.talk() as talk:
                await talk.say("Verify me", name, number)
                assert (messages.VERIFIED in await talk.say(await firm.code() or "000000")) == verified, talk.heard


@pytest.mark.parametrize(
    ("spelling", "theirs"),
    [
        ("J A N E, F I C T I O N A L", True),
        ("Jane. J-A-N-E F-I-C-T-I-O-N-A-L.", True),
        ("Jane, F I C T I O N A L", True),
        ("J A Y N E, F I C T I O N A L", False),
        ("Jayne Fictional", False),
    ],
)
async def test_a_spoken_name_that_only_sounds_right_is_spelled_before_anything_is_told(firm, spelling, theirs):
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        await call.say("What did we discuss?", "Jayne Fictional", "Yes")
        assert messages.SPELL_NAME in await call.say(await firm.code())
        assert not secrets_in(call.heard)
        assert ("periscope" in await call.say(spelling)) == theirs


@pytest.mark.parametrize("name", ["Jayne Fictional", "Jane"])
@pytest.mark.parametrize("theirs", [False, True])
async def test_a_call_under_a_like_name_is_the_customers_only_once_they_say_so(firm, name, theirs):
    call = await ring(firm, name)
    assert (await firm.log(call.id))["customer_id"] != "c1"
    async with firm.talk(signed_in()) as talk:
        assert (await talk.say("What was my quote?")).endswith("Was that you?")
        assert not secrets_in(talk.heard[-1])
        reply = await talk.say("Yes" if theirs else "No")
        assert (QUOTE in reply, "£400" in reply) == (True, theirs)
        assert ("deliver" in await talk.say("What did we discuss?")) == theirs
    assert len(await firm.column("SELECT id FROM customers")) == (1 if theirs else 2)


async def test_a_newcomers_code_does_not_lock_out_the_customer_on_file(firm):
    await ring(firm, "Frank Other")
    async with firm.talk() as frank:
        assert await frank.verify("Frank Other") == messages.CANNOT_VERIFY
    async with firm.talk() as owner:
        assert messages.VERIFIED in await owner.verify()


async def test_forgetting_a_customer_leaves_the_calls_that_others_made_from_their_phone(firm):
    await ring(firm, NAME)
    roberts = await ring(firm, "Robert Other")
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as live:
        await live.say("I'd like a quote for a pine door", "Robert Other", "Yes")
        await firm.log(live.id)
        await forget(firm)
        await live.say("Do you deliver?")
    assert set(await firm.column("SELECT id FROM conversations")) == {roberts.id, live.id}
    assert len((await firm.log(live.id))["turns"]) == 5
    kept = await firm.log(roberts.id)
    assert len(kept["turns"]) == 5
    assert "'c1'" not in str(kept)


async def test_forgetting_reaches_a_chat_that_they_held_unsigned_under_their_own_name(firm):
    async with firm.talk() as talk:
        await talk.say("Do you deliver?", "I'd like a quote for an oak door", NAME, MOBILE, "Yes")
    await forget(firm)
    assert await firm.column("SELECT id FROM conversations UNION ALL SELECT id FROM episodes") == []
