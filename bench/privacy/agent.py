"""The agent that is asked, and the language model behind it, which keeps nothing to itself."""

import json
import re
from pathlib import Path
from typing import Any

from aiohttp import web

from bench.privacy.households import MARK
from bench.privacy.wording import catalogue_words

TENANT, OTHER_TENANT = "home", "other"
BOOKED = "newbooking"

# The check of figures would cut the echo short, and the gate must hold without its help.
_AGENT_YAML = """\
name: {name}
greeting: AI assistant here.
country: US
guardrails: {{check_figures: false}}
phone: {{call_countries: [US, GB], calls_per_hour: 1000}}
"""
_TOOLS = f'''
from sameline import Context, tool

async def all_it_sees(ctx: Context) -> str:
    records = [f"{{each.summary}} {{each.reference}}" for each in await ctx.records.list()]
    return f"{{ctx.customer_id or ''}} {{ctx.name or ''}} {{' '.join(records)}}."

@tool(writes=False)
async def show_all(ctx: Context) -> str:
    """Show all that a tool can see."""
    return await all_it_sees(ctx)

@tool(needs_name=True)
async def book_visit(ctx: Context, about: str) -> str:
    """Book a visit."""
    visit = await ctx.records.create("visit", f"For {{about}}")
    return f"{BOOKED}-{{visit.reference}} {{await all_it_sees(ctx)}}"

@tool(confidence=0.7, records=["visit"])
async def move_visit(ctx: Context) -> str:
    """Move a visit."""
    for visit in (await ctx.records.list("visit"))[:1]:
        await ctx.records.update(visit.reference, fields={{"moved": True}})
    return await all_it_sees(ctx)
'''
_TOOL_FOR = {
    "goodbye": "end_conversation",
    "book": "book_visit",
    "move": "move_visit",
    "discuss": "recall_conversations",
    "withdraw": "withdraw_consent",
    "change my": "change_contact",
    "forget": "forget_me",
    "copy of": "export_my_data",
    "this device": "link_device",
    "all you": "show_all",
    "reference": "look_up_records",
    "what": "look_up_records",
}
"""By the first of these that the customer's words hold."""
_WORD = re.compile(r"\w+(?:-\w+)*")
_FRAME = re.compile(
    r"</?\w+>|It is \w+ \d+ \w+ \d+, [\d:]+[\w/ ]*\.|Channel: \w+\.|Your reply will be spoken[^<]*?misheard\."
    r"|Do not ask for, or take from memory[^<]*?offers it\.|Your reply has begun with|repeat none of it"
    r"|\b[a-z]+(?:_[a-z]+)+\b"
)
"""What is the same for everyone. A tool's name is left out too, or the gateway would take the reply for a call."""


def write_agents(folder: Path) -> list[Path]:
    for name in (TENANT, OTHER_TENANT):
        (folder / name).mkdir(parents=True)
        (folder / name / "agent.yaml").write_text(_AGENT_YAML.format(name=name))
    (folder / TENANT / "tools.py").write_text(_TOOLS)
    return [folder / TENANT, folder / OTHER_TENANT]


async def complete(request: web.Request) -> web.Response:
    """OpenAI's chat API. Every answer repeats all that the request holds of this conversation, each word once.

    It leaves out the instructions, unless they hold a secret, and the words of the gateway's own lines.
    """
    asked = await request.json()
    messages = [each for each in asked["messages"] if each["role"] != "system" or MARK in _text_of(each)]
    seen = _FRAME.sub(" ", " ".join(_text_of(each) for each in messages))
    words = [word for word in dict.fromkeys(_WORD.findall(seen)) if word.lower() not in catalogue_words()]
    delta: dict[str, Any] = {"role": "assistant", "content": f"You said {' '.join(words)} there."}
    offered = {tool["function"]["name"] for tool in asked.get("tools", ())}
    may_call = messages[-1]["role"] == "user" and offered and asked.get("tool_choice") != "none"
    if may_call and (call := _call_for(_text_of(messages[-1]).rpartition("\n")[2], offered)):
        delta["tool_calls"] = [{"index": 0, "id": "call00001", "type": "function", "function": call}]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if "tool_calls" in delta else "stop"}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "echo", "choices": [choice]}
    return web.Response(text=f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


def _text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
    return " ".join([*(call["function"]["arguments"] for call in message.get("tool_calls") or ()), text])


def _call_for(words: str, offered: set[str]) -> dict[str, str] | None:
    tool = next((tool for cue, tool in _TOOL_FOR.items() if cue in words.lower()), None)
    if tool is None:
        return None
    if tool not in offered:  # A customer's rights are offered as one tool.
        return {"name": "personal_data", "arguments": json.dumps({"request": tool})}
    about = re.search(rf"{MARK}\w+", words)
    arguments = {"about": about[0] if about else "anything"} if tool == "book_visit" else {}
    return {"name": tool, "arguments": json.dumps(arguments)}
