"""Once each and in order, on one node or several, whatever stops."""

import asyncio
from datetime import timedelta
from unittest import mock

import pytest

from memory.errors import StoreUnavailable
from memory.queues.inbox import begin_tool, settle
from memory.stores.retries import Backoff
from tests.support import messages
from tests.support.messaging import ASK_ECHO, ASK_HOURS, GREETING, HOURS
from tests.support.providers import Webhook
from tests.support.waiting import until


async def ordered(shop, count=1):
    async def reached():
        return len(shop.orders) >= count

    await until(reached)


async def test_two_nodes_make_one_turn_of_a_burst_and_keep_one_conversation(shop, providers):
    async with shop.node(burst_wait_s=1) as first, shop.node(burst_wait_s=1) as second:
        one, other, sender = Webhook(first), Webhook(second), "burst"
        for id, wire in ((1, one), (2, other), (1, other)):
            await wire.post(id, sender, f"{ASK_ECHO} {id}")
        reply = await providers.next(sender)
        assert reply.text.endswith(f"You wrote: {ASK_ECHO} 1\n{ASK_ECHO} 2")
        assert reply.headers["x-sameline-in-reply-to"] == "1,2"
        assert set(reply.fields) == {"id", "to", "text"}
        assert await other.ask(sender, "Can I order a coffee?") == "Latte or mocha?"
        assert await one.ask(sender, "mocha") == "One mocha coming up."
    assert shop.orders == [(reply.headers["x-sameline-conversation"], "mocha")]


async def test_a_node_that_stalls_in_a_tool_is_replaced_and_the_tool_does_not_run_again(shop, providers):
    shop.hold, sender = asyncio.Event(), "stalled"
    async with shop.node() as first:
        await Webhook(first).say(sender, "I'd like a latte")
        await ordered(shop)
        await Webhook(first).say(sender, ASK_HOURS)
        await shop.sql("UPDATE threads SET node = 'taken for dead'")
        async with shop.node() as second:
            assert (await providers.next(sender)).text.endswith(messages.CUT_OFF)
            assert (await providers.next(sender)).text == HOURS
            while (event := (await providers.next("events")).fields)["event"] != "tool_interrupted":
                continue
            assert event["tool"] == "order"
            shop.hold.set()
            assert await Webhook(second).ask(sender, "I'd like a mocha") == "One mocha coming up."
    assert [drink for _, drink in shop.orders] == ["latte", "mocha"]
    assert len(await shop.sql("SELECT id FROM outbox")) == len(providers.sent[sender]) == 3


async def test_a_node_that_stalls_before_a_tool_may_not_run_it_on_waking(shop, providers):
    stalled, woken, sender = asyncio.Event(), asyncio.Event(), "late"

    async def stall(*_):
        stalled.set()
        await woken.wait()

    async with shop.node() as first:
        with mock.patch("gateway.messaging.turn_runner._catch_up", stall):
            await Webhook(first).say(sender, "I'd like a latte")
            await stalled.wait()
        await shop.sql("UPDATE threads SET node = 'taken for dead'")
        async with shop.node():
            assert (await providers.next(sender)).text.endswith("One latte coming up.")
        woken.set()
    assert len(shop.orders) == len(await shop.sql("SELECT id FROM outbox")) == 1


async def test_a_restart_loses_neither_a_waiting_message_nor_the_place_in_a_conversation(shop, providers):
    async with shop.node() as gateway:
        wire = Webhook(gateway)
        assert (await wire.ask("slot", "Can I order a coffee?")).endswith("Latte or mocha?")
        for line in ("Book a table", "Ada Fictional", "07700 900111"):
            question = await wire.ask("read-back", line)
        assert question.endswith("Is that right?")
        await wire.ask("code", "Verify me")
        await wire.ask("code", "Ada Fictional")
        assert "code is on its way" in await wire.ask("code", "07700 900112")
        conversation = (await gateway.thread("slot"))["conversation_id"]
    async with shop.node(burst_wait_s=60) as gateway:
        await Webhook(gateway).say("slot", "mocha")
    async with shop.node() as gateway:
        wire = Webhook(gateway)
        assert (await providers.next("slot")).text == "One mocha coming up."
        assert (await wire.ask("read-back", "yes")).startswith("Booked for Ada Fictional.")
        assert (await wire.ask("code", "123456")).startswith(messages.LOST_PLACE)
    assert shop.orders == [(conversation, "mocha")]


async def test_a_reply_whose_node_died_sending_it_goes_again_with_the_same_id(gateway, providers):
    await Webhook(gateway).ask("twice", ASK_HOURS)
    [reply] = await gateway.replies("twice", "sent")
    unrecorded = "UPDATE outbox SET status = 'queued', node = 'dead', due_at = now() + interval '1 hour' WHERE id = %s"
    await gateway.shop.sql(unrecorded, reply["id"])
    assert (await providers.next("twice")).fields == providers.sent["twice"][0].fields


