"""Two nodes and all that stands around them, and the ways in which each part is broken."""

import asyncio
import contextlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg

from bench.faults.agent import Parrot, write_agent
from bench.faults.events import EventReceiver
from bench.faults.unruly import UnrulyTenant
from bench.harness.stores_process import RunningStores, running_stores
from bench.harness.targets import ROOM_TO_MEASURE, Rig
from bench.messages.provider import Provider
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess
from sameline.testing.processes import Server, accepts, free_port

LARGEST_DISK_BYTES = 2 * 2**30


class SpeechWorker:
    def __init__(self, log: Path) -> None:
        self._log, self._port = log, free_port()
        self.settings = {"TTS_ENGINE": "openai", "TTS_BASE_URL": f"http://127.0.0.1:{self._port}/v1"}

    async def start(self) -> None:
        command = [sys.executable, "-P", "-m", "bench.faults.speech_worker", str(self._port)]
        self._server = Server("the speech worker", command, self._log, os.environ)
        await asyncio.to_thread(self._server.wait_until, lambda: accepts(self._port), 300)

    def kill(self) -> None:
        self._server.kill()


@dataclass(frozen=True)
class Cluster:
    """Each fault lasts for as long as its context. Leaving it only does what a supervisor or the world would."""

    doomed: GatewayProcess
    survivor: GatewayProcess
    stores: RunningStores
    worker: SpeechWorker
    parrot: Parrot
    provider: Provider
    events: EventReceiver
    unruly: UnrulyTenant
    tool_log: Path
    disk: Path

    @property
    def nodes(self) -> tuple[GatewayProcess, GatewayProcess]:
        return self.doomed, self.survivor

    @contextlib.asynccontextmanager
    async def node_killed(self) -> AsyncIterator[None]:
        self.doomed.kill()
        yield
        await asyncio.to_thread(self.doomed.start)

    @contextlib.asynccontextmanager
    async def speech_worker_killed(self) -> AsyncIterator[None]:
        self.worker.kill()
        yield
        await self.worker.start()

    @contextlib.asynccontextmanager
    async def store_killed(self, program: str) -> AsyncIterator[None]:
        """With all its processes. Its supervisor is held meanwhile, or it would be back within a second."""
        supervisors = psutil.Process(self.stores.server.pid).children()
        supervisor = next(each for each in supervisors if any(child.name() == program for child in each.children()))
        supervisor.suspend()
        try:
            for process in supervisor.children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            yield
        finally:
            supervisor.resume()

    @contextlib.asynccontextmanager
    async def postgres_read_only(self) -> AsyncIterator[None]:
        """As managed services make it when a disk is nearly full. Open connections stay open."""
        async with await psycopg.AsyncConnection.connect(self.stores.database_url, autocommit=True) as postgres:
            await postgres.execute("ALTER SYSTEM SET default_transaction_read_only = on")
            await postgres.execute("SELECT pg_reload_conf()")
            try:
                yield
            finally:
                await postgres.execute("ALTER SYSTEM RESET default_transaction_read_only")
                await postgres.execute("SELECT pg_reload_conf()")

    @contextlib.asynccontextmanager
    async def llm_stalled(self) -> AsyncIterator[None]:
        self.parrot.answering.clear()
        yield
        self.parrot.answering.set()

    @contextlib.asynccontextmanager
    async def disk_full(self) -> AsyncIterator[None]:
        """Whatever comes free meanwhile is taken too, and so is the room that Postgres has set aside for its log."""
        with tempfile.TemporaryFile(dir=self.disk, buffering=0) as filler:

            def fill() -> None:
                with contextlib.suppress(OSError):
                    while filler.write(bytes(2**16)):
                        pass

            await asyncio.to_thread(fill)
            async with asyncio.TaskGroup() as group:
                over, url = asyncio.Event(), self.stores.database_url

                async def keep_full() -> None:
                    while not over.is_set():
                        await asyncio.to_thread(fill)
                        with contextlib.suppress(psycopg.OperationalError):
                            async with await psycopg.AsyncConnection.connect(url, connect_timeout=5) as postgres:
                                await postgres.execute("SELECT pg_switch_wal()")
                        await asyncio.sleep(0.5)

                group.create_task(keep_full())
                yield
                over.set()


@contextlib.asynccontextmanager
async def cluster(rig: Rig, small_disk: Path | None = None, *, calls: bool = True) -> AsyncIterator[Cluster]:
    """Without `calls`, the speech worker is not started."""
    if small_disk and shutil.disk_usage(small_disk).total > LARGEST_DISK_BYTES:
        raise BenchError(f"{small_disk} would be filled, so it must be a file system of its own, of at most 2 GiB.")
    tool_log, parrot, provider = rig.scratch / "requests", Parrot(), Provider(seed=1)
    agent, worker = write_agent(rig.scratch / "agent", tool_log), SpeechWorker(rig.scratch / "speech.log")
    events, unruly = EventReceiver(), UnrulyTenant(rig.scratch / "unruly")
    async with contextlib.AsyncExitStack() as stack:
        disk = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=small_disk or rig.scratch)))
        stores = await stack.enter_async_context(running_stores(rig.scratch, disk / "stores"))
        await stack.enter_async_context(parrot.running())
        await stack.enter_async_context(provider.running())
        await stack.enter_async_context(events.running())
        settings = {name: secrets.token_hex(24) for name in ("ADMIN_TOKEN", "SESSION_SECRET")}
        if calls:
            await worker.start()
            stack.callback(worker.kill)
            settings |= worker.settings
        # Threads go quiet sooner than by default, so that a soak sees them end.
        settings |= {"LLM_LOCAL_FIRST": "true", "THREAD_QUIET_S": "60", **ROOM_TO_MEASURE}
        settings |= stores.settings | parrot.settings | provider.settings | events.settings | dict(rig.settings)
        doomed, survivor = [
            await stack.enter_async_context(GatewayProcess(agent, unruly.folder, data=disk / name, settings=settings))
            for name in ("doomed", "survivor")
        ]
        yield Cluster(doomed, survivor, stores, worker, parrot, provider, events, unruly, tool_log, disk)
