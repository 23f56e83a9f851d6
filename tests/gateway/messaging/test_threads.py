"""Who a thread is taken for, what it keeps, and for how long."""

import re
import secrets

import pytest

from memory.jobs.retention import apply_retention
from memory.settings import MemoryPolicy
from tests.support import messages
from tests.support.messaging import ASK_CHECK_CARD, ASK_ECHO, ASK_HOURS, GREETING, HOURS
from tests.support.providers import Email, Sms, Telegram, Webhook, WhatsApp, new_mobile
from tests.support.waiting import until

NAME, QUOTE = "Odile Fictional", "£120 for a tasting"
CARD = "4242 4242 4242 4242"
TABLES = ("threads", "inbox", "outbox")


@pytest.fixture
async def customer(gateway):
    """On file, with a quote."""
    id = secrets.token_hex(6)
    details = {"name": NAME, "phone": new_mobile(), "email": f"{id}@example.org"}
    await gateway.http.put(f"/admin/customers/{id}", json=details)
    await gateway.http.put(f"/admin/customers/{id}/records/Q1", json={"kind": "quote", "summary": QUOTE})
    return details | {"id": id}


async def verify(wire, sender, customer):
    """Returns the answer to the code."""
    await wire.ask(sender, f"My name is {NAME} and my mobile is {customer['phone']}")
    code = re.search(r"\d{6}", (await wire.providers.next(customer["phone"])).text)[0]
    return await wire.ask(sender, code)


async def link(wire, sender, customer):
    assert "May we remember" in await verify(wire, sender, customer)
    assert "on this account" in await wire.ask(sender, "yes")
    assert "90 days" in await wire.ask(sender, "yes")


async def weeks_pass(gateway, sender):
    await gateway.shop.sql("UPDATE threads SET open_until = now() - interval '3 weeks' WHERE sender = %s", sender)


async def traces(gateway, *marks):
    found = [await gateway.shop.sql(f"SELECT * FROM {table}") for table in (*TABLES, "procrastinate_jobs")]
    return [mark for mark in marks if mark in str(found)]


async def test_a_linked_handle_resumes_weeks_later_and_hears_what_has_changed(gateway, customer):
    wire = Telegram(gateway)
    sender = wire.new_sender()
    await link(wire, sender, customer)
    assert QUOTE in await wire.ask(sender, "What was my quote?")
    first = (await gateway.thread(sender))["conversation_id"]
    await gateway.http.put(f"/admin/customers/{customer['id']}/records/Q1", json={"kind": "quote", "summary": "£150"})
    await weeks_pass(gateway, sender)
    reply = await wire.ask(sender, ASK_HOURS)
    assert reply.startswith("Hello Odile,")
    assert reply.endswith(f"has changed. It is now: £150.\n\n{HOURS}")
    assert (await gateway.thread(sender))["conversation_id"] != first

    await gateway.shop.sql("UPDATE identifiers SET linked_until = now() WHERE customer_id = %s", customer["id"])
    await weeks_pass(gateway, sender)
    reply = await wire.ask(sender, "What was my quote?")
    assert reply.startswith(f"{GREETING}\n\nI need to verify")
    assert "150" not in reply


async def test_a_code_does_not_outlast_its_conversation_and_a_number_is_never_linked(gateway, customer):
    wire, sender = Sms(gateway), customer["phone"]
    await wire.say(sender, f"My name is {NAME} and my mobile is {sender}")
    texts = [(await wire.providers.next(sender)).text for _ in range(2)]
    assert "you're verified" in await wire.ask(sender, re.search(r"code is (\d{6})", str(texts))[1])
    assert "recognise" not in await wire.ask(sender, "yes")
    assert QUOTE in await wire.ask(sender, "What was my quote?")
    await weeks_pass(gateway, sender)
    assert (await wire.ask(sender, "What was my quote?")).startswith(f"{GREETING}\n\nI need to verify")


async def test_mail_that_only_claims_an_address_does_not_join_its_verified_conversation(gateway, customer):
    wire, sender = Email(gateway), customer["email"]
    await verify(wire, sender, customer)
    assert QUOTE not in await wire.ask(sender, "What was my quote?", dmarc="none")
    assert QUOTE in await wire.ask(sender, "What was my quote?")


