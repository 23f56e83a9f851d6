"""The other end of the plain webhook: it posts messages until they are acknowledged, and refuses some replies."""

import asyncio
import contextlib
import hmac
import itertools
import json
import random
import secrets
import time
from collections.abc import AsyncIterator, Sequence

import aiohttp
from aiohttp import web

from bench.messages.tally import Delivered, Message
from sameline.testing.errors import BenchError
from sameline.testing.loopback import serving
from sameline.testing.processes import free_port

SIGNATURE = "X-Sameline-Signature"
RESEND_S = 0.5
GIVE_UP_S = 600


class Provider:
    def __init__(self, seed: int) -> None:
        self.failures = 0.0
        self.delivered: list[Delivered] = []
        self.answered: set[str] = set()
        self.refused = 0
        self._secret = secrets.token_hex(16)
        self._port = free_port()
        self._random = random.Random(seed)

    @property
    def settings(self) -> dict[str, str]:
        return {"WEBHOOK_SECRET": self._secret, "WEBHOOK_REPLY_URL": f"http://127.0.0.1:{self._port}/"}

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_post("/", self._reply)
        async with serving(app, self._port), aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(15)) as self._session:
            yield

    async def post(self, urls: Sequence[str], message: Message) -> int:
        """To each in turn, until it is acknowledged. Returns how many tries that took."""
        body = json.dumps({"id": message.id, "from": message.sender, "text": message.text}).encode()
        give_up_at = time.monotonic() + GIVE_UP_S
        in_time = itertools.takewhile(lambda _: time.monotonic() < give_up_at, itertools.cycle(urls))
        for tries, url in enumerate(in_time, 1):
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with self._session.post(url, data=body, headers={SIGNATURE: self._sign(body)}) as response:
                    if response.status == 202:
                        return tries
                    if response.status < 500:
                        raise BenchError(f"A message was refused with HTTP {response.status}: {await response.text()}")
            await asyncio.sleep(RESEND_S)
        raise BenchError(f"A message was not acknowledged within {GIVE_UP_S} seconds.")

    def _sign(self, body: bytes) -> str:
        return f"sha256={hmac.new(self._secret.encode(), body, 'sha256').hexdigest()}"

    async def _reply(self, request: web.Request) -> web.Response:
        try:
            body = await request.read()
        except ConnectionError:
            return web.Response(status=400)
        if request.headers.get(SIGNATURE) != self._sign(body):
            return web.Response(status=403)
        if self._random.random() < self.failures:
            self.refused += 1
            return (
                web.Response(status=500) if self.refused % 2 else web.Response(status=429, headers={"Retry-After": "2"})
            )
        reply, answers = json.loads(body), request.headers["X-Sameline-In-Reply-To"].split(",")
        self.delivered.append(Delivered(reply["id"], reply["to"], reply["text"], answers, time.monotonic()))
        self.answered.update(answers)
        return web.Response()
