"""The recall gate: who this is, how sure we are, and so what may be shown. It reads no store and no clock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memory.disclosure import Disclosure, Given
from memory.evidence import NEEDS_NAME, Evidence, Kind
from memory.gate_policy import RecallPolicy
from memory.recall.memory_block import compose_block
from memory.recall.pack import Pack
from memory.recall.search import Item

Obstacle = Literal["store_down", "erased"]


@dataclass(frozen=True)
class Decision:
    reason: Literal["verified", "below_threshold", "conflict"] | Obstacle
    scores: Mapping[str, float]
    """By customer id."""
    customer_id: str | None = None
    """Set only when the gate is open."""
    may_remember: bool = False
    """The gate is open, and they have consented or the tenant does not require it."""


def score(pieces: Sequence[Evidence], named: bool, policy: RecallPolicy) -> float:
    """One customer's strongest piece, never a sum: a housemate has the phone, the laptop and the postcode."""
    has_postcode = any(piece.kind is Kind.NAME_AND_POSTCODE for piece in pieces)

    def worth(piece: Evidence) -> float:
        if piece.doubt == "outranked" or (piece.kind in NEEDS_NAME and not named):
            return 0.0
        weight = policy.weight(piece.kind)
        if piece.kind is Kind.EMAILED_CODE and has_postcode:
            weight = max(weight, policy.emailed_code_with_postcode)
        return min(weight, policy.shared_number) if piece.doubt else weight

    return max(map(worth, pieces), default=0.0)


def decide(
    policy: RecallPolicy,
    evidence: Sequence[Evidence],
    packs: Mapping[str, Pack],
    now: datetime,
    *,
    named: Collection[str] = (),
    opened_for: str | None = None,
    obstacle: Obstacle | None = None,
) -> Decision:
    """`named`: customers whose name was given unprompted. `opened_for`: whom this conversation has already been."""
    valid = [piece for piece in evidence if piece.valid(now)]
    scores = {
        customer: score([piece for piece in valid if piece.customer_id == customer], customer in named, policy)
        for customer in dict.fromkeys(piece.customer_id for piece in valid)
    }
    strong = {customer for customer, confidence in scores.items() if confidence >= policy.threshold}
    if obstacle:
        return Decision(obstacle, scores)
    if len(strong | ({opened_for} if opened_for else set())) > 1:
        return Decision("conflict", scores)
    if not strong or (pack := packs.get(strong.pop())) is None:
        return Decision("below_threshold", scores)
    consented = pack.consent.granted if pack.consent else policy.consent == "not_required"
    return Decision("verified", scores, pack.customer_id, consented)


def disclose(
    decision: Decision, packs: Mapping[str, Pack], relevant: Sequence[Item], now: datetime, tokens: int
) -> Disclosure:
    """`relevant` is what a search found in the verified customer's memory."""
    if decision.customer_id is None:
        return Disclosure()
    pack = packs[decision.customer_id]
    if not decision.may_remember:
        return Disclosure(pack.customer_id, pack.name, given=Given(pack.given.on_file))
    block = compose_block([*relevant, *pack.items], pack.records, now, tokens)
    return Disclosure(pack.customer_id, pack.name, block.text, block.episodes, block.facts, block.item_ids, pack.given)


def may_ask_about(decision: Decision, evidence: Sequence[Evidence], now: datetime) -> str | None:
    """Below the threshold: the one customer about whom a verifying question, of a kind and a day, may be asked."""
    pointed_to = {
        piece.customer_id
        for piece in evidence
        if piece.valid(now) and piece.kind is not Kind.NAME_AND_POSTCODE and decision.scores[piece.customer_id] > 0
    }
    return pointed_to.pop() if decision.reason == "below_threshold" and len(pointed_to) == 1 else None


def may_open_by_reference(decision: Decision) -> Collection[str]:
    """The customers whose random references open a record: those for whom there is some evidence."""
    return decision.scores.keys() if decision.reason in ("below_threshold", "verified") else ()
