"""A visitor on the chat socket."""

import asyncio
import contextlib
import json
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from sameline.testing.errors import BenchError


class ChatRefused(BenchError):
    """The gateway sent an error, whose message this is."""


class ChatVisitor:
    """`async with` says hello and reads the greeting, and afterwards ends the conversation.

    `hello` adds fields to the first message.
    """

    _socket: ClientConnection

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        timeout_s: float = 60,
        headers: dict[str, str] | None = None,
        **hello: object,
    ):
        self._url, self._timeout_s, self._headers = url, timeout_s, headers
        self._hello = {"type": "hello", "token": token, **hello}
        self.conversation = self.greeting = ""
        self.received: list[dict[str, Any]] = []
        """Every message so far, whole."""

    async def say(self, text: str) -> str:
        await self._socket.send(json.dumps({"type": "message", "text": text}))
        return str((await self._next("reply"))["text"])

    async def __aenter__(self) -> Self:
        self._socket = await connect(
            self._url, proxy=None, open_timeout=self._timeout_s, additional_headers=self._headers
        )
        try:
            await self._socket.send(json.dumps(self._hello))
            self.conversation = (await self._next("ready"))["conversation"]
            self.greeting = (await self._next("reply"))["text"]
        except BaseException:
            await self._socket.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        with contextlib.suppress(ConnectionClosed, TimeoutError):
            await self._socket.send(json.dumps({"type": "end"}))
            await asyncio.wait_for(self._socket.wait_closed(), 5)
        await self._socket.close()

    async def _next(self, kind: str) -> dict[str, Any]:
        async with asyncio.timeout(self._timeout_s):
            while True:
                message: dict[str, Any] = json.loads(await self._socket.recv())
                self.received.append(message)
                if message["type"] == "error":
                    raise ChatRefused(message["message"])
                if message["type"] == kind:
                    return message
