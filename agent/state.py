"""What the desk and the tool runner work with: one conversation, and one turn of it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agent.brains.protocol import Exchange, ToolCall
from agent.cards import Cards
from agent.definition.model import Definition
from agent.reply import Action, Answer, Expectation, Reply
from agent.senders import Courier
from agent.write_keys import WriteKeys
from memory.live.identity import Identity
from memory.live.record_access import RecordAccess
from memory.live.recorder import Journal
from memory.live.step_up import Checks
from memory.tenant import Memory

YES_OR_NO = Expectation(Answer.YES_NO)


@dataclass(frozen=True)
class Visit:
    """The parts of a conversation that last from turn to turn."""

    definition: Definition
    memory: Memory
    courier: Courier
    identity: Identity
    journal: Journal
    checks: Checks
    records: RecordAccess
    write_keys: WriteKeys
    channel: str
    spoken: bool

    def own(self, *kinds: str) -> str | None:
        """The number, address, device or handle that this conversation is coming from."""
        return next((each.value for each in self.identity.identifiers if each.kind in kinds), None)

    def name(self) -> str | None:
        """The verified customer's, or else the one that they gave."""
        pack, claims = self.identity.verified_pack(), self.identity.claims
        return (pack and pack.name) or (claims[-1].name if claims else None)


@dataclass(frozen=True)
class Say:
    """The desk's own words. With `then` they end in a question, and `then` gets the next turn."""

    text: str
    then: "Step | None" = None
    expecting: Expectation = field(default_factory=Expectation)
    free_text: bool = False
    """The answer is passed on to a person, whatever it says."""


@dataclass(frozen=True)
class Resume:
    """Say this, and go back to what the customer had asked for."""

    lead: str = ""


Outcome = Say | Resume | None
"""None: the words were not meant for the desk, and the brain takes them."""

Step = Callable[["Scene"], Awaitable[Outcome]]


class Interjection(Exception):
    """Ends a tool call with the desk's words. If `deferred`, the call is run again once the desk has its answers."""

    def __init__(self, say: Say, *, deferred: bool = True) -> None:
        self.say = say
        self.deferred = deferred


@dataclass(frozen=True)
class Errand:
    """What the customer asked for before the desk stepped in."""

    text: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    confirmed: bool = False
    """Its arguments have been read back, and they said yes."""
    direct: bool = False
    """The desk chose the tool, so it says the result itself."""


@dataclass
class DeskState:
    """Each turn works on a copy, so a discarded turn leaves no trace here."""

    question: Say | None = None
    question_heard: bool = True
    errand: Errand | None = None
    asked: frozenset[str] = frozenset()
    """Questions that are put only once in a conversation."""
    mentioned: str | None = None
    """The earlier conversation that "that call" would mean."""
    cards: Cards = field(default_factory=Cards, repr=False)

    def first_time(self, question: str) -> bool:
        first = question not in self.asked
        self.asked |= {question}
        return first


@dataclass
class Scene:
    visit: Visit
    text: str
    now: datetime
    state: DeskState
    history: Sequence[Exchange]
    keypad: bool = False
    released: asyncio.Event = field(default_factory=asyncio.Event)

    resuming: bool = False
    """The desk has had its answers, and the errand is being run again."""
    committed: bool = False
    secret: bool = False
    """The customer's words held a code, and are kept nowhere."""
    preference: bool = False
    """The customer's words say how they like to be served."""
    recalled: bool = False
    """The reply draws on memory or on stored records."""
    follow_up: bool = False
    """The desk may add a question of its own to the brain's reply."""
    stopped_by: str | None = None
    """The guardrail that spoke in the brain's or a tool's place."""
    calls: list[ToolCall] = field(default_factory=list)
    call_times: list[tuple[ToolCall, float, float]] = field(default_factory=list)
    """Each call's start and end, by `time.monotonic()`."""
    settled_at: float | None = None
    """When the turn stopped waiting for memory, likewise."""
    search_missed: bool = False
    """It went on without the search of the customer's memory."""
    references: list[str] = field(default_factory=list)
    attachments: list[Reply] = field(default_factory=list)
    action: Action | None = None

    async def commit(self) -> None:
        """Call before any side effect. A held turn waits here, and may be discarded while it does."""
        await self.released.wait()
        self.committed = True
