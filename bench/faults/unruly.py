"""A second tenant on the same nodes, whose tools exit or never return."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from websockets.exceptions import WebSocketException

from sameline.testing.callers.chat import ChatRefused, ChatVisitor
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess

NAME = "unruly"
HUNG_TOOLS = 20
"""On each node."""
PAUSE_S = 1.0
EXIT = "Please shut the shop for good"
HANG = "Please wait for the paint to dry"

_TOOLS = '''\
import sys
import threading
from pathlib import Path

from sameline import tool


def note(what: str) -> None:
    with Path({log!r}).open("a") as log:
        print(what, file=log)


@tool(examples=[{exit!r}])
def shut_shop() -> str:
    """Shut the shop."""
    note({exit!r})
    sys.exit(1)


@tool(examples=[{hang!r}])
def wait_for_paint() -> str:
    """Wait for the paint."""
    note({hang!r})
    threading.Event().wait()
'''


class UnrulyTenant:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._log = folder.with_suffix(".log")
        self._log.touch()
        folder.mkdir()
        (folder / "agent.yaml").write_text(f"name: {NAME}\ntools: tools.py\n", "utf-8")
        (folder / "tools.py").write_text(_TOOLS.format(log=str(self._log), exit=EXIT, hang=HANG), "utf-8")

    def exiting(self, nodes: Sequence[GatewayProcess]) -> contextlib.AbstractAsyncContextManager[None]:
        return self._asked(nodes, EXIT, 1)

    def hanging(self, nodes: Sequence[GatewayProcess]) -> contextlib.AbstractAsyncContextManager[None]:
        return self._asked(nodes, HANG, HUNG_TOOLS)

    @contextlib.asynccontextmanager
    async def _asked(self, nodes: Sequence[GatewayProcess], line: str, customers: int) -> AsyncIterator[None]:
        """So many customers on each node ask for the tool, and a new one comes whenever one has had an answer."""
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(_ask_again_and_again(node, line, PAUSE_S * customer / customers))
                for node in nodes
                for customer in range(customers)
            ]
            yield
            for task in tasks:
                task.cancel()
        if (runs := self._log.read_text().count(line)) < len(tasks):
            raise BenchError(f"The fault did not happen: of {len(tasks)} requests, {runs} reached the tool.")


async def _ask_again_and_again(node: GatewayProcess, line: str, after_s: float) -> None:
    await asyncio.sleep(after_s)
    while True:
        with contextlib.suppress(OSError, WebSocketException, ChatRefused):
            async with ChatVisitor(node.chat_url(NAME)) as visitor:
                await visitor.say(line)
        await asyncio.sleep(PAUSE_S)
