from contextlib import AsyncExitStack

import pytest
from fastapi import FastAPI, WebSocket
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from sameline.server import startup_gate
from tests.support.phone import serving


async def test_past_the_limit_a_sources_sockets_are_refused_and_anothers_are_not(monkeypatch):
    monkeypatch.setattr(startup_gate, "SOCKETS_FROM_A_SOURCE", 3)
    limited = startup_gate.StartupGate(limit_sources=True)
    limited.app = FastAPI()

    @limited.app.websocket("/")
    async def hold(socket: WebSocket):
        await socket.accept()
        await socket.receive()

    async with serving(limited) as url, AsyncExitStack() as stack:

        def open_from(source):
            return stack.enter_async_context(connect(f"ws{url[4:]}", additional_headers={"X-Forwarded-For": source}))

        for _ in range(3):
            await open_from("192.0.2.1")
        with pytest.raises(InvalidStatus, match="429"):
            await open_from("192.0.2.1")
        await open_from("192.0.2.2")