async def test_a_quiet_thread_becomes_an_episode_unless_it_is_waiting_for_an_answer(shop):
    async with shop.node(thread_quiet_s=1.5) as gateway:
        wire = Webhook(gateway)
        await wire.ask("thinking", "Can I order a coffee?")
        for line in ("Book a table", NAME, "07700 900113", "yes"):
            await wire.ask("quiet", line)
        [episode] = await until(lambda: shop.sql("SELECT channel, text FROM episodes"))
        assert episode["channel"] == "webhook"
        assert "table" in episode["text"]
        assert (await wire.ask("quiet", ASK_HOURS)).startswith(GREETING)
        assert await wire.ask("thinking", "latte") == "One latte coming up."


async def test_goodbye_ends_the_conversation_and_a_full_node_closes_the_longest_idle(shop):
    async with shop.node(max_chats=2) as gateway:
        wire = Webhook(gateway)
        await wire.ask("first", "Can I order a coffee?")
        assert (await wire.ask("second", "Goodbye")).endswith("Goodbye.")
        await until(lambda: shop.sql("SELECT 1 FROM conversations WHERE end_reason = 'no_room'"))
        assert await wire.ask("second", ASK_HOURS) == f"{GREETING}\n\n{HOURS}"
        assert await wire.ask("first", "latte") == "One latte coming up."


async def test_a_card_number_reaches_its_tool_but_is_never_in_the_inbox(shop, providers):
    async with shop.node(burst_wait_s=60) as gateway:
        await Webhook(gateway).say("late", f"{ASK_CHECK_CARD} {CARD}")
        [late] = await shop.stores.redis.keys(f"sameline:{shop.tenant}:seal:*")
        await Webhook(gateway).say("prompt", f"{ASK_CHECK_CARD} {CARD}")
        assert await traces(gateway, CARD, "[card number]") == ["[card number]"]
    assert 0 < await shop.stores.redis.ttl(late) <= 900
    await shop.stores.redis.delete(late)
    async with shop.node() as gateway:
        assert (await providers.next("prompt")).text.endswith("It is good.")
        assert "It is good" not in (await providers.next("late")).text
        await gateway.replies("prompt", "sent")
        assert await traces(gateway, CARD) == await shop.sql("SELECT 1 FROM inbox") == []


async def test_a_long_message_is_read_in_part_and_logged_whole(gateway):
    text = f"{ASK_HOURS} " * 400
    assert (await Webhook(gateway).ask("long", text)).endswith(messages.TOO_LONG.format(characters="4,096"))
    logged = await gateway.http.get(f"/admin/conversations/{(await gateway.thread('long'))['conversation_id']}")
    assert logged.json()["turns"][-1]["customer"] == text.strip()
    assert await Webhook(gateway).post(1, "long", "x" * 20_001) == 422


async def test_forget_leaves_nothing_in_threads_inbox_outbox_or_jobs(gateway, customer, providers):
    handle = Telegram(gateway).new_sender()
    await verify(Telegram(gateway), handle, customer)
    await Email(gateway).ask(customer["email"], ASK_HOURS, dmarc="none")
    providers.refusals[customer["phone"]].append((429, {}, {"Retry-After": "3600"}))
    await Sms(gateway).say(customer["phone"], f"{ASK_ECHO} about the axolotl")
    waiting = (await gateway.thread(customer["phone"]))["id"]
    later = "SELECT 1 FROM procrastinate_jobs WHERE args ->> 'thread_id' = %s AND scheduled_at > now()"
    await until(lambda: gateway.shop.sql(later, waiting))
    await Webhook(gateway).ask("bystander", ASK_HOURS)
    marks = (handle, customer["email"], customer["phone"], customer["id"], "axolotl", waiting, "bystander")
    assert await traces(gateway, *marks) == list(marks)
    assert (await gateway.http.delete(f"/admin/customers/{customer['id']}")).is_success

    async def only_the_bystander():
        return await traces(gateway, *marks) == ["bystander"]

    await until(only_the_bystander)
    assert await Telegram(gateway).ask(handle, ASK_HOURS) == f"{GREETING}\n\n{HOURS}"


async def test_someone_who_asks_to_be_forgotten_is_told_so_and_that_is_not_kept(gateway, customer):
    wire = WhatsApp(gateway)
    sender = wire.new_sender()
    await verify(wire, sender, customer)
    assert "Are you sure?" in await wire.ask(sender, "Forget me")
    assert (await wire.ask(sender, "yes")).startswith("Done. I've erased")
    assert await traces(gateway, sender) == []


