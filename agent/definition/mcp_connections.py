"""An agent's connections to its MCP servers, which last from one of its definitions to the next."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from agent.definition.model import Definition
from agent.tools.remote.mcp_tools import McpEndpoint

if TYPE_CHECKING:
    from agent.tools.remote.mcp_connection import Connection

FIRST_TRY_S = 20.0


class Connections:
    def __init__(self, on_offers: Callable[[], None] = lambda: None) -> None:
        self._on_offers = on_offers
        self._open: dict[McpEndpoint, Connection] = {}

    async def connect(self, definition: Definition, wait_s: float = FIRST_TRY_S) -> None:
        """Returns once each new server has been tried, or after `wait_s`. None of them need be there."""
        if not (new := {server.endpoint for server in definition.mcp_servers} - self._open.keys()):
            return
        sdk = await asyncio.to_thread(import_module, "agent.tools.remote.mcp_connection")
        self._open |= {endpoint: sdk.Connection(endpoint, self._on_offers) for endpoint in new}
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                for endpoint in new:
                    await self._open[endpoint].tried.wait()

    def bind(self, definition: Definition) -> tuple[Definition, list[str]]:
        """The definition with the tools that its servers offer, and why any of those listed cannot be used."""
        found = [server.tools(self._open[server.endpoint]) for server in definition.mcp_servers]
        tools = [tool for usable, _ in found for tool in usable]
        return definition.with_tools(tools), [problem for _, problems in found for problem in problems]

    def faults(self, definition: Definition) -> list[str]:
        return [
            f"{server.place}: the MCP server {server.endpoint.name} is away: {link.fault or 'it did not answer'}. "
            f"Check its `{'url' if server.endpoint.url else 'command'}`, and that it works."
            for server in definition.mcp_servers
            if (link := self._open[server.endpoint]).fault or link.offers is None
        ]

    async def close(self, but_for: Iterable[Definition] = ()) -> None:
        kept = {server.endpoint for definition in but_for for server in definition.mcp_servers}
        await asyncio.gather(*(self._open.pop(endpoint).close() for endpoint in self._open.keys() - kept))


def with_mcp_tools(definition: Definition) -> tuple[Definition, list[str]]:
    """Blocks while each server is asked for its tools. They are for looking at, and cannot be called."""

    async def ask() -> tuple[Definition, list[str]]:
        connections = Connections()
        try:
            await connections.connect(definition, wait_s=3 * FIRST_TRY_S)
            bound, problems = connections.bind(definition)
            return bound, [*connections.faults(definition), *problems]
        finally:
            await connections.close()

    return asyncio.run(ask())
