"""What a brain may see of the conversation so far. When the gate closes, what it had let through leaves."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agent.brains.protocol import Exchange
from gateway.channel import Remark
from memory.live.identity import Identity

MAX_REMARKS = 200


@dataclass(frozen=True)
class Clearance:
    """How far the gate stood open."""

    customer_id: str | None
    may_remember: bool
    reset_at: datetime | None
    obstructed: bool

    @classmethod
    def of(cls, identity: Identity) -> "Clearance":
        decision = identity.decide()
        pack = identity.packs.get(decision.customer_id or "")
        obstructed = decision.reason not in ("verified", "below_threshold")
        return cls(decision.customer_id, decision.may_remember, pack.reset_at if pack else None, obstructed)

    def covers(self, earlier: "Clearance", *, recalled: bool) -> bool:
        if earlier.customer_id is None:
            return not (recalled and self.obstructed)
        same = (self.customer_id, self.reset_at) == (earlier.customer_id, earlier.reset_at)
        return same and self.may_remember >= earlier.may_remember


@dataclass(frozen=True)
class _Kept:
    exchange: Exchange
    clearances: Sequence[Clearance]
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

    def add(self, exchange: Exchange, clearances: Sequence[Clearance], *, recalled: bool) -> None:
        self._kept.append(_Kept(exchange, clearances, recalled))

    def strike_out(self, words: str, instead: str) -> None:
        def struck(old: Exchange) -> Exchange:
            return Exchange(old.customer.replace(words, instead), old.agent.replace(words, instead), old.calls)

        self._kept = [replace(kept, exchange=struck(kept.exchange)) for kept in self._kept]

    def narrow_to(self, now: Clearance) -> bool:
        """Drop, for good, each exchange that was had with the gate further open. True if there was one."""
        before = len(self._kept)
        self._kept = [
            kept for kept in self._kept if all(now.covers(then, recalled=kept.recalled) for then in kept.clearances)
        ]
        return len(self._kept) < before


class Transcript:
    """What a visitor who comes back is shown again. It passes the same test as what a brain sees."""

    def __init__(self) -> None:
        self._remarks: deque[tuple[Remark, Sequence[Clearance], bool]] = deque(maxlen=MAX_REMARKS)

    def add(self, remark: Remark, clearances: Sequence[Clearance], *, recalled: bool = False) -> None:
        if remark.reply.text:
            self._remarks.append((remark, clearances, recalled))

    def strike_out(self, words: str, instead: str) -> None:
        for place, (remark, *rest) in enumerate(list(self._remarks)):
            reply = replace(remark.reply, text=remark.reply.text.replace(words, instead))
            self._remarks[place] = (replace(remark, reply=reply), *rest)  # type: ignore[assignment]

    def shown(self, now: Clearance) -> list[Remark]:
        return [
            remark
            for remark, clearances, recalled in self._remarks
            if all(now.covers(then, recalled=recalled) for then in clearances)
        ]
