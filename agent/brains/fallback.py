"""A brain with another behind it."""

import logging
import time
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from agent.brains.machine_text import is_json
from agent.brains.protocol import Brain, BrainTurn, Responding, ToolCall
from agent.brains.usage import Failure
from agent.language.catalogue import Catalogue

FAILURES_BEFORE_REST = 3
REST_S = 20
"""How long a brain that keeps failing is passed over, so that not every turn waits out its deadline."""

logger = logging.getLogger(__name__)


class BrainFailed(Exception):
    """A model failed or stalled. The message holds no personal data."""

    def __init__(self, model: str, cause: str, what_it_did: str) -> None:
        super().__init__(f"{model} {what_it_did}")
        self.failure = Failure(model, cause, str(self))


class BreakOff(str):
    """A piece of a reply that follows an unfinished sentence. A figure just before it may be only half of one."""


class Fallback:
    has_llm = True

    def __init__(self, first: Responding, second: Brain, clock: Callable[[], float] = time.monotonic) -> None:
        self.tools, self.hear, self.pick = first.tools, second.hear, second.pick
        self._first = first
        self._second = second
        self._clock = clock
        self._failures: list[Failure] = []
        """In a row."""
        self._rest_until = 0.0

    async def respond(self, turn: BrainTurn) -> AsyncGenerator[str, None]:
        turn.usage.consulted = True
        ran, said = _Ran(turn, {tool.name for tool in self.tools if tool.writes}), ""
        if self._clock() < self._rest_until and self._failures:
            last = self._failures[-1]
            turn.usage.failures.append(Failure(last.model, "resting", f"{last.reason}, and is being rested"))
        else:
            turn.run_tool = ran.run
            try:
                async with aclosing(self._first.respond(turn)) as pieces:
                    async for piece in pieces:
                        said += piece
                        yield piece
            except BrainFailed as error:
                self._note(error.failure, turn)
            else:
                self._failures = []
                return
        turn.usage.fell_back = True
        ran.hand_over(turn)
        if said:
            yield " " if said.rstrip().endswith((".", "!", "?")) else BreakOff(f"... {turn.say('start_again')} ")
        async with aclosing(self._second.respond(turn)) as pieces:
            async for piece in pieces:
                yield piece

    def _note(self, failure: Failure, turn: BrainTurn) -> None:
        logger.warning("%s, so the next brain is answering. `sameline doctor` tries the model.", failure.reason)
        turn.usage.failures.append(failure)
        self._failures = [*self._failures, failure][-FAILURES_BEFORE_REST:]
        if len(self._failures) == FAILURES_BEFORE_REST:
            self._rest_until = self._clock() + REST_S


def for_a_customer(result: str, say: Catalogue, *, wrote: bool) -> str:
    """A result that was written for an LLM, with none there to word it."""
    return say("done" if wrote else "cannot_word_result") if is_json(result) else result


class _Ran:
    """The tools that ran in one turn. The second brain answers from their results, and cannot run a write again."""

    def __init__(self, turn: BrainTurn, writing: set[str]) -> None:
        self._run_tool = turn.run_tool
        self._writing = writing
        self._calls = [turn.resumed] if turn.resumed else []
        self._written: Sequence[ToolCall] = ()

    async def run(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        if written := [call for call in self._written if call.name == name]:
            refused = ToolCall(name, arguments, "this tool has already run in this turn.", "invalid")
            return next((call for call in written if call.arguments == arguments), refused)
        call = await self._run_tool(name, arguments)
        if call.status != "invalid" and not call.final:
            self._calls.append(call)
        return call

    def hand_over(self, turn: BrainTurn) -> None:
        self._written = [call for call in self._calls if call.name in self._writing]
        turn.calls = [*turn.calls, *(call for call in self._calls if call not in turn.calls and call != turn.resumed)]
        if done := [call for call in self._calls if call.status == "done"]:
            wrote = [call for call in done if call.name in self._writing]
            told = [call for call in done if call in wrote or not (wrote and is_json(call.result))]
            words = (for_a_customer(call.result, turn.say, wrote=call in wrote) for call in told)
            failed = [turn.say("tool_failed")] * any(call.status == "failed" for call in self._written)
            turn.resumed = replace(done[-1], result=" ".join([*dict.fromkeys(words), *failed]))
        elif self._calls:
            turn.resumed = self._calls[-1]
