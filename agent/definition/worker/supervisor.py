"""An agent's tools and checks as the gateway calls them, with a worker that is replaced when it dies or sticks."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from anyio import to_thread

from agent.definition.python_loader import Code
from agent.definition.worker.portable import PortableTool
from agent.definition.worker.process import WorkerProcess
from agent.guardrails.checks import Check, Seen
from agent.tools.context import Context, Records
from agent.tools.decorator import Tool, ToolFailed
from agent.tools.signatures import arguments_model
from agent.tools.steering import Hook
from memory.errors import SetupError

log = logging.getLogger(__name__)

RESTART_EVERY_S = 1.0
RETIREMENT_S = 60.0
"""How long a stuck worker is left to finish what it is doing, since that may be a write."""
MAX_RETIRED = 3


def load_in_worker(country: str, tools: Path | None, guardrails: Path | None) -> Code:
    """Blocks. Raises `SetupError`."""
    if not (tools or guardrails):
        return Code()
    supervisor = _Supervisor([country, str(tools or ""), str(guardrails or "")])
    described, checks = supervisor.worker.description
    return Code(
        tuple(map(supervisor.tool, described)),
        tuple(Check(name, stage, partial(supervisor.check, place)) for place, (name, stage) in enumerate(checks)),
        supervisor.close,
    )


class _Supervisor:
    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self.worker = WorkerProcess(arguments)
        self._retired: deque[WorkerProcess] = deque()
        self._starting: asyncio.Task[None] | None = None
        self._started_at = -RESTART_EVERY_S
        self._closed = False

    def tool(self, described: PortableTool) -> Tool:
        name = described.options["name"]
        hooks = {key: Hook(*hook, partial(self._run, ("hook", name, key))) for key, hook in described.hooks.items()}
        return Tool(
            **described.options,
            arguments=arguments_model(name, described.fields()),
            call=partial(self._run, ("call", name)),
            refusals=partial(self._ask, "validate", name) if described.has_own_validators else None,
            prepare=hooks.get(None),
            choices={key: hook for key, hook in hooks.items() if key},
        )

    async def check(self, place: int, seen: Seen) -> Any:
        return await self._ask("check", place, seen)

    def close(self) -> None:
        self._closed = True
        for worker in (self.worker, *self._retired):
            worker.kill()

    async def _run(self, what: tuple[Any, ...], context: Context, values: Mapping[str, Any]) -> Any:
        travelling = replace(context, records=None)  # type: ignore[arg-type]
        return await self._ask(*what, travelling, dict(values), records=context.records)

    async def _ask(self, verb: str, *arguments: Any, records: Records | None = None) -> Any:
        if not self._closed and (not self.worker.is_alive or self.worker.is_stuck):
            if self._starting is None or self._starting.done():
                self._starting = asyncio.create_task(self._replace())
            await asyncio.shield(self._starting)
        if not self.worker.is_alive:
            raise ToolFailed("the process that runs this agent's Python could not be started again")
        return await self.worker.ask(verb, *arguments, records=records)

    async def _replace(self) -> None:
        old = self.worker
        log.warning("The process that runs %s %s, and is being replaced.", self._files, _state(old))
        old.demote()
        await asyncio.sleep(self._started_at + RESTART_EVERY_S - time.monotonic())
        self._started_at = time.monotonic()
        try:
            self.worker = await to_thread.run_sync(WorkerProcess, self._arguments, abandon_on_cancel=True)
        except SetupError as error:
            return log.error("%s", error)
        if self._closed:
            self.worker.kill()
        self._retired.append(old)
        asyncio.get_running_loop().call_later(RETIREMENT_S, old.kill)
        return self._retired.popleft().kill() if len(self._retired) > MAX_RETIRED else None

    @property
    def _files(self) -> str:
        return " and ".join(filter(None, self._arguments[1:]))


def _state(worker: WorkerProcess) -> str:
    return "is stuck in a call that has timed out" if worker.is_alive else "has ended"