async def test_retry_after_holds_back_a_reply_and_those_behind_it_but_no_other_thread(gateway, providers):
    wire, sender = Webhook(gateway), "throttled"
    providers.refusals[sender].append((429, {}, {"Retry-After": "3600"}))
    await wire.say(sender, f"{ASK_ECHO} 1")
    waits = "SELECT due_at - tried_at AS wait FROM outbox WHERE error LIKE '%429%'"
    assert (await until(lambda: gateway.shop.sql(waits)))[0]["wait"] >= timedelta(hours=1)
    await wire.say(sender, f"{ASK_ECHO} 2")

    async def both_queued():
        return len(await gateway.replies(sender, "queued")) == 2

    await until(both_queued)
    assert (await wire.ask("someone else", ASK_HOURS)).endswith(HOURS)
    assert providers.sent[sender] == []
    # Long overdue, with no job to hasten it.
    await gateway.shop.sql("UPDATE outbox SET due_at = now() - interval '1 hour' WHERE status = 'queued'")
    assert [(await providers.next(sender)).text[-1] for _ in range(2)] == ["1", "2"]


async def test_a_reply_fails_for_good_once_its_attempts_are_spent(gateway, providers, monkeypatch):
    monkeypatch.setattr("gateway.messaging.outbox.BACKOFF", Backoff(first_s=0.1, longest_s=1, tries=2))
    providers.refusals["down"] += [(500, {}, {})] * 2
    await Webhook(gateway).say("down", ASK_HOURS)
    [failed] = await gateway.replies("down", "failed")
    assert (failed["attempts"], failed["error"]) == (2, "SAMELINE_WEBHOOK_REPLY_URL refused with HTTP 500")


@pytest.mark.parametrize("step", [begin_tool, settle])
async def test_a_tool_runs_once_and_is_answered_though_postgres_drops_out_before_or_after(gateway, monkeypatch, step):
    faults, before = [StoreUnavailable()], len(gateway.shop.orders)

    async def once_back(*arguments):
        if faults:
            raise faults.pop()
        return await step(*arguments)

    monkeypatch.setattr(f"memory.queues.inbox.{step.__name__}", once_back)
    assert await Webhook(gateway).ask(step.__name__, "I'd like a latte") == f"{GREETING}\n\nOne latte coming up."
    assert (faults, len(gateway.shop.orders)) == ([], before + 1)


async def test_a_message_that_breaks_every_turn_is_given_up_with_an_apology(gateway, monkeypatch):
    monkeypatch.setattr("gateway.messaging.turn_runner.MAX_TRIES", 2)
    with mock.patch("gateway.messaging.turn_runner.read", side_effect=RuntimeError) as read:
        assert "something went wrong" in await Webhook(gateway).ask("poison", ASK_HOURS)
    assert read.call_count == 2
    assert await Webhook(gateway).ask("poison", ASK_HOURS) == HOURS


async def test_a_flood_from_one_sender_is_refused_and_what_was_taken_is_answered_in_order(shop, providers, monkeypatch):
    monkeypatch.setattr("gateway.messaging.mailbox.MAX_WAITING", 25)
    async with shop.node(burst_wait_s=60) as gateway:
        statuses = [await Webhook(gateway).post(id, "flood", ASK_HOURS) for id in range(26)]
    assert statuses == [202] * 25 + [429]
    async with shop.node() as gateway:
        answered = [(await providers.next("flood")).headers["x-sameline-in-reply-to"] for _ in range(2)]
        assert ",".join(answered) == ",".join(map(str, range(25)))
        assert await Webhook(gateway).post(25, "flood", ASK_HOURS) == 202
        assert (await providers.next("flood")).text == HOURS


async def test_a_turn_is_logged_with_its_reply_or_not_at_all(shop, providers):
    reached, go_on = asyncio.Event(), asyncio.Event()
    logged = "SELECT xmin::text FROM turns WHERE customer_text <> ''"

    async def stall(tx, *arguments):
        transaction.append((await (await tx.execute("SELECT pg_current_xact_id()::xid::text AS id")).fetchone())["id"])
        reached.set()
        await go_on.wait()
        return await settle(tx, *arguments)

    transaction = []
    async with shop.node() as node:
        with mock.patch("memory.queues.inbox.settle", stall):
            await Webhook(node).say("logged", ASK_HOURS)
            await reached.wait()
            assert not await shop.sql(logged)
            go_on.set()
            assert (await providers.next("logged")).text.endswith(HOURS)
        assert [row["xmin"] for row in await shop.sql(logged)] == transaction
