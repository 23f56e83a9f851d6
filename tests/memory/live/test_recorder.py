"""When a turn reaches Postgres."""

import asyncio

from gateway.channel import WEB_CHAT, Arrival
from memory.errors import StoreUnavailable
from memory.live import recorder
from tests.support.firm import Talk

SAID = "SELECT customer_text FROM turns WHERE customer_text <> '' ORDER BY number"
ASKED = ["Do you deliver?", "What are your opening hours?"]


async def test_a_chat_turn_is_stored_before_its_whole_reply_and_after_its_first_words(firm, monkeypatch):
    monkeypatch.setattr(recorder, "GATHER_S", 60)
    monkeypatch.setattr(recorder, "STORED_S", 60)
    stored_at_a_delta = []

    async def on_delta(_):
        stored_at_a_delta.extend(await firm.column(SAID))

    async with firm.talk() as talk:
        await talk.chat.answer(ASKED[0], on_delta)
        assert (stored_at_a_delta, await firm.column(SAID)) == ([], ASKED[:1])
        await talk.say(ASKED[1])
        assert await firm.column(SAID) == ASKED


async def test_a_chat_goes_on_while_postgres_hangs_and_waits_for_it_only_once(firm, monkeypatch):
    thawed, insert_turn = asyncio.Event(), recorder.insert_turn

    async def frozen(*arguments):
        await thawed.wait()
        await insert_turn(*arguments)

    monkeypatch.setattr(recorder, "insert_turn", frozen)
    monkeypatch.setattr(recorder, "STORED_S", 0.01)
    async with firm.talk() as talk:
        assert "Leeds" in await talk.say(ASKED[0])
        monkeypatch.setattr(recorder, "STORED_S", 3600)
        assert "nine" in await asyncio.wait_for(talk.say(ASKED[1]), 30)
        thawed.set()
    assert await firm.column(SAID) == ASKED


async def test_a_conversation_that_cannot_be_written_is_ended_before_a_turn_is_dropped(firm, monkeypatch):
    async def down(*_):
        raise StoreUnavailable

    monkeypatch.setattr(recorder, "MAX_UNWRITTEN", 6)
    with monkeypatch.context() as outage:
        outage.setattr(recorder, "insert_turn", down)
        talk = Talk(firm, await firm.node.open_chat(Arrival(firm.tenant, WEB_CHAT)), "")
        while not talk.chat.ended:
            await talk.say(ASKED[0])
    await talk.chat.close("agent_ended")
    assert len((await firm.log(talk.id))["turns"]) == len(talk.heard) - 1 < 10
