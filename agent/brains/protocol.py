"""What a brain is given for one turn, and what it owes in return."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

from agent.brains.usage import Discards, Usage
from agent.dialogue.commands import ValueCommand
from agent.dialogue.state import Command, DialogueState
from agent.dialogue.tasks.tool import ToolTask
from agent.language.catalogue import Catalogue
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
    """The gateway says `result` itself. The brain must call nothing more, and end its turn."""


@dataclass(frozen=True)
class Exchange:
    """A finished turn. `agent` holds only what the customer really heard."""

    customer: str
    """Empty for the greeting and other things that the agent said unasked."""
    agent: str
    calls: tuple[ToolCall, ...] = ()


class RunTool(Protocol):
    async def __call__(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        """Put the call on the stack. Faults come back as a status. On a held turn this may wait for the release."""


@dataclass
class BrainTurn:
    """One turn's input. It may be cancelled at any await, and a brain keeps nothing from one turn to the next."""

    text: str
    history: Sequence[Exchange]
    disclosure: Disclosure
    channel: str
    spoken: bool
    """The words come from speech recognition, and the reply will be heard."""
    now: datetime
    """In the agent's time zone."""
    run_tool: RunTool
    say: Catalogue
    dialogue: DialogueState = field(default_factory=DialogueState)
    resumed: ToolCall | None = None
    """A deferred call that has now run, for `text`. The brain answers from its result, and does not call it again."""
    said: str = ""
    """All that the customer said in this turn, less any code. `text` may be a part of it, or an earlier request."""
    calls: Sequence[ToolCall] = ()
    """Those that have ended in this turn so far, `resumed` among them."""
    replied: str = ""
    """What the reply holds already."""
    verified: bool = False
    released: Callable[[], Awaitable[object]] = lambda: asyncio.sleep(0)
    """Returns once the caller has finished. Until then the turn is held, and may be thrown away."""
    discards: Discards = field(default_factory=Discards)
    keypad: bool = False
    aside: bool = False
    """`text` is what was left of words that have answered the open question."""
    routes: dict[str, Any] = field(default_factory=dict)
    """The local brain's, by text, so that nothing is worked out twice in a turn."""

    commands: list[Command] = field(default_factory=list)
    """Set by the brain: how the customer wants to go on, beyond what it has said and called."""
    rest: str = ""
    """Set by `hear`: a question or a request that came with the answer. An LLM that answers it clears it."""
    asked: Expectation | None = None
    """Set by an LLM that ends on a question of its own."""
    sources: list[Link] = field(default_factory=list)
    """Set by the brain: the knowledge that the answer came from."""
    unanswered: bool = False
    """Set by the brain when it did not understand, or had no answer."""
    usage: Usage = field(default_factory=Usage)
    """Added to by the brain."""


class Responding(Protocol):
    tools: Sequence[Tool]

    def respond(self, turn: BrainTurn) -> AsyncGenerator[str, None]:
        """Yield whatever the brain says itself, in pieces that join into its whole text."""


class Brain(Responding, Protocol):
    """One for each tenant, shared by all of its conversations."""

    has_llm: bool

    async def hear(self, turn: BrainTurn) -> list[Command]:
        """The task on top gets the answer first. Empty if the words are no answer to its question."""

    async def pick(self, turn: BrainTurn, task: ToolTask, argument: str) -> list[ValueCommand]:
        """What the task's words so far say of the choices that it has just been given for this argument."""