async def test_an_operator_takes_a_thread_over_and_hands_it_back(gateway, providers):
    wire = Sms(gateway)
    sender = wire.new_sender()
    await wire.ask(sender, ASK_HOURS)
    conversation = (await gateway.thread(sender))["conversation_id"]
    path = f"/admin/conversations/{conversation}"
    await gateway.http.put(f"{path}/takeover")
    await weeks_pass(gateway, sender)
    await wire.say(sender, "I'd like a latte")
    logged = "SELECT agent_text FROM turns WHERE conversation_id = %s AND customer_text LIKE '%%latte'"
    assert await until(lambda: gateway.shop.sql(logged, conversation)) == [{"agent_text": ""}]
    assert (await gateway.http.post(f"{path}/replies", json={"text": "We're out of milk."})).status_code == 202
    assert (await providers.next(sender)).text == "We're out of milk."
    await wire.say(sender, "STOP")
    refused = await gateway.http.post(f"{path}/replies", json={"text": "Hello?"})
    assert (refused.status_code, refused.json()["detail"]) == (422, "The customer has opted out of messages.")
    await wire.say(sender, "START")
    await gateway.http.delete(f"{path}/takeover")
    assert (await wire.ask(sender, ASK_HOURS)).endswith(HOURS)
    assert conversation not in dict(gateway.shop.orders)


async def test_retention_keeps_only_an_opt_out_and_a_recent_failure(shop, providers):
    stopped = new_mobile()
    providers.refusals["failed"].append((400, {}, {}))
    async with shop.node() as gateway:
        await Sms(gateway).say(stopped, "STOP")
        for sender in ("sent", "failed"):
            await Webhook(gateway).say(sender, ASK_HOURS)
            await gateway.replies(sender, sender)
    await shop.sql("UPDATE threads SET heard_at = now() - interval '1 year'")
    await shop.sql("UPDATE receipts SET at = now() - interval '31 days'")
    await apply_retention(shop.stores.database, shop.tenant, MemoryPolicy(log_days=0))
    assert {row["sender"] for row in await shop.sql("SELECT sender FROM threads")} == {stopped, "failed"}
    assert await shop.sql("SELECT 1 FROM receipts") == []


async def test_a_reaction_is_no_request_and_answers_only_the_open_read_back(gateway):
    wire = Sms(gateway)
    sender, orders = wire.new_sender(), len(gateway.shop.orders)

    async def unanswered(*reactions):
        async def gone():
            thread = await gateway.thread(sender)
            return not await gateway.shop.sql("SELECT 1 FROM inbox WHERE thread_id = %s", thread["id"])

        for reaction in reactions:
            await wire.say(sender, reaction)
            await until(gone)

    await unanswered(
        "Liked “Your latte is ready.”", "Loved an image", '\u200a\u200b👍\u200b to "\u200aOne latte\u200a"'
    )
    assert await wire.ask(sender, ASK_HOURS) == f"{GREETING}\n\n{HOURS}"
    assert await wire.ask(sender, "👍") == "Okay."
    await wire.ask(sender, "Book a table")
    read_back = await wire.ask(sender, "Rae Fictional")
    await unanswered("Liked “Just to check: book a room. Is that right?”", f"Laughed at “{read_back}”")
    assert (await wire.ask(sender, f"Liked “{read_back[:-8]}…”")).startswith("Please say yes or no. Just to check")
    consent = await wire.ask(sender, f"Liked “{read_back}”")
    assert consent.startswith("Booked for Rae")
    await unanswered(f"Liked “{consent}”", f"Liked “{read_back}”")
    assert await wire.ask(sender, "👍") == f"Please say yes or no. {messages.MAY_REMEMBER}"
    read_back = await wire.ask(sender, "Book a table")
    assert "Booked" not in await wire.ask(sender, f"Reacted 👎 to “{read_back}”")
    assert len(gateway.shop.orders) == orders


async def test_a_message_beside_a_reaction_is_answered(shop):
    async with shop.node(burst_wait_s=0.3) as gateway:
        wire = Sms(gateway)
        await wire.say(sender := wire.new_sender(), "Emphasized “I'd like a latte”")
        assert await wire.ask(sender, ASK_HOURS) == f"{GREETING}\n\n{HOURS}"
    assert shop.orders == []
