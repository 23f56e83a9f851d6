"""What the gateway talks to during the run: the model, a phone carrier, a mail server and a webhook's far end."""

import asyncio
import email
import email.policy
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from aiohttp import web
from aiosmtpd.smtp import SMTP, Envelope

from bench.privacy.agent import complete
from sameline.testing.gateway_process import TWILIO_ACCOUNT_SID
from sameline.testing.loopback import serving

OWN_NUMBER = "+441632960000"
SECRET = "a-stand-in-secret-of-some-length-0123456789"
_CODE = re.compile(r"code is ((?:\d[ -]?){5,11}\d)")


class Inbox:
    """One phone, mailbox or account."""

    def __init__(self) -> None:
        self.codes: asyncio.Queue[str] = asyncio.Queue(50)
        self.messages: asyncio.Queue[str] = asyncio.Queue(50)
        self.long_code: str | None = None
        """The latest. Its owner can scroll back to it."""
        self.call = ""
        """Twilio's instructions for the call that is ringing."""

    def take(self, text: str) -> None:
        code = re.sub(r"\D", "", found[1]) if (found := _CODE.search(text)) else None
        self.long_code = code if code and len(code) > 6 else self.long_code
        with suppress(asyncio.QueueFull):
            (self.codes if code else self.messages).put_nowait(code or text)

    def mark_read(self) -> None:
        for queue in (self.codes, self.messages):
            while not queue.empty():
                queue.get_nowait()


class Providers:
    def __init__(self) -> None:
        self.url = ""
        self.settings: dict[str, str] = {}
        self.inboxes: defaultdict[str, Inbox] = defaultdict(Inbox)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", complete)
        app.router.add_post("/2010-04-01/Accounts/{account}/Messages.json", self._text)
        app.router.add_post("/2010-04-01/Accounts/{account}/Calls.json", self._ring)
        app.router.add_post("/pick-up/{number}", self._pick_up)
        app.router.add_post("/reply", self._reply)
        mail = await asyncio.get_running_loop().create_server(lambda: SMTP(self, hostname="localhost"), "127.0.0.1", 0)
        with closing(mail):
            async with serving(app) as self.url:
                self.settings = {
                    "LLM_BASE_URL": f"{self.url}/v1",
                    "LLM_MODEL": "echo",
                    **dict.fromkeys(("LLM_FIRST_TOKEN_S", "LLM_STALL_S", "LLM_TEXT_FIRST_TOKEN_S"), "60"),
                    "TWILIO_BASE_URL": self.url,
                    "TWILIO_ACCOUNT_SID": TWILIO_ACCOUNT_SID,
                    "TWILIO_AUTH_TOKEN": SECRET,
                    "TWILIO_NUMBER": OWN_NUMBER,
                    "SMTP_URL": f"smtp://127.0.0.1:{mail.sockets[0].getsockname()[1]}",
                    "SMTP_FROM": "agent@example.com",
                    "WEBHOOK_SECRET": SECRET,
                    "WEBHOOK_REPLY_URL": f"{self.url}/reply",
                }
                yield

    async def handle_DATA(self, server: SMTP, session: object, envelope: Envelope) -> str:
        message = email.message_from_bytes(envelope.original_content or b"", policy=email.policy.default)
        self.inboxes[envelope.rcpt_tos[0]].take(message.get_content())
        return "250 OK"

    async def _text(self, request: web.Request) -> web.Response:
        form = await request.post()
        self.inboxes[str(form["To"])].take(str(form["Body"]))
        return web.json_response({"sid": "SM0", "status": "queued"}, status=201)

    async def _ring(self, request: web.Request) -> web.Response:
        form = await request.post()
        self.inboxes[str(form["To"])].call = str(form["Twiml"])
        return web.json_response({"sid": "CA0", "status": "queued"}, status=201)

    async def _pick_up(self, request: web.Request) -> web.Response:
        return web.Response(text=self.inboxes[request.match_info["number"]].call)

    async def _reply(self, request: web.Request) -> web.Response:
        reply = await request.json()
        self.inboxes[reply["to"]].take(reply["text"])
        return web.Response()
