"""Postgres and Redis as if they were far away: the embedded servers, behind proxies that hold back every reply."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from bench.harness.stores_process import running_stores

CHUNKS_IN_FLIGHT = 1024


@dataclass
class SlowStores:
    settings: dict[str, str] = field(default_factory=dict)
    delay_s: float = 0.0
    """Raised once the gateway has started, so that its migrations are not slowed."""


@contextlib.asynccontextmanager
async def slow_stores(scratch: Path) -> AsyncIterator[SlowStores]:
    async with running_stores(scratch, scratch / "data") as running:
        database, redis = urlsplit(running.database_url), urlsplit(running.redis_url)
        place = {name: values[0] for name, values in parse_qs(database.query).items()}
        socket_name = f".s.PGSQL.{place['port']}"
        stores = SlowStores()
        stores.settings = {
            "DATABASE_URL": running.database_url.replace(place["host"], str(scratch)),
            "REDIS_URL": running.redis_url.replace(redis.path, str(scratch / "redis.sock")),
        }
        async with (
            delaying_proxy(scratch / socket_name, Path(place["host"], socket_name), lambda: stores.delay_s),
            delaying_proxy(scratch / "redis.sock", Path(redis.path), lambda: stores.delay_s),
        ):
            yield stores


@contextlib.asynccontextmanager
async def delaying_proxy(listen: Path, server: Path, delay_s: Callable[[], float]) -> AsyncIterator[None]:
    """Between two Unix sockets. Like distance, it adds the delay to each reply without lowering throughput."""

    async def serve(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        with contextlib.closing(to_client), contextlib.suppress(OSError):
            from_server, to_server = await asyncio.open_unix_connection(server)
            await asyncio.gather(_relay(from_client, to_server, lambda: 0), _relay(from_server, to_client, delay_s))

    async with await asyncio.start_unix_server(serve, listen):
        yield


async def _relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay_s: Callable[[], float]) -> None:
    in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(CHUNKS_IN_FLIGHT)

    async def read() -> None:
        with contextlib.suppress(OSError):
            while chunk := await source.read(65536):
                await in_flight.put((time.monotonic() + delay_s(), chunk))
        await in_flight.put((0, b""))

    reading = asyncio.create_task(read())
    try:
        while True:
            due_s, chunk = await in_flight.get()
            if not chunk:
                return
            await asyncio.sleep(due_s - time.monotonic())
            sink.write(chunk)
            await sink.drain()
    finally:
        reading.cancel()
        sink.close()
