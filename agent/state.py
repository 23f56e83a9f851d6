"""What the flows and the tool runner work with: one conversation, and one turn of it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agent.brains.protocol import Exchange, ToolCall
from agent.cards import Cards
from agent.definition.model import Definition
from agent.reply import Action, Answer, Expectation, Reply
from agent.senders import Notifier
from agent.write_keys import WriteKeys
from memory.live.identity import Identity
from memory.live.record_access import RecordAccess
from memory.live.recorder import ConversationRecorder
from memory.live.step_up import StepUp
from memory.tenant import TenantMemory

YES_OR_NO = Expectation(Answer.YES_NO)


@dataclass(frozen=True)
class ConversationContext:
    """The parts of a conversation that last from turn to turn."""

    definition: Definition
    memory: TenantMemory
    notifier: Notifier
    identity: Identity
    recorder: ConversationRecorder
    step_up: StepUp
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
class ScriptedReply:
    """A flow's own words. With `then` they end in a question, and `then` gets the next turn."""

    text: str
    then: "Step | None" = None
    expecting: Expectation = field(default_factory=Expectation)
    free_text: bool = False
    """The answer is passed on to a person, whatever it says."""


@dataclass(frozen=True)
class ResumePending:
    """Say this, and go back to what the customer had asked for."""

    lead: str = ""


Outcome = ScriptedReply | ResumePending | None
"""None: the words were not meant for a flow, and the brain takes them."""

Step = Callable[["TurnContext"], Awaitable[Outcome]]


class NeedsCustomerInput(Exception):
    """Ends a tool call with a flow's words. If `deferred`, the call is run again once the flow has its answers."""

    def __init__(self, say: ScriptedReply, *, deferred: bool = True) -> None:
        self.say = say
        self.deferred = deferred


@dataclass(frozen=True)
class PendingToolCall:
    """What the customer asked for before a flow stepped in."""

    text: str
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    confirmed: bool = False
    """Its arguments have been read back, and they said yes."""
    direct: bool = False
    """A flow chose the tool, so it says the result itself."""


@dataclass
class DialogueState:
    """Each turn works on a copy, so a discarded turn leaves no trace here."""

    question: ScriptedReply | None = None
    question_heard: bool = True
    pending_call: PendingToolCall | None = None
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
class TurnContext:
    conversation: ConversationContext
    text: str
    now: datetime
    state: DialogueState
    history: Sequence[Exchange]
    keypad: bool = False
    released: asyncio.Event = field(default_factory=asyncio.Event)

    resuming: bool = False
    """The flow has had its answers, and the pending call is being run again."""
    committed: bool = False
    secret: bool = False
    """The customer's words held a code, and are kept nowhere."""
    preference: bool = False
    """The customer's words say how they like to be served."""
    recalled: bool = False
    """The reply draws on memory or on stored records."""
    follow_up: bool = False
    """A flow may add a question of its own to the brain's reply."""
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
