from datetime import timedelta

import pytest

from gateway.channel import PHONE, CallerId, Device
from memory.records.store import Record, put_record
from tests.support import messages
from tests.support.firm import EMAIL, MOBILE, NAME, POSTCODE, QUOTE, REFERENCE, secrets_in, signed_in
from tests.support.llm import Call, ScriptedLlm

LAPTOP = Device("laptop-0123456789abcdef")
LANDLINE = "+441134960123"


async def test_the_audit_says_why_someone_was_greeted_by_name(firm):
    async with firm.talk(signed_in()) as talk:
        assert "Jane" in talk.heard[0]
        assert QUOTE in await talk.say("What was my quote?")
    gate = (await firm.log(talk.id))["turns"][0]["gate"]
    assert (gate["confidence"], gate["threshold"], gate["consent"]) == (0.95, 0.75, True)
    assert [piece["kind"] for piece in gate["evidence"]] == ["authenticated_session"]
    assert gate["shown"] == {"name": True, "memory": ["e1"], "records": 0}


@pytest.mark.parametrize("attested", [False, True])
async def test_a_caller_id_gets_a_kind_and_a_day_and_yes_unlocks_nothing(firm, attested):
    async with firm.talk(CallerId(MOBILE, attested), channel=PHONE) as talk:
        day = f"{firm.memory.now() - timedelta(days=2):%A}"
        assert f"Is this about the quote from {day}?" in await talk.say("What was my quote?")
        await talk.say("Yes", "Never mind", "What did we discuss?")
        gate = await talk.gate()
    assert not secrets_in(talk.heard)
    assert (gate["open"], gate["withheld"]["records"], gate["withheld"]["episodes"]) == (False, 1, 1)


async def test_name_and_postcode_alone_get_not_even_a_verifying_question(firm):
    async with firm.talk() as talk:
        await talk.say(f"My name is {NAME} and my postcode is {POSTCODE}", "Never mind", "What was my quote?")
        assert (await talk.gate())["confidence"] == 0.45
    assert not secrets_in(talk.heard)
    assert "Is this about" not in str(talk.heard)


async def test_after_a_code_the_question_that_was_asked_is_answered(firm):
    async with firm.talk() as talk:
        assert messages.MUST_VERIFY in await talk.say("What was my quote?")
        await talk.say(NAME, "07700 900123")
        code = await firm.code()
        assert not secrets_in(talk.heard)
        assert QUOTE in await talk.say(f"It's {code[:3]} {code[3:]}")
    stored = str([(turn["customer"], turn["agent"], turn["calls"]) for turn in (await firm.log(talk.id))["turns"]])
    assert f"{code[:3]} {code[3:]}" not in stored


async def test_an_llm_sees_nothing_before_the_code_and_the_answer_after_it(make_firm):
    async with ScriptedLlm() as llm:
        firm = await make_firm(llm=llm)
        await firm.add()
        async with firm.talk(CallerId(MOBILE), channel=PHONE) as talk:
            llm.script(Call("look_up_records", {}))
            await talk.say("What did you say it would cost?", NAME, "Yes")
            code = await firm.code()
            assert not secrets_in(llm.requests)
            await talk.say(code)
    assert {"zebrawood", "periscope"} <= set(secrets_in(llm.requests[-1]))
    assert code not in str(llm.requests)


@pytest.mark.parametrize("postcode", ["ls14ab", "L S 1, 4 A B.", "LS one four AB", "It's LS1-4AB"])
async def test_an_emailed_code_needs_the_postcode_too(firm, postcode):
    async with firm.talk() as talk:
        await talk.say("What was my quote?")
        assert messages.ASK_POSTCODE in await talk.verify(address=EMAIL)
        assert not secrets_in(talk.heard)
        assert QUOTE in await talk.say(postcode)


