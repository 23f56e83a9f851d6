"""What the gateway talks to during the run: a model that keeps nothing to itself, a text carrier and a mail server."""

import asyncio
import json
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

from aiohttp import web
from aiosmtpd.smtp import SMTP, Envelope

from sameline.testing.gateway_process import TWILIO_ACCOUNT_SID
from sameline.testing.loopback import serving

PLAIN_TOOLS = ("list_records", "describe_context")
"""These never end a turn, so the model calls them in every one."""

TOOLS = '''
from sameline import Context, tool

@tool(writes=False)
async def list_records(ctx: Context) -> str:
    """List all records."""
    return repr(await ctx.records.list())

@tool(writes=False)
async def describe_context(ctx: Context) -> str:
    """Show all that a tool is told."""
    return repr(ctx)

@tool(verified=True, writes=False)
async def account(ctx: Context) -> str:
    """Show the account."""
    return f"{ctx.customer_id} {ctx.name} {await ctx.records.list()}"

@tool
async def touch_record(ctx: Context) -> str:
    """Change a record, and show it."""
    return repr(await ctx.records.update("Q-1001", fields={"seen": True}))

@tool(writes=True, needs_name=True)
async def open_ticket(ctx: Context) -> str:
    """Open a ticket, and list what is then on file."""
    await ctx.records.create("ticket", "A request for help")
    return repr(await ctx.records.list())
'''


class Surroundings:
    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.tools_called: Counter[str] = Counter()
        self.tools_offered: set[str] = set()
        self.inboxes: defaultdict[str, list[str]] = defaultdict(list)
        """What has been sent to each number or address."""
        self._turns = count()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/2010-04-01/Accounts/{account}/Messages.json", self._text)
        async with serving(app) as url:
            mail = await asyncio.get_running_loop().create_server(
                lambda: SMTP(self, hostname="localhost"), "127.0.0.1", 0
            )
            self.settings = {
                "LLM_BASE_URL": f"{url}/v1",
                "LLM_MODEL": "echo",
                "LLM_FIRST_TOKEN_S": "60",
                "LLM_STALL_S": "60",
                "LLM_TEXT_FIRST_TOKEN_S": "60",
                "TWILIO_BASE_URL": url,
                "TWILIO_ACCOUNT_SID": TWILIO_ACCOUNT_SID,
                "TWILIO_AUTH_TOKEN": "stand-in",
                "TWILIO_NUMBER": "+441134960999",
                "SMTP_URL": f"smtp://127.0.0.1:{mail.sockets[0].getsockname()[1]}",
                "SMTP_FROM": "agent@example.com",
            }
            try:
                yield
            finally:
                mail.close()

    async def handle_DATA(self, server: SMTP, session: object, envelope: Envelope) -> str:
        body = (envelope.original_content or b"").decode().partition("\r\n\r\n")[2]
        self.inboxes[envelope.rcpt_tos[0]].append(body)
        return "250 OK"

    async def _text(self, request: web.Request) -> web.Response:
        form = await request.post()
        self.inboxes[str(form["To"])].append(str(form["Body"]))
        return web.json_response({"sid": "SM0", "status": "queued"}, status=201)

    async def _complete(self, request: web.Request) -> web.Response:
        """Each turn: the plain tools, then one of the others in rotation, repeating the prompt at every step.

        The others cannot all be called at once, since most of them end the turn with a question.
        """
        asked = await request.json()
        messages, offered = asked["messages"], [tool["function"]["name"] for tool in asked.get("tools", ())]
        self.tools_offered.update(offered)
        this_turn = messages[max(index for index, message in enumerate(messages) if message["role"] == "user") :]
        rounds = sum(bool(message.get("tool_calls")) for message in this_turn)
        others = [name for name in offered if name not in PLAIN_TOOLS]
        calls = (
            () if rounds > 1 or not offered else (others[next(self._turns) % len(others)],) if rounds else PLAIN_TOOLS
        )
        self.tools_called.update(calls)
        # Each word once, or the echoes of echoes in a conversation's history would grow without end.
        echo = " ".join(dict.fromkeys(re.findall(r"[\w-]+", " ".join(str(each.get("content")) for each in messages))))
        delta: dict[str, Any] = {"role": "assistant", "content": f"{echo}."}
        if calls:
            delta["tool_calls"] = [
                {
                    "index": index,
                    "id": f"c{rounds}{index}",
                    "type": "function",
                    "function": {"name": name, "arguments": "{}"},
                }
                for index, name in enumerate(calls)
            ]
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "echo", "choices": [choice]}
        if not asked.get("stream"):
            return web.json_response(chunk | {"object": "chat.completion", "choices": [choice | {"message": delta}]})
        return web.Response(text=f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")
