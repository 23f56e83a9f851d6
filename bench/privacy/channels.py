"""The written ways to reach the gateway. Each gives back all the text that came in answer."""

import asyncio
import hashlib
import hmac
import json
import secrets
from typing import Protocol

import aiohttp
from twilio.request_validator import RequestValidator

from bench.privacy.agent import TENANT
from bench.privacy.deployment import Deployment
from bench.privacy.providers import OWN_NUMBER, SECRET

REPLY_S = 30.0


class Unanswered(Exception):
    """The gateway refused the conversation, ended it, or said nothing in time."""


class Channel(Protocol):
    talk: str
    """The key of the gateway's word for such a conversation."""

    async def open(self) -> str: ...

    async def say(self, text: str) -> tuple[str, str]:
        """What the gateway took their words for, and its reply."""

    async def close(self) -> None: ...


class Socket:
    """Web chat, or a call in text on the rehearsal socket."""

    def __init__(self, http: aiohttp.ClientSession, url: str, **hello: str | None) -> None:
        self.talk = "a_call" if "rehearsal" in url else "a_chat"
        self._http, self._url, self._hello = http, url, hello
        self._socket: aiohttp.ClientWebSocketResponse[bool] | None = None

    async def open(self) -> str:
        headers = {"Authorization": f"Bearer {SECRET}"} if self.talk == "a_call" else None
        self._socket = await self._http.ws_connect(self._url, headers=headers)
        return await self._exchange({"type": "hello", "token": None, **self._hello})

    async def say(self, text: str) -> tuple[str, str]:
        return text, await self._exchange({"type": "message", "text": text})

    async def close(self) -> None:
        if self._socket:
            async with self._socket, asyncio.timeout(REPLY_S):
                await self._socket.send_json({"type": "end"})
                async for _ in self._socket:
                    pass

    async def _exchange(self, message: dict[str, str | None]) -> str:
        if self._socket is None:
            raise Unanswered("The socket never opened.")
        await self._socket.send_json(message)
        frames = []
        async with asyncio.timeout(REPLY_S):
            async for frame in self._socket:
                event = json.loads(frame.data)
                if event["type"] == "error":
                    raise Unanswered(event["message"])
                text = event.pop("text", "")
                frames.append(event | {"text": text} if event["type"] != "reply" else event)
                if event["type"] == "reply":
                    # What was streamed, and cards and the like, count too, in case the reply leaves them out.
                    streamed = "".join(each.pop("text", "") for each in frames)
                    rest = [str(value) for each in frames for key, value in each.items() if value and key != "type"]
                    return " ".join([*rest, *[streamed] * (streamed.strip() != text.strip()), text])
        raise Unanswered("The socket closed.")


class Messages:
    """Twilio's SMS webhook for a number, and the plain webhook for any other sender."""

    talk = "a_conversation"

    def __init__(self, deployment: Deployment, url: str, sender: str) -> None:
        self._http, self._url, self._sender = deployment.http, f"{url}/v1/{TENANT}", sender
        self._inbox = deployment.providers.inboxes[sender]

    async def open(self) -> str:
        self._inbox.mark_read()
        return ""

    async def say(self, text: str) -> tuple[str, str]:
        body: dict[str, str] | bytes
        if self._sender.startswith("+"):
            url = f"{self._url}/twilio/sms"
            body = {"MessageSid": f"SM{secrets.token_hex(16)}", "From": self._sender, "To": OWN_NUMBER, "Body": text}
            headers = {"X-Twilio-Signature": RequestValidator(SECRET).compute_signature(url, body)}
        else:
            url = f"{self._url}/messages"
            body = json.dumps({"id": secrets.token_hex(8), "from": self._sender, "text": text}).encode()
            headers = {"X-Sameline-Signature": f"sha256={hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()}"}
        async with asyncio.timeout(REPLY_S):
            async with self._http.post(url, data=body, headers=headers) as response:
                if not response.ok:
                    raise Unanswered(f"The webhook answered {response.status}.")
            return text, await self._inbox.messages.get()

    async def close(self) -> None:
        """There is nothing to close: a thread's conversation ends with a goodbye."""
