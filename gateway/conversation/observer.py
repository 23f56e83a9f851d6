"""What a node tells metrics, traces and logs. Nothing here has a field for anyone's words, number or name."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agent.brains.usage import Usage
from agent.tools.decorator import Tool
from gateway.conversation.turn import LiveTurn

_BEFORE_THE_BRAIN = ("pause", "transcribe")
_OVERLAPPING = ("total", "first_words")


@dataclass(frozen=True)
class Stage:
    """By `time.monotonic()`."""

    name: str
    start: float
    end: float


@dataclass(frozen=True)
class ToolUse(Stage):
    status: str


@dataclass(frozen=True)
class TurnReport:
    tenant: str
    channel: str
    conversation: str
    number: int
    stages: Sequence[Stage]
    tools: Sequence[ToolUse]
    wait_s: float | None
    """From the customer's last word to the reply's first sound or text. None if nobody asked for it."""
    gate: str
    """The reason for the gate's decision."""
    interrupted: bool
    unanswered: bool
    search_missed: bool
    usage: Usage


@dataclass(frozen=True)
class ConversationEnded:
    tenant: str
    channel: str
    conversation: str
    reason: str
    turns: int
    duration_s: float


@dataclass(frozen=True)
class Load:
    calls: int
    chats: int
    conversations: int
    """Also messaging threads, and those that have ended and are not yet stored."""
    draining: bool


class Observer:
    """No method may wait."""

    def turn(self, report: TurnReport) -> None:
        pass

    def discarded(self, tenant: str, usage: Usage) -> None:
        """Requests to an LLM were thrown away as a call ended, with no later turn to report them."""

    def ended(self, ending: ConversationEnded) -> None:
        pass

    def refused(self, tenant: str, what: Literal["call", "chat"]) -> None:
        """There was no room."""


def report_turn(
    turn: LiveTurn,
    tools: Mapping[str, Tool],
    timings_ms: Mapping[str, float],
    gate: Mapping[str, Any],
    *,
    interrupted: bool,
) -> TurnReport:
    context, thought = turn.context, turn.responder.turn
    wait_ms = timings_ms.get("first_words", timings_ms.get("total")) if turn.said else None
    return TurnReport(
        tenant=context.conversation.memory.tenant,
        channel=context.conversation.channel,
        conversation=context.conversation.recorder.id,
        number=context.conversation.recorder.next_turn,
        stages=_stages(turn, timings_ms),
        # A name that is not a tool's was made up by a model, from who knows what.
        tools=[
            ToolUse(call.name if call.name in tools else "unknown", start, end, call.status)
            for call, start, end in context.call_times
        ],
        wait_s=None if wait_ms is None else wait_ms / 1000,
        gate=gate["reason"],
        interrupted=interrupted,
        unanswered=bool(thought and thought.unanswered),
        search_missed=context.search_missed,
        usage=context.usage,
    )


def _stages(turn: LiveTurn, timings_ms: Mapping[str, float]) -> list[Stage]:
    """They follow one another, but for `recall`, which is the first part of `brain`."""
    if "first_words" in timings_ms:
        first_ms = timings_ms["first_words"]
        timings_ms = {"brain": first_ms, "reply": timings_ms.get("total", first_ms) - first_ms}
    at = turn.started_at - sum(timings_ms.get(name, 0) for name in _BEFORE_THE_BRAIN) / 1000
    stages = []
    for name, ms in timings_ms.items():
        if name not in _OVERLAPPING:
            stages.append(Stage(name, at, at := at + max(ms, 0) / 1000))
    if turn.context.settled_at:
        stages.append(Stage("recall", turn.started_at, turn.context.settled_at))
    if "total" in timings_ms:
        stages.append(Stage("playing", at, max(at, time.monotonic())))
    return stages
