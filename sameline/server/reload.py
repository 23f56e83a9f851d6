"""Keeping each tenant in step with its folder and its MCP servers. A conversation keeps the agent it began with."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from anyio import to_thread

from agent.definition.files import Stamp, sources_of, stamp_of
from agent.definition.mcp_connections import Connections
from agent.definition.model import Definition, agent_file, load_definition
from agent.safe_errors import where
from gateway.tenant import Tenant
from memory.errors import SetupError
from memory.stores.workers import repeating

log = logging.getLogger(__name__)

LOOK_EVERY_S = 1.0
"""An edit is loaded once two looks agree, so that a file is not read while it is being written."""
REST_PER_LOOK = 50
"""A folder of very many files is looked at less often: it gets a fiftieth of one core."""
RETIRE_AFTER_S = 15.0
"""A conversation that is being opened is not yet counted as live."""

Make = Callable[[Definition], Awaitable[Tenant]]


class Reloader:
    """Folders are polled, which works alike for a swapped symlink, a ConfigMap and a mount with no notifications."""

    def __init__(self, make: Make) -> None:
        self.tenants: dict[str, Tenant] = {}
        """Every reader looks a tenant up here when it needs one, so replacing one is all that a reload takes."""
        self._make = make
        self._agents: list[_Agent] = []

    async def start(self, definitions: Sequence[Definition]) -> None:
        self._agents = [_Agent(definition, self._make, self.tenants) for definition in definitions]
        await asyncio.gather(*(agent.connections.connect(agent.definition) for agent in self._agents))
        for agent in self._agents:
            await agent.serve(agent.definition)

    @asynccontextmanager
    async def following(self, in_use: Callable[[], Iterable[Definition]], *, edits: bool) -> AsyncIterator[None]:
        chores = {
            f"reloading of {agent.definition.name}": (partial(agent.look, in_use, edits=edits), LOOK_EVERY_S)
            for agent in self._agents
        }
        async with repeating(chores):
            yield

    async def close(self) -> None:
        await asyncio.gather(*(agent.retire(but_for=()) for agent in self._agents))


class _Agent:
    def __init__(self, definition: Definition, make: Make, tenants: dict[str, Tenant]) -> None:
        self.definition = definition
        self._offers_changed = asyncio.Event()
        self.connections = Connections(self._offers_changed.set)
        self._make, self._tenants = make, tenants
        self._codes = [definition.code]
        self._sources: list[Path] = []
        self._seen: Stamp | None = None
        self._tried: Stamp | None = None
        self._served_at = time.monotonic()

    async def serve(self, definition: Definition) -> None:
        self._offers_changed.clear()
        bound, problems = await asyncio.to_thread(self.connections.bind, definition)
        self._tenants[definition.name] = await self._make(bound)
        self.definition, self._served_at = definition, time.monotonic()
        for problem in problems:
            log.error("%s cannot use a tool. %s", definition.name, problem)

    async def look(self, in_use: Callable[[], Iterable[Definition]], *, edits: bool) -> None:
        if edits and (folder := self.definition.folder) and await self._is_edited(folder):
            await self._reload(folder)
        if self._offers_changed.is_set():
            await self.serve(self.definition)
        if time.monotonic() > self._served_at + RETIRE_AFTER_S:
            await self.retire(but_for=[self.definition, *in_use()])

    async def retire(self, but_for: Sequence[Definition]) -> None:
        """End the workers and the connections that only older definitions had."""
        kept = {id(definition.code) for definition in but_for}
        for code in self._codes:
            if id(code) not in kept:
                code.close()
        self._codes = [code for code in self._codes if id(code) in kept]
        await self.connections.close(but_for)

    async def _is_edited(self, folder: Path) -> bool:
        before = self._seen
        self._seen, took_s = await asyncio.to_thread(self._stamp, folder)
        await asyncio.sleep(max(0.0, REST_PER_LOOK * took_s - LOOK_EVERY_S))
        if before is None and all(file.changed_ns < self.definition.read_at_ns for file in self._seen):
            self._tried = self._seen
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        return True

    def _stamp(self, folder: Path) -> tuple[Stamp, float]:
        """And the processor time that it took."""
        began_s = time.thread_time()
        stamp = stamp_of(self._sources)
        took_s = time.thread_time() - began_s
        if stamp != self._seen:  # agent.yaml may now name other files
            self._sources = sources_of(folder)
            stamp = stamp_of(self._sources)
        return stamp, took_s

    async def _reload(self, folder: Path) -> None:
        name = self.definition.name
        try:
            definition = await self._read(folder)
            await self.connections.connect(definition)
            await self.serve(definition)
        except Exception as error:
            problem = error if isinstance(error, SetupError) else where(error)
            log.error("An edit to %s was not loaded, and it answers as before. %s", name, problem)
        else:
            log.warning("%s has been reloaded. New conversations get the edit.", name)

    async def _read(self, folder: Path) -> Definition:
        definition = await to_thread.run_sync(partial(load_definition, folder, in_worker=True), abandon_on_cancel=True)
        self._codes.append(definition.code)
        others = {name: tenant.definition for name, tenant in self._tenants.items() if name != self.definition.name}
        if definition.name != self.definition.name:
            problem = "a new name is a new tenant, which needs a restart. Restart, or put the old name back."
            raise (await asyncio.to_thread(agent_file, folder)).mistake(["name"], problem)
        for name, other in others.items():
            if shared := set(other.phone.numbers) & set(definition.phone.numbers):
                problem = f"{name} has the number {min(shared)}. Take it from there first, and save this again."
                raise (await asyncio.to_thread(agent_file, folder)).mistake(["phone", "numbers"], problem)
        return definition
