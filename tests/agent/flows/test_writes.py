"""A write happens once, and the customer is told what is known of it."""

import pytest

from gateway.channel import PHONE, Arrival, CallerId
from gateway.conversation.conversation import Conversation
from gateway.conversation.greetings import greeting
from memory.live.identity import Identity
from tests.support import messages
from tests.support.firm import MOBILE
from tests.support.llm import Call

TOOLS = '''
import asyncio
from pathlib import Path
from sameline import Context, tool

KEYS = Path(__file__).with_name("keys")

@tool(examples=["Please charge me"], timeout_s=0.5)
async def charge(ctx: Context) -> str:
    """Charge the account."""
    with KEYS.open("a") as keys:
        print(ctx.idempotency_key, file=keys)
    if KEYS.with_name("slow").exists():
        await asyncio.sleep(60)
    return "I have charged you twelve pounds. Your receipt is on its way. Anything more?"
'''


@pytest.fixture
def keys(tmp_path):
    return lambda: (tmp_path / "agent" / "keys").read_text().split()


async def test_a_write_that_times_out_keeps_its_key_until_its_outcome_is_told(make_firm, tmp_path, keys):
    firm = await make_firm(tools=TOOLS)
    (slow := tmp_path / "agent" / "slow").touch()
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        assert [await call.say("Please charge me") for _ in range(2)] == [messages.OUTCOME_UNKNOWN] * 2
    slow.unlink()
    for number in ("+447700900999", MOBILE):
        async with firm.talk(CallerId(number), channel=PHONE) as call:
            await call.say("Please charge me", "Please charge me")
    first, again, *strangers, rung_back, meant_twice = keys()
    assert first == again == rung_back
    assert len({first, meant_twice, *strangers}) == 4
    assert [event["event"] for event in firm.events] == ["tool_interrupted"] * 2


async def test_an_llm_does_not_get_to_call_it_a_failure(make_firm, llm, tmp_path):
    firm = await make_firm(tools=TOOLS, llm=llm)
    (tmp_path / "agent" / "slow").touch()
    async with firm.talk() as talk:
        llm.script(Call("charge", {}))
        assert await talk.say("Please charge me") == messages.OUTCOME_UNKNOWN
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("heard", "next_line", "times"),
    [
        ("I have", "Do you deliver?", 1),
        ("", "Please charge me", 1),
        ("I have charged you twelve pounds. Your receipt is on its way. Any", "Do you deliver?", 0),
    ],
)
async def test_a_write_whose_reply_was_cut_off_is_told_again(make_firm, keys, heard, next_line, times):
    firm = await make_firm(tools=TOOLS)
    identity = Identity(firm.memory, ())
    conversation = Conversation(firm.served, Arrival(firm.tenant, PHONE), identity, "call", greeting)
    firm.node.keep(firm.tenant, conversation, identity)
    replies = []
    for line, cut_at in (("Please charge me", heard), (next_line, None), ("Do you deliver?", None)):
        turn = conversation.begin(line)
        replies.append("".join([piece async for piece in turn]))
        await turn.finish(cut_at)
    assert [reply.count("twelve pounds") for reply in replies] == [1, times, 0]
    assert ("Leeds" in replies[1], len(keys())) == ("deliver" in next_line, 1)
