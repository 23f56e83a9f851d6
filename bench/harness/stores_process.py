"""A real Postgres and Redis, apart from any gateway: `sameline stores`, as a process of its own."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from sameline.testing.gateway_process import environment, sameline_command
from sameline.testing.processes import Server


@dataclass(frozen=True)
class RunningStores:
    database_url: str
    redis_url: str
    server: Server

    @property
    def settings(self) -> dict[str, str]:
        return {"DATABASE_URL": self.database_url, "REDIS_URL": self.redis_url}


@contextlib.asynccontextmanager
async def running_stores(scratch: Path, data: Path) -> AsyncIterator[RunningStores]:
    log = scratch / "stores.log"
    server = Server("the stores", sameline_command("stores", "--data", str(data)), log, environment({}), cwd=scratch)

    def announcement() -> str | None:
        return next((line for line in log.read_text().splitlines() if line.startswith("{")), None)

    try:
        await asyncio.to_thread(server.wait_until, lambda: announcement() is not None, 120)
        yield RunningStores(**json.loads(announcement() or ""), server=server)
    finally:
        await asyncio.to_thread(server.stop)
