"""Whose conversation this is. Below the threshold it is a matched customer's only on the caller's own say-so."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.customers.change_notices import touch
from memory.customers.identifiers import Identifier, is_landline
from memory.customers.profiles import MAX_NAMED_HOLDERS, add_identifier, holders_of
from memory.evidence import Kind
from memory.live.identity import ClaimedName, Identity
from memory.stores.database import Transaction
from memory.text.name_matching import is_name


@dataclass(frozen=True)
class Attribution:
    customer_id: str
    confirmed: bool = False
    new: bool = False
    """This conversation made the customer."""
    details: tuple[ClaimedName | None, str | None, str | None] | None = None
    """The name, mobile and e-mail address on which it rests, if it rests on the person's word."""
    maybe: str | None = None
    """A customer whom a provisional one may really be. They are asked, once they are verified."""


async def choose_attribution(
    tx: Transaction,
    identity: Identity,
    current: Attribution | None,
    new_id: str,
    *,
    claim: ClaimedName | None,
    needed: bool,
) -> Attribution | None:
    """`claim`: who they have said they are. `needed`: there is something to store that must have an owner."""
    if identity.opened_for and not identity.erased:
        pack = identity.packs.get(identity.opened_for)
        if pack is None:
            return current
        unknown = pack.revision is None
        return Attribution(pack.customer_id, confirmed=True, new=unknown) if needed or current or not unknown else None
    if identity.job_for:
        return Attribution(identity.job_for)
    details = (claim, identity.mobile, identity.email)
    unchanged = current and current.details == details and not (current.new and identity.proofs)
    if current and (unchanged or not (current.details or current.new)):
        return current
    matched, maybe = await _matched(tx, identity, claim, new_id) if claim else (None, None)
    if matched:
        return Attribution(matched, details=details, maybe=maybe)
    if needed or current or (claim and identity.identifiers):
        return Attribution(new_id, new=True, details=details, maybe=maybe)
    return None


async def write_attribution(tx: Transaction, tenant: str, identity: Identity, attribution: Attribution) -> bool:
    """False if the customer is no longer there to file under."""
    if attribution.new:
        claim = attribution.details[0] if attribution.details else None
        await tx.execute(
            """INSERT INTO customers AS old (id, name, name_heard, provisional) VALUES (%s, %s, %s, %s)
               ON CONFLICT (tenant, id) DO UPDATE SET name = excluded.name, name_heard = excluded.name_heard
               WHERE old.provisional""",
            (attribution.customer_id, claim and claim.name, bool(claim and claim.spoken), not attribution.confirmed),
        )
    if attribution.maybe:
        await touch(tx, tenant, attribution.maybe)
    if not await touch(tx, tenant, attribution.customer_id):
        return False
    if attribution.confirmed:
        # Having been seen on a device is weak evidence next time. A number or address needs a code to be added.
        identifiers = [identifier for identifier in identity.identifiers if identifier.kind == "device"]
    elif attribution.new:
        identifiers = [*identity.identifiers, *_given(identity)]
    else:
        identifiers = []
    if attribution.new and not attribution.confirmed:  # A number that they have since corrected is someone else's.
        await tx.execute(
            "DELETE FROM identifiers WHERE customer_id = %s AND provisional AND value <> ALL(%s)",
            (attribution.customer_id, [identifier.value for identifier in identifiers]),
        )
    for identifier in identifiers:
        await add_identifier(
            tx, attribution.customer_id, identifier, proved=False, provisional=not attribution.confirmed
        )
    return True


def _given(identity: Identity) -> list[Identifier]:
    mobile = [Identifier("phone", identity.mobile)] if identity.mobile else []
    return mobile + ([Identifier("email", identity.email)] if identity.email else [])


async def _matched(
    tx: Transaction, identity: Identity, claim: ClaimedName, new_id: str
) -> tuple[str | None, str | None]:
    """The customer at one of this person's numbers whose whole name they gave, and another whom they may be."""
    own = [*identity.identifiers, *_given(identity)]
    holders = [(holder, each) for each in own for holder in await holders_of(tx, each, MAX_NAMED_HOLDERS)]
    holders = [
        (holder, each)
        for holder, each in sorted(holders, key=lambda pair: (not pair[0].proved, pair[0].provisional))
        if holder.customer_id != new_id and not holder.on_anothers_word
    ]
    at_postcode = [piece.customer_id for piece in identity.proofs if piece.kind is Kind.NAME_AND_POSTCODE]
    named = [(holder, each) for holder, each in holders if is_name(claim.name, holder.name)]
    established = [holder.customer_id for holder, _ in named if not holder.provisional]
    established += [
        who for who in at_postcode if who in identity.packs and is_name(claim.name, identity.packs[who].name)
    ]
    if established:
        return established[0], None
    alike = (each for each, _ in holders if not is_name(claim.name, each.name))
    maybe = next((each.customer_id for each in alike if claim.may_be(each.name, heard=each.name_heard)), None)
    for holder, identifier in named:
        if identifier.kind in ("device", "handle") or await _has_only(tx, holder.customer_id, own):
            return holder.customer_id, maybe
    return None, maybe


async def _has_only(tx: Transaction, customer_id: str, own: Sequence[Identifier]) -> bool:
    """Otherwise anyone could give a name with two numbers, wait for its owner to book, and take a code on the other."""
    found = await tx.execute(
        "SELECT kind, value FROM identifiers WHERE customer_id = %s AND kind IN ('phone', 'email')", (customer_id,)
    )
    others = {Identifier(**row) for row in await found.fetchall()} - set(own)
    return all(each.kind == "phone" and is_landline(each.value) for each in others)