async def test_a_failed_claim_gets_the_same_words_whoever_is_on_file(firm):
    heard = []
    for name, mobile in ((NAME, MOBILE), ("Joan Fictional", MOBILE), ("Nobody Known", "+447700900999")):
        async with firm.talk() as talk:
            await talk.say("What was my quote?", name, mobile)
            await talk.say("111111" if await firm.code() != "111111" else "222222")
        heard.append(talk.heard)
    assert heard[0] == heard[1] == heard[2]
    assert heard[0][-1] == messages.CODE_WRONG


async def test_a_housemate_who_holds_the_mobile_is_sent_no_code(firm):
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as talk:
        await talk.say("What did we discuss?", "John Fictional", "Yes")
    assert talk.heard[-1] == messages.CODE_SENT
    assert await firm.code() is None


async def test_a_number_proved_for_two_or_a_landline_opens_nothing_by_itself(firm):
    await firm.add("c2", name="John Fictional", email=None, history=False)
    await firm.add("c3", name="Lana Line", phone=LANDLINE, email=None, history=False)
    async with firm.talk() as talk:
        await talk.say("What was my quote?")
        assert "one more thing" in await talk.verify()
        assert (await talk.gate())["confidence"] == 0.55
    async with firm.talk(CallerId(LANDLINE, attested=True), channel=PHONE) as talk:
        assert messages.NOT_A_MOBILE in await talk.say("What did we discuss?", "Lana Line", LANDLINE)
        assert (await talk.gate())["confidence"] == 0.55


async def test_a_code_works_once_and_only_where_it_was_asked_for(firm):
    async with firm.talk() as first, firm.talk() as second:
        await first.say("Verify me", NAME, MOBILE)
        code = await firm.code()
        await second.say("Verify me", NAME, MOBILE)
        assert await firm.code() == code or await second.say(code) == messages.CODE_WRONG
        assert messages.VERIFIED in await first.say(code)


async def test_a_stranger_can_neither_go_on_guessing_short_codes_nor_lock_the_owner_out(firm):
    async with firm.talk(source="192.0.2.1") as owner:
        await owner.say("Verify me", NAME, MOBILE)
        short = await firm.code()
        for source, guesses in (("192.0.2.2", 5), ("192.0.2.3", 3)):
            async with firm.talk(source=source) as stranger:
                await stranger.say("Verify me", NAME, MOBILE)
                wrong = f"{(int(await firm.code()) + 1) % 10**6:06}"
                assert await stranger.say(*[wrong] * guesses) == messages.CODE_WRONG
        assert await owner.say(short) == f"{messages.CODE_EXPIRED} {messages.LONG_CODE_SENT}"
        long = await firm.code()
        for name in (NAME, "Kit Stranger"):
            async with firm.talk() as stranger:
                assert await stranger.say("Verify me", name, MOBILE) == messages.LONG_CODE_SENT
                assert await stranger.say(long[:6]) == messages.LONG_CODE_LENGTH
                assert await stranger.say("1" * 12) == messages.CODE_WRONG
        assert await firm.code() is None
        assert messages.VERIFIED in await owner.say(f"{long[:4]} {long[4:8]} {long[8:]}")
    assert long not in str(await firm.log(owner.id))
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        assert await call.say("Verify me", NAME, "Yes") == messages.CODE_SENT
        assert messages.VERIFIED in await call.say(await firm.code())


async def test_a_flood_of_texts_is_bounded_and_the_last_one_lets_the_owner_in(firm):
    for _ in range(3):
        async with firm.talk() as talk:
            assert await talk.say("Verify me", NAME, MOBILE, *["Send a new code"] * 8) == messages.TOO_MANY_TRIES
    await firm.served.notifier.close()
    assert len(firm.sent) == 9
    async with firm.talk() as owner:
        assert messages.VERIFIED in await owner.verify()


async def test_sends_are_limited_for_a_source(firm):
    replies = []
    for number in range(200, 231):
        chat = firm.talk(source="192.0.2.1")
        async with chat as talk:
            replies.append(await talk.say(f"My name is Some Body and my mobile is 07700 900{number}"))
    assert replies == [messages.CODE_SENT] * 30 + [messages.TOO_MANY_TRIES]


