"""The `@guardrail` decorator: a business's own checks, in Python."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from agent.safe_errors import where
from agent.tools.decorator import ToolFailed, run_function

log = logging.getLogger(__name__)

Stage = Literal["message", "tool", "reply"]

TIMEOUT_S = 2.0


@dataclass(frozen=True)
class Seen:
    """The one argument of a check."""

    text: str
    """The customer's words; in a check of the reply, the reply up to the end of the sentence about to be said."""
    channel: str
    now: datetime
    customer_id: str | None
    """None below the recall threshold."""
    tool: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    name: str
    stage: Stage
    function: Callable[[Seen], Any]

    async def objection(self, seen: Seen, fault: str) -> str | None:
        """A check that fails, is late or gives anything but a text or None lets nothing through: `fault` is said."""
        try:
            async with asyncio.timeout(TIMEOUT_S):
                result = await run_function(self.function, seen)
        except Exception as error:
            log.error(
                "The guardrail %s failed: %s", self.name, error if isinstance(error, ToolFailed) else where(error)
            )
            return fault
        if result is None or (isinstance(result, str) and result.strip()):
            return result
        log.error("The guardrail %s must return the words to say, or None to allow.", self.name)
        return fault


def guardrail(stage: Stage) -> Callable[[Callable[[Seen], Any]], Check]:
    """Check each `message`, `tool` call or `reply`. The function returns None to allow it, or the words to say."""
    if stage not in get_args(Stage):
        raise TypeError('write @guardrail("message"), @guardrail("tool") or @guardrail("reply")')

    def decorate(function: Callable[[Seen], Any]) -> Check:
        if len(inspect.signature(function).parameters) != 1:
            raise TypeError(f"the guardrail {function.__name__} must take one argument, as in (seen: Seen)")
        return Check(function.__name__, stage, function)

    return decorate
