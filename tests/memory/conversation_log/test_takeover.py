import asyncio

import pytest

from memory.conversation_log import takeover
from memory.conversation_log.store import earlier_conversation, get_conversation
from memory.errors import InvalidInput
from tests.support.conversations import turn


async def reply(business, conversation, text, outlet=None):
    async with business.database.tenant(business.tenant) as tx:
        await takeover.add_reply(tx, await takeover.hold(tx, conversation), text, outlet)


async def read(business, function, *arguments):
    async with business.database.tenant(business.tenant) as tx:
        return await function(tx, *arguments)


async def test_replies_written_at_once_all_follow_the_last_turn_and_are_collected_once(business):
    conversation = await business.conversation(turn("Hello"), turn("A person, please"))
    await asyncio.gather(*(reply(business, conversation, f"Reply {n}") for n in range(5)))
    turns = (await read(business, get_conversation, conversation))["turns"]
    assert [(each["number"], each["operator"], each["delivered"]) for each in turns[1:]] == [
        (2, False, True),
        *[(2, True, False)] * 5,
    ]
    assert len((await read(business, earlier_conversation, conversation, 40)).turns) == 2

    collected = await asyncio.gather(*(read(business, takeover.collect_replies, conversation) for _ in range(3)))
    assert sorted(collected) == [[], [], [each["agent"] for each in turns[2:]]]
    assert len((await read(business, earlier_conversation, conversation, 40)).turns) == 7


async def test_a_reply_is_delivered_as_typed_and_logged_redacted(business):
    conversation = await business.conversation()
    await reply(business, conversation, "Is it the card 4111 1111 1111 1111?")
    assert await read(business, takeover.collect_replies, conversation) == ["Is it the card 4111 1111 1111 1111?"]
    [logged] = await business.column("SELECT turns::text FROM turns")
    assert "Is it the card" in logged
    assert "4111" not in logged


async def test_a_channels_outlet_takes_the_reply_or_refuses_it(business):
    conversation, sent = await business.conversation(turn("Hello")), []

    async def outlet(tx, tenant, conversation_id, text):
        if sent:
            raise InvalidInput("They have opted out.")
        sent.append((tenant, conversation_id, text))

    await reply(business, conversation, "First", outlet)
    with pytest.raises(InvalidInput):
        await reply(business, conversation, "Second", outlet)
    assert sent == [(business.tenant, conversation, "First")]
    assert await business.column("SELECT agent_text FROM turns WHERE operator_reply > 0") == ["First"]
    assert await read(business, takeover.collect_replies, conversation) == []
