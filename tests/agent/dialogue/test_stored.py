"""A conversation goes on from its stored dialogue: in Redis, after a restart, and from a thread of format 1."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from agent.dialogue.stored import StoredDialogue
from gateway.channel import WEB_CHAT, Arrival, Device
from gateway.conversation.conversation import Conversation
from gateway.conversation.greetings import greeting
from memory.admin import erasure
from memory.live.identity import Identity
from memory.recall.pack import dialogue_key
from tests.support import messages
from tests.support.firm import MOBILE, NAME, TOOLS, Talk, signed_in
from tests.support.waiting import until

LAPTOP = Device("laptop-0123456789abcdef")
MORE_TOOLS = '''
import asyncio
from pathlib import Path

@tool(examples=["Please charge me"], confirm=True)
async def charge() -> str:
    """Charge the account."""
    Path(__file__).with_name("began").touch()
    await asyncio.sleep(1)
    return "Charged."

@tool(examples=["Unlock my account"], confirm=True)
def unlock(pin: int) -> str:
    """Unlock the account."""
    return "Unlocked."
'''


async def ignore(text):
    pass


@asynccontextmanager
async def dropped(firm, *clues, resume=None):
    """A chat that its node lets go of, as at a restart."""
    chat = await firm.node.open_chat(Arrival(firm.tenant, WEB_CHAT, clues), resume)
    yield Talk(firm, chat, (await chat.greet(ignore)).text)
    await chat.close("shutdown")
    await firm.stored(chat.id)


async def test_a_chat_goes_on_from_each_question_and_leaves_nothing_in_redis(firm):
    redis, resume, replies = firm.memory.stores.redis, None, []
    for line in ("I'd like a quote for a door", "oak", "Sam Fictional", "07700 900456", "no"):
        async with dropped(firm, LAPTOP, resume=resume) as talk:
            assert not replies or talk.heard[0].endswith(replies[-1].rpartition(". ")[2])
            replies.append(await talk.say(line))
            resume = talk.id
        if line != "no":
            assert 0 < await redis.ttl(dialogue_key(firm.tenant, resume)) <= 3600
    assert "£400 for a door in oak" in replies[3]
    assert await firm.column("SELECT name FROM customers WHERE id <> 'c1'") == ["Sam Fictional"]
    assert await redis.keys(f"sameline:{firm.tenant}:dialogue:*") == []


async def test_a_write_that_was_under_way_is_not_run_again(make_firm, tmp_path):
    firm = await make_firm(tools=TOOLS + MORE_TOOLS)
    redis, began = firm.memory.stores.redis, tmp_path / "agent" / "began"
    async with dropped(firm, LAPTOP) as talk:
        await talk.say("Please charge me")
        saying = asyncio.create_task(talk.say("yes"))
        await until(lambda: asyncio.to_thread(began.exists))
        at_the_crash = await redis.get(key := dialogue_key(firm.tenant, talk.id))
        await saying
    await redis.set(key, at_the_crash)
    began.unlink()
    async with dropped(firm, LAPTOP, resume=talk.id) as again:
        assert messages.CUT_OFF in again.heard[0]
        await again.say("yes")
    assert not began.exists()


async def test_a_stored_question_that_the_log_has_passed_is_ignored(make_firm):
    firm = await make_firm(tools=TOOLS + MORE_TOOLS)
    async with dropped(firm, LAPTOP) as talk:
        await talk.say("Please charge me")
        stale = await firm.memory.stores.redis.get(key := dialogue_key(firm.tenant, talk.id))
        await talk.say("yes")
    await firm.memory.stores.redis.set(key, stale)
    async with dropped(firm, LAPTOP, resume=talk.id) as again:
        assert "Charged" not in await again.say("yes")


async def test_a_pin_is_never_stored_and_forget_reaches_the_rest(make_firm):
    firm = await make_firm(tools=TOOLS + MORE_TOOLS)
    await firm.add()
    redis = firm.memory.stores.redis
    async with dropped(firm, signed_in()) as talk:
        assert "4821" in await talk.say("Unlock my account", "4821")
    assert "4821" not in await redis.get(dialogue_key(firm.tenant, talk.id))
    async with firm.memory.transaction() as tx:
        await erasure.forget(tx, redis, firm.tenant, "c1")
    assert await redis.keys(f"sameline:{firm.tenant}:dialogue:*") == []


ERRAND = {"text": "A quote for an oak door", "tool": "quote_door", "arguments": {"wood": "oak"}}
KNOWN = {"names": ["Sam Fictional"], "introduced": True}


@pytest.mark.parametrize(
    ("stored", "answer", "reply"),
    [
        ({"notes": {"local": {"task": {"tool": "quote_door", "asking": "wood"}}}}, "pine", messages.ASK_NAME),
        ({"question": messages.ASK_NAME, "errand": ERRAND}, "Sam Fictional", messages.ASK_MOBILE),
        ({"question": messages.ASK_MOBILE, "errand": ERRAND, **KNOWN}, "07700 900456", "£400 for a door in oak"),
        (
            {"question": "Just to check: charge the account. Is that right?", "errand": {"text": "", "tool": "charge"}},
            "yes",
            "Charged.",
        ),
        ({"question": messages.ASK_MESSAGE, "mobile": MOBILE}, "Ring me about the hinge", messages.MESSAGE_TAKEN),
        ({"question": messages.FULL_NAME, "errand": {"text": "", "tool": "verify"}}, NAME, "I'll send you a code"),
        (
            {"question": messages.CODE_SENT, "errand": {"text": "", "tool": "verify"}, **KNOWN},
            "123456",
            messages.LOST_PLACE,
        ),
        ({"question": "?"}, "yes", messages.LOST_TASK),
    ],
)
async def test_a_thread_of_format_1_goes_on(make_firm, stored, answer, reply):
    firm = await make_firm(tools=TOOLS + MORE_TOOLS)
    identity = Identity(firm.memory, ())
    conversation = Conversation(firm.served, Arrival(firm.tenant, WEB_CHAT), identity, "thread", greeting)
    firm.node.keep(firm.tenant, conversation, identity)
    conversation.take_up(StoredDialogue.read(stored))
    turn = conversation.begin(answer)
    assert reply in "".join([piece async for piece in turn])
    await turn.finish()
