"""What is under test: gateways on their own Postgres and Redis, with stand-ins for all that is hosted."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from bench.harness.stores_process import RunningStores, running_stores
from bench.privacy.agent import TENANT, write_agents
from bench.privacy.outages import Outages
from bench.privacy.providers import SECRET, Providers
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess

ADMIN_S = 90.0


@dataclass(frozen=True)
class Deployment:
    nodes: list[GatewayProcess]
    stores: RunningStores
    outages: Outages
    providers: Providers
    http: aiohttp.ClientSession

    async def admin(self, method: str, path: str, body: object = None) -> Any:
        """An operator tries again until the stores are back. A try that seemed to fail may have gone through."""
        url, headers = f"{self.nodes[0].url}/v1/{TENANT}/admin{path}", {"Authorization": f"Bearer {SECRET}"}
        give_up_at, tried = time.monotonic() + ADMIN_S, False
        while True:
            try:
                async with self.http.request(method, url, json=body, headers=headers) as response:
                    if response.ok or (tried and response.status == 404):
                        return await response.json()
                    if response.status != 503 or time.monotonic() > give_up_at:
                        raise BenchError(f"{method} {path} gave {response.status}: {(await response.text())[:300]}")
            except aiohttp.ClientError as error:
                if time.monotonic() > give_up_at:
                    raise BenchError(f"{method} {path} got no answer: {error!r}") from error
            tried = True
            await asyncio.sleep(0.5)

    def logged(self, words: str) -> list[str]:
        return [line for node in self.nodes for line in node.log.read_text().splitlines() if words in line]


@asynccontextmanager
async def deployed(
    folder: Path, nodes: int, program: Path | None = None, *, spoken: bool = False
) -> AsyncIterator[Deployment]:
    agents, providers = write_agents(folder), Providers()
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(providers.running())
        stores = await stack.enter_async_context(running_stores(folder, folder / "data"))
        outages = Outages(stores)
        await outages.set_postgres(fsync="off", synchronous_commit="off", full_page_writes="off")
        await outages.set_postgres(autovacuum_naptime="10")  # A new database is slow until it has been analysed.
        settings = {
            **providers.settings,
            **stores.settings,
            **dict.fromkeys(("ADMIN_TOKEN", "SESSION_SECRET"), SECRET),
            "BURST_WAIT_S": "0",
            "DRAIN_S": "1",
        } | ({"MAX_CALLS": "100"} if spoken else {"SECOND_WHISPER_MODEL": "none"})
        gateways = [
            GatewayProcess(*agents, settings=settings, sip_port=0, twilio=True, program=program) for _ in range(nodes)
        ]
        async with asyncio.TaskGroup() as starting:
            for gateway in gateways:
                starting.create_task(stack.enter_async_context(gateway))
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
        http = await stack.enter_async_context(aiohttp.ClientSession(connector=connector))
        yield Deployment(gateways, stores, outages, providers, http)
