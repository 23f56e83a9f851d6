"""What happened when a scenario was played on one channel."""

from dataclasses import dataclass, field
from typing import Any

from sameline.evaluation.scenario import ChannelName
from sameline.testing.callers.audio import Audio


@dataclass(frozen=True)
class ObservedCall:
    name: str
    arguments: dict[str, Any]
    status: str


@dataclass(frozen=True)
class Gate:
    open: bool
    reason: str
    confidence: float
    evidence: tuple[str, ...]
    memory_shown: bool
    records_shown: bool


@dataclass
class Recording:
    line: Audio
    """The caller's. Empty if they used the keypad."""
    reply: Audio
    """All that reached the caller's ear, less the stalls of a busy machine: it is the words that are on trial."""
    stalls: int
    words: str | None = None
    """What Whisper makes of the reply, once the calls are over."""


@dataclass(frozen=True)
class ObservedTurn:
    said: str
    understood: str
    """The customer's words, as the agent got them."""
    answer: str
    """As it was delivered; on the phone, the gateway's record of what it played."""
    calls: tuple[ObservedCall, ...]
    gate: Gate
    attached: tuple[str, ...] = ()
    """The texts and addresses of links, cards, files and choices, where the channel gives them apart from the text."""
    recording: Recording | None = None
    turn: int | None = None
    """Which of the scenario's turns this is. None: verifying beforehand, or declining an offer."""


@dataclass
class Transcript:
    channel: ChannelName
    greeting: str = ""
    exchanges: list[ObservedTurn] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    """What the placeholders stood for."""
    records: list[dict[str, Any]] = field(default_factory=list)
    """Those that a simulated customer's conversation stored or changed."""
    broke_off: str | None = None
    """Why the conversation did not reach its end."""
    seconds: float = 0

    @property
    def turns(self) -> list[ObservedTurn]:
        return [exchange for exchange in self.exchanges if exchange.turn is not None]
