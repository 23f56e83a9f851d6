"""What a brain may see of the conversation so far. When the gate closes, what it had let through leaves."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agent.brains.protocol import Exchange
from gateway.channel import TranscriptLine
from memory.live.identity import Identity

MAX_LINES = 200


@dataclass(frozen=True)
class GateLevel:
    """How far the gate stood open."""

    customer_id: str | None
    may_remember: bool
    reset_at: datetime | None
    obstructed: bool
    speaker: int

    @classmethod
    def of(cls, identity: Identity) -> "GateLevel":
        decision = identity.decide()
        pack = identity.packs.get(decision.customer_id or "")
        obstructed = decision.reason not in ("verified", "below_threshold")
        return cls(
            decision.customer_id, decision.may_remember, pack.reset_at if pack else None, obstructed, identity.speaker
        )

    def covers(self, earlier: "GateLevel", *, recalled: bool) -> bool:
        if self.speaker != earlier.speaker:
            return False
        if earlier.customer_id is None:
            return not (recalled and self.obstructed)
        same = (self.customer_id, self.reset_at) == (earlier.customer_id, earlier.reset_at)
        return same and self.may_remember >= earlier.may_remember


@dataclass(frozen=True)
class _Kept:
    exchange: Exchange
    gate_levels: Sequence[GateLevel]
    recalled: bool


class History:
    def __init__(self) -> None:
        self._kept: list[_Kept] = []

    @property
    def exchanges(self) -> list[Exchange]:
        return [kept.exchange for kept in self._kept]

    @property
    def holds_recall(self) -> bool:
        return any(kept.recalled for kept in self._kept)

    def add(self, exchange: Exchange, gate_levels: Sequence[GateLevel], *, recalled: bool) -> None:
        self._kept.append(_Kept(exchange, gate_levels, recalled))

    def strike_out(self, words: str, instead: str) -> None:
        def struck(old: Exchange) -> Exchange:
            return Exchange(old.customer.replace(words, instead), old.agent.replace(words, instead), old.calls)

        self._kept = [replace(kept, exchange=struck(kept.exchange)) for kept in self._kept]

    def narrow_to(self, now: GateLevel) -> bool:
        """Drop, for good, each exchange that was had with the gate further open. True if there was one."""
        before = len(self._kept)
        self._kept = [
            kept for kept in self._kept if all(now.covers(then, recalled=kept.recalled) for then in kept.gate_levels)
        ]
        return len(self._kept) < before


class ShownTranscript:
    """What a visitor who comes back is shown again. It passes the same test as what a brain sees."""

    def __init__(self) -> None:
        self._lines: deque[tuple[TranscriptLine, Sequence[GateLevel], bool]] = deque(maxlen=MAX_LINES)

    def add(self, transcript_line: TranscriptLine, gate_levels: Sequence[GateLevel], *, recalled: bool = False) -> None:
        if transcript_line.reply.text:
            self._lines.append((transcript_line, gate_levels, recalled))

    def strike_out(self, words: str, instead: str) -> None:
        for place, (transcript_line, *rest) in enumerate(list(self._lines)):
            reply = replace(transcript_line.reply, text=transcript_line.reply.text.replace(words, instead))
            self._lines[place] = (replace(transcript_line, reply=reply), *rest)  # type: ignore[assignment]

    def shown(self, now: GateLevel) -> list[TranscriptLine]:
        return [
            transcript_line
            for transcript_line, gate_levels, recalled in self._lines
            if all(now.covers(then, recalled=recalled) for then in gate_levels)
        ]
