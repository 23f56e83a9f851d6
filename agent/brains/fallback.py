"""A brain with another behind it."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from typing import Any

from agent.brains.protocol import Brain, BrainTurn, Responding, ToolCall

FAILURES_BEFORE_REST = 3
REST_S = 20
"""How long a brain that keeps failing is passed over, so that not every turn waits out its deadline."""

logger = logging.getLogger(__name__)


class BrainFailed(Exception):
    """A model failed or stalled. The message holds no personal data."""


class Fallback:
    def __init__(self, first: Responding, second: Brain, clock: Callable[[], float] = time.monotonic) -> None:
        self.tools, self.hear, self.pick = first.tools, second.hear, second.pick
        self._first = first
        self._second = second
        self._clock = clock
        self._failures = 0
        self._rest_until = 0.0

    async def respond(self, turn: BrainTurn) -> AsyncIterator[str]:
        if self._clock() >= self._rest_until:
            ran = _Ran(turn, {tool.name for tool in self.tools if tool.writes})
            turn.run_tool = ran.run
            said = ""
            try:
                async for piece in self._first.respond(turn):
                    said += piece
                    yield piece
            except BrainFailed as failure:
                self._note(failure)
            else:
                self._failures = 0
                return
            ran.hand_over(turn)
            if said:
                yield " " if said.rstrip().endswith((".", "!", "?")) else f"... {turn.say('start_again')} "
        async for piece in self._second.respond(turn):
            yield piece

    def _note(self, failure: BrainFailed) -> None:
        logger.warning("%s, so the next brain is answering. Check the SAMELINE_LLM_ settings.", failure)
        self._failures += 1
        if self._failures >= FAILURES_BEFORE_REST:
            self._rest_until = self._clock() + REST_S


class _Ran:
    """The tools that ran in one turn. The second brain answers from their results, and cannot run them again."""

    def __init__(self, turn: BrainTurn, writing: set[str]) -> None:
        self._run_tool = turn.run_tool
        self._writing = writing
        self._calls = [turn.resumed] if turn.resumed else []
        self._written: dict[str, ToolCall] = {}

    async def run(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        call = self._written.get(name) or await self._run_tool(name, arguments)
        if call.status != "invalid":
            self._calls.append(call)
        return call

    def hand_over(self, turn: BrainTurn) -> None:
        self._written = {call.name: call for call in self._calls if call.name in self._writing}
        if done := [call for call in self._calls if call.status == "done"]:
            turn.resumed = replace(done[-1], result=" ".join(dict.fromkeys(call.result for call in done)))
        elif self._calls:
            turn.resumed = self._calls[-1]
