"""What a brain is given for one turn, and what it owes in return."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

from agent.reply import Expectation, Link
from agent.tools.decorator import Tool
from memory.disclosure import Disclosure


@dataclass(frozen=True)
class ToolCall:
    """One use of a tool, in its final state."""

    name: str
    arguments: Mapping[str, Any]
    result: str
    status: Literal["done", "invalid", "failed", "unknown", "deferred"] = "done"
    """`invalid`: the arguments were refused, and `result` says why. `unknown`: a write began, and nobody knows how it
    ended. `deferred`: the gateway has something to ask the customer first (a read-back, their name, a code), and runs
    the call itself once they have answered."""
    final: bool = False
    """The brain must yield `result` word for word, call nothing more, and end its turn."""
    refused: Mapping[str, str] = field(default_factory=dict)
    """Of an `invalid` call: why each argument was refused."""


@dataclass(frozen=True)
class Exchange:
    """A finished turn. `agent` holds only what the customer really heard."""

    customer: str
    """Empty for the greeting and other things that the agent said unasked."""
    agent: str
    calls: tuple[ToolCall, ...] = ()


class RunTool(Protocol):
    async def __call__(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        """Validate, gate and run a tool. Faults come back as a status. On a held turn this may wait for the release."""


@dataclass
class BrainTurn:
    """One turn's input. It may be cancelled at any await, so a brain keeps its state in `notes` and nowhere else."""

    text: str
    history: Sequence[Exchange]
    disclosure: Disclosure
    channel: str
    spoken: bool
    """The words come from speech recognition, and the reply will be heard."""
    now: datetime
    """In the agent's time zone."""
    run_tool: RunTool
    resumed: ToolCall | None = None
    """A deferred call that has now run, for `text`. The brain answers from its result, and does not call it again."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The brain's own JSON state: a copy, kept for the next turn only if this turn is."""

    expecting: Expectation = field(default_factory=Expectation)
    """Set by the brain when it ends on a question."""
    sources: list[Link] = field(default_factory=list)
    """Set by the brain: the knowledge that the answer came from."""
    unanswered: bool = False
    """Set by the brain when it did not understand, or had no answer."""
    usage: dict[str, int] = field(default_factory=dict)
    """Set by the brain: tokens in and out."""


class Brain(Protocol):
    """One for each tenant, shared by all of its conversations."""

    tools: Sequence[Tool]

    def respond(self, turn: BrainTurn) -> AsyncIterator[str]:
        """Yield the reply in pieces that join into its whole text."""
