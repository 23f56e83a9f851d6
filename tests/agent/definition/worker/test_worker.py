"""An agent's Python in a process of its own."""

import asyncio
import os
from pathlib import Path

import psutil
import pytest

from agent.brains.llm.tools import tool_definition
from agent.definition.model import load_definition
from agent.definition.worker import process
from memory.errors import SetupError
from tests.support import messages
from tests.support.firm import TOOLS, signed_in
from tests.support.messages import TOOL_FAILED
from tests.support.waiting import until

UNRULY = '''
import ctypes, logging, os, sys, threading, time
from sameline import tool

@tool(examples=["Who is working?"], writes=False)
def who() -> str:
    """Say who is working."""
    logging.getLogger("shop").warning("Asked by %s", "someone")
    return f"Process {os.getpid()}"

@tool(examples=["Shut the shop"], timeout_s=1)
{kind}def shut() -> str:
    """Shut the shop."""
    {fault}
'''
TYPED = '''
from datetime import date
from enum import Enum
from typing import Annotated
from pydantic import AfterValidator, Field
from sameline import Ask, Card, Postcode, Reply, tool

class Size(Enum):
    SMALL = "small"
    LARGE = "large"

def even(number):
    if number % 2:
        raise ValueError("we sell them in pairs")
    return number

@tool(examples=["I need large hinges"])
def hinges(
    size: Size,
    count: Annotated[int, Field(ge=1, le=12, description="How many."), AfterValidator(even), Ask("How many?")],
    spare: list[Size] = [Size.SMALL],
    note: Annotated[str, Field(pattern="^a")] | None = None,
    postcode: Postcode | None = None,
    day: date = None,
) -> Reply:
    """Order hinges."""
    return Reply(f"{count} {size.name} {spare[0].name} {day}", cards=(Card("Hinges"),))
'''
CHECKS = """
from sameline import guardrail

@guardrail("tool")
def nothing_small(seen):
    return "Not that size." if seen.arguments["size"].name == "SMALL" else None
"""


async def test_records_and_the_gate_work_from_there(make_firm):
    firm = await make_firm(tools=TOOLS.replace("verified=True, ", ""), in_worker=True)
    await firm.add(history=False)
    async with firm.talk() as talk:
        assert "£400" in await talk.say("I'd like a quote for an oak door", "Sam Other", "07700 900456")
        assert messages.MUST_VERIFY in await talk.say("No", "I accept the offer", "Yes")
    async with firm.talk(signed_in()) as talk:
        assert await talk.say("I'd like a quote for an oak door", "I accept the offer", "Yes") == "It is accepted."


async def test_its_own_types_validators_and_checks_work_from_there(make_firm):
    firm = await make_firm(tools=TYPED, checks=CHECKS, in_worker=True)
    async with firm.talk() as talk:
        assert "12" in await talk.say("I need large hinges", "20")
        assert "pairs" in await talk.say("3")
        assert await talk.say("4", "yes") == "4 LARGE SMALL None"
        assert await talk.say("I need small hinges", "2") == "Not that size."
    schema = tool_definition(firm.served.tools["hinges"]).parameters_json_schema["properties"]
    assert (schema["size"]["enum"], schema["count"]["description"]) == (["small", "large"], "How many.")
    assert schema["note"]["anyOf"][0]["pattern"] == "^a"


@pytest.mark.parametrize(
    ("kind", "fault", "reply", "replaced"),
    [
        ("", "sys.exit(1)", TOOL_FAILED, False),
        ("async ", "sys.exit(1)", TOOL_FAILED, False),
        ("", "os._exit(1)", messages.OUTCOME_UNKNOWN, True),
        ("", "ctypes.string_at(0)", messages.OUTCOME_UNKNOWN, True),
        ("", "threading.Event().wait()", messages.OUTCOME_UNKNOWN, True),
        ("async ", "time.sleep(600)", messages.OUTCOME_UNKNOWN, True),
        ("async ", "while True: pass", messages.OUTCOME_UNKNOWN, True),
    ],
)
async def test_a_tool_that_exits_or_hangs_costs_only_that_call(
    make_firm, monkeypatch, caplog, kind, fault, reply, replaced
):
    monkeypatch.setattr(process, "STUCK_AFTER_S", 0 if replaced else 60)
    firm = await make_firm(tools=UNRULY.replace("{kind}", kind).replace("{fault}", fault), in_worker=True)
    async with firm.talk() as talk:
        before = await talk.say("Who is working?")
        assert await talk.say("Shut the shop") == reply
        after = await talk.say("Who is working?")
    assert after.startswith("Process") and str(os.getpid()) not in after
    assert (after != before) == replaced
    assert "Asked by someone" in caplog.text
    firm.served.definition.code.close()

    async def gone():
        return not any(psutil.pid_exists(int(each.split()[1])) for each in (before, after))

    await until(gone)


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import os\nos._exit(3)", "ended its process while it was loading"),
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("import memory", "line 1: Sameline has a package called memory too.*`from . import memory`"),
    ],
)
async def test_python_that_does_not_load_is_named(tmp_path: Path, source, problem):
    (tmp_path / "agent.yaml").write_text("name: shop")
    (tmp_path / "tools.py").write_text(source)
    (tmp_path / "memory.py").write_text("")
    with pytest.raises(SetupError, match=f"tools.py.*{problem}"):
        await asyncio.to_thread(load_definition, tmp_path, in_worker=True)
