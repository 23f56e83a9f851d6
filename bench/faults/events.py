"""The business's own system, to which one tenant's events are posted."""

import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator

from aiohttp import web

from bench.harness.agents import TENANT
from sameline.testing.loopback import serving
from sameline.testing.processes import free_port


class EventReceiver:
    def __init__(self) -> None:
        self.ids: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
        """By kind of event and conversation. A second copy of an event has the id of the first."""
        self._port = free_port()
        self.settings = {f"{TENANT.upper()}__EVENTS_URL": f"http://127.0.0.1:{self._port}/"}

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_post("/", self._receive)
        async with serving(app, self._port):
            yield

    async def _receive(self, request: web.Request) -> web.Response:
        with contextlib.suppress(ConnectionError):
            event = await request.json()
            self.ids[event["event"], event.get("conversation")].add(event["id"])
        return web.Response()
