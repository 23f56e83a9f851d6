import asyncio
import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from sameline.testing.processes import Server, accepts
from tests.support.firm import signed_in
from tests.support.llm import Call
from tests.support.programs import free_port

COMMAND = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
IN_STOCK = {"name": "in_stock", "examples": ["Do you have kettles in stock?"], "verified": False, "writes": False}
TOP_UP = {"name": "top_up", "examples": ["Top up my card"], "arguments": {"pounds": {"max": 50}}, "confirm": True}


def yaml(where, *tools, **more):
    return f"mcp_servers: [{json.dumps({'name': 'shop', **where, 'tools': tools, **more})}]"


@pytest.fixture(params=["stdio", "http"])
async def where(request, tmp_path):
    if request.param == "stdio":
        yield {"command": COMMAND}
        return
    port = free_port()
    server = Server("the shop", [*COMMAND, str(port)], tmp_path / "log", os.environ)
    await asyncio.to_thread(server.wait_until, lambda: accepts(port), 120)
    yield {"url": f"http://127.0.0.1:{port}/mcp"}
    server.kill()


async def test_listed_tools_run_through_the_gate_and_the_read_back(where, make_firm):
    in_stock = IN_STOCK | {"say": "We have {result.count} in stock."}
    firm = await make_firm(yaml(where, in_stock, TOP_UP, fill={"account": "{customer_id}"}))
    await firm.add()
    assert "drop_everything" not in [tool.name for tool in firm.served.definition.tools]
    async with firm.talk() as stranger, firm.talk(signed_in()) as owner:
        await stranger.say("Do you have kettles in stock?", "kettles")
        assert "We have 3 in stock." in stranger.heard
        await stranger.say("Top up my card", "twenty", "yes")
        assert "Added" not in str(stranger.heard)
        await owner.say("Top up my card", "ninety", "twenty")
        assert "Added" not in str(owner.heard)
        assert await owner.say("yes") == "Added 20 to the card of c1."


async def test_identity_is_the_gateways_to_give_and_a_server_that_dies_is_started_again(make_firm, llm):
    firm = await make_firm(yaml({"command": COMMAND}, IN_STOCK, {"name": "balance", "writes": False}), llm=llm)
    await firm.add()

    async def result_of(*call):
        llm.script(Call(*call))
        await talk.say("Please look that up")
        return llm.requests[-1]["messages"][-1]["content"]

    async with firm.talk(signed_in()) as talk:
        assert "The card of c1" in await result_of("balance", {})
        assert "customerId" not in json.dumps(llm.requests[0]["tools"])
        assert "card of c2" not in await result_of("balance", {"customerId": "c2"})
        first = int(re.search(r"process\W+(\d+)", await result_of("in_stock", {"item": "mug"}))[1])
        os.kill(first, signal.SIGKILL)
        assert int(re.search(r"process\W+(\d+)", await result_of("in_stock", {"item": "pot"}))[1]) != first


async def test_a_tool_that_would_take_a_strangers_word_for_who_they_are_is_not_used(make_firm):
    balance = {"name": "balance", "examples": ["What is my balance?"], "verified": False}
    firm = await make_firm(yaml({"command": COMMAND}, balance))
    async with firm.talk() as talk:
        assert (await talk.say("What is my balance?")).startswith("Sorry")
    assert "verified" in firm.unusable_tools[0]


async def test_a_server_that_is_away_stops_nothing_else(make_firm):
    firm = await make_firm(yaml({"url": f"http://127.0.0.1:{free_port()}/mcp"}, IN_STOCK))
    async with firm.talk() as talk:
        assert (await talk.say("Do you have kettles in stock?")).startswith("Sorry")
        assert await talk.say("What are your opening hours?") == "We open at nine."
