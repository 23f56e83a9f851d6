"""Turning clues into evidence, by finding the customers whom they point to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from memory.customers.clues import CallerId, Clue, Device, Session
from memory.customers.identifiers import Identifier, identifier_in, is_landline
from memory.customers.profiles import Holder, holders_of, survivors_of
from memory.evidence import Doubt, Evidence, Kind
from memory.stores.database import Transaction


@dataclass(frozen=True)
class Callback:
    """The gateway rang a customer's stored number, and it was answered. No adapter can report this."""

    customer_id: str
    number: str
    expires_at: datetime


async def evidence_from(tx: Transaction, clue: Clue | Callback, country: str, now: datetime) -> list[Evidence]:
    if isinstance(clue, Session):
        survivor = (await survivors_of(tx, [clue.customer_id])).get(clue.customer_id)
        expires_at, via = datetime.fromtimestamp(clue.expires_at, UTC), clue.customer_id if survivor else None
        return [Evidence(Kind.AUTHENTICATED_SESSION, survivor or clue.customer_id, expires_at, via=via)]
    identifier = Identifier("phone", clue.number) if isinstance(clue, Callback) else identifier_in(clue, country)
    if identifier is None:
        return []
    holders = await holders_of(tx, identifier)
    if isinstance(clue, Callback):
        return [
            evidence_for(holder, Kind.VERIFIED_CALLBACK, clue.expires_at, doubt_in(identifier, holder, holders))
            for holder in holders
            if holder.customer_id == clue.customer_id
        ]
    if isinstance(clue, CallerId):
        kind = Kind.ATTESTED_CALLER_ID if clue.attested else Kind.CALLER_ID_MATCH
    else:
        kind = Kind.SAME_DEVICE_SESSION if isinstance(clue, Device) else Kind.ACCOUNT_HANDLE
    matches = [evidence_for(holder, kind, None, doubt_in(identifier, holder, holders)) for holder in holders]
    links = [
        evidence_for(holder, Kind.CONSENTED_LINK, holder.linked_until)
        for holder in holders
        if identifier.kind != "phone" and holder.linked_until and holder.linked_until > now
    ]
    return matches + links


def evidence_for(holder: Holder, kind: Kind, expires_at: datetime | None, doubt: Doubt | None = None) -> Evidence:
    return Evidence(kind, holder.customer_id, expires_at, doubt, holder.merged_from)


def doubt_in(identifier: Identifier, holder: Holder, holders: Sequence[Holder]) -> Doubt | None:
    if holder.on_anothers_word and identifier.kind in ("phone", "email"):
        return "outranked"
    if any(other.proved and other.customer_id != holder.customer_id for other in holders):
        return "shared" if holder.proved else "outranked"
    return "landline" if identifier.kind == "phone" and is_landline(identifier.value) else None