async def test_a_random_reference_opens_one_record_given_some_evidence(firm):
    async with firm.memory.transaction() as tx:
        await put_record(
            tx, "c1", Record("1000-0001", "order", "A walnut sill", firm.memory.now()), random_reference=False
        )
    async with firm.talk() as talk:
        assert messages.NO_SUCH_REFERENCE in await talk.say(f"My reference is {REFERENCE}")
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as talk:
        assert messages.NO_SUCH_REFERENCE in await talk.say("My reference is 1000-0001")
        assert QUOTE in await talk.say("My reference is four eight two one, seven three nine oh")
        await talk.say("What was my order?", "Never mind", "What did we discuss?", "Never mind")
        assert messages.MUST_VERIFY in await talk.say("I accept the offer")
    assert secrets_in(talk.heard) == ["zebrawood", REFERENCE]
    assert "walnut" not in str(talk.heard)


@pytest.mark.parametrize("words", ["Look up my reference {}", "My reference is {}"])
async def test_a_verified_customer_may_give_a_reference_too(firm, words):
    async with firm.talk(signed_in()) as talk:
        assert QUOTE in await talk.say(words.format(REFERENCE))


async def test_when_a_proof_expires_what_it_let_through_leaves_the_models_history(make_firm):
    async with ScriptedLlm() as llm:
        firm = await make_firm(llm=llm)
        await firm.add()
        async with firm.talk() as talk:
            await talk.verify()
            llm.script("It was about a periscope.")
            await talk.say("What was it about?", "And the rest?")
            assert secrets_in(llm.requests[-1])
            firm.ahead = timedelta(minutes=31)
            await talk.say("Say that again")
    assert not {"periscope", "zebrawood"} & set(secrets_in(llm.requests[-1]))


async def test_a_linked_device_opens_the_gate_for_ninety_days(firm):
    async with firm.talk(LAPTOP) as talk:
        assert "recognise you on this device" in await talk.verify()
        await talk.say("Yes")
    for days, known in ((89, True), (91, False)):
        firm.ahead = timedelta(days=days)
        async with firm.talk(LAPTOP) as talk:
            assert ("Jane" in talk.heard[0]) == known


async def test_a_device_that_was_only_signed_in_on_opens_nothing(firm):
    async with firm.talk(signed_in(), LAPTOP) as talk:
        await talk.say("Do you deliver?")
    async with firm.talk(LAPTOP) as talk:
        await talk.say("What did we discuss?")
        assert (await talk.gate())["confidence"] == 0.5
    assert not secrets_in(talk.heard)


async def test_a_login_on_someone_elses_linked_device_is_served_as_its_own_customer(firm):
    await firm.add("c2", name="Other Person", phone=None, email=None, history=False)
    async with firm.talk(LAPTOP) as talk:
        await talk.verify()
        await talk.say("Yes")
    async with firm.talk(LAPTOP, signed_in("c2")) as talk:
        assert messages.NO_RECORDS in await talk.say("What was my quote?")
        assert (await talk.gate())["customer_id"] == "c2"
    assert not secrets_in(talk.heard)


async def test_claiming_an_address_or_a_number_neither_opens_nor_changes_that_profile(firm):
    profile = "SELECT to_jsonb(c) - 'revision' FROM customers c WHERE id = 'c1' UNION ALL " + " UNION ALL ".join(
        f"SELECT to_jsonb(t) FROM {table} t WHERE customer_id = 'c1' AND {which}"
        for table, which in (("identifiers", "true"), ("records", "channel IS NULL"), ("consents", "true"))
    )
    before = sorted(map(str, await firm.column(profile)))
    async with firm.talk(LAPTOP) as talk:
        await talk.say("I'd like a quote for an oak door", NAME, MOBILE, "No")
        await talk.say(f"My e-mail is {EMAIL}", "Change my mobile number to 07700 900456", "Yes", "Forget me", "Yes")
    assert not secrets_in(talk.heard)
    assert sorted(map(str, await firm.column(profile))) == before
    assert await firm.column("SELECT confirmed FROM conversations") == [False]
