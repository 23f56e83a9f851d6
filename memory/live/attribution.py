"""Whose conversation this is. Below the threshold it is a matched customer's only on the caller's own say-so."""

from dataclasses import dataclass

from memory.customers.change_notices import touch
from memory.customers.identifiers import Identifier
from memory.customers.profiles import Holder, add_identifier, holders_of
from memory.live.identity import Identity
from memory.recall.pack import Pack
from memory.stores.database import Transaction
from memory.text.name_matching import is_name


@dataclass(frozen=True)
class Attribution:
    customer_id: str
    confirmed: bool = False
    new: bool = False
    """This conversation made the customer."""
    details: tuple[object, ...] = ()
    """What a new customer was last written with."""
    maybe: str | None = None
    """A customer whom the new one may really be. They are asked, once they are verified."""


async def choose_attribution(
    tx: Transaction, identity: Identity, current: Attribution | None, new_id: str, *, introduced: bool, needed: bool
) -> Attribution | None:
    """`introduced`: they have said who they are. `needed`: there is something to store that must have an owner."""
    if identity.opened_for and not identity.erased:
        pack = identity.packs.get(identity.opened_for)
        if pack is None:
            return current
        unknown = pack.revision is None
        return Attribution(pack.customer_id, confirmed=True, new=unknown) if needed or current or not unknown else None
    if current and not current.new:
        return current
    matched, maybe = await _matched(tx, identity, new_id) if introduced else (None, None)
    if matched:
        return Attribution(matched)
    if needed or current or (introduced and identity.identifiers):
        claim = identity.claims[-1] if identity.claims and introduced else None
        return Attribution(new_id, new=True, details=(claim, identity.mobile, identity.email), maybe=maybe)
    return None


async def write_attribution(tx: Transaction, tenant: str, identity: Identity, attribution: Attribution) -> bool:
    """False if the customer is no longer there to file under."""
    if attribution.new:
        claim = identity.claims[-1] if attribution.details and attribution.details[0] else None
        await tx.execute(
            """INSERT INTO customers AS old (id, name, name_heard) VALUES (%s, %s, %s) ON CONFLICT (tenant, id)
               DO UPDATE SET name = excluded.name, name_heard = excluded.name_heard
               WHERE old.name IS NULL OR old.name_heard""",
            (attribution.customer_id, claim and claim.name, bool(claim and claim.spoken)),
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
    for identifier in identifiers:
        await add_identifier(tx, attribution.customer_id, identifier, proved=False)
    return True


def _given(identity: Identity) -> list[Identifier]:
    mobile = [Identifier("phone", identity.mobile)] if identity.mobile else []
    return mobile + ([Identifier("email", identity.email)] if identity.email else [])


async def _matched(tx: Transaction, identity: Identity, new_id: str) -> tuple[str | None, str | None]:
    """The customer whom the evidence points to and whose whole name was given; or else one whom it may be.

    A number that is merely typed or spoken is no evidence, so it matches only a customer for whom it is no more.
    """
    if not identity.claims or identity.erased:
        return None, None
    claim = identity.claims[-1]
    packs = sorted(
        (each for each in identity.packs.values() if each.customer_id != new_id), key=lambda each: not each.established
    )
    holders = [holder for each in _given(identity) for holder in await holders_of(tx, each)]
    holders = [holder for holder in holders if holder.customer_id != new_id]
    known: list[Pack | Holder] = [*packs, *holders]
    for each in known:
        if is_name(claim.name, each.name) and not (isinstance(each, Holder) and each.proved):
            return each.customer_id, None
    return None, next((each.customer_id for each in known if claim.may_be(each.name, heard=each.name_heard)), None)
