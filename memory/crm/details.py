"""A customer's details as a contact's fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from memory.crm.contract import Contact, Crm
from memory.customers.identifiers import Identifier, normalise_email, normalise_phone

_SLOTS = {"mobile": "phone", "phone": "phone", "email": "email"}


def id_for(crm: Crm, contact_id: str) -> str:
    """Of a customer who was first met there."""
    return f"{crm.name.lower()}-{contact_id}"


def identifiers_in(contact: Contact, country: str) -> dict[str, Identifier]:
    """By field. One that cannot be read is left out."""
    found = {}
    for slot, kind in _SLOTS.items():
        text = getattr(contact, slot)
        if value := text and (normalise_email(text) if kind == "email" else normalise_phone(text, country)):
            found[slot] = Identifier("email", value) if kind == "email" else Identifier("phone", value)
    return found


def as_contact(customer: Mapping[str, Any], facts: Sequence[str], agreed: Contact, country: str) -> Contact:
    """Whatever still holds keeps the CRM's spelling, and so does whatever we could not read."""
    held = [each for each in customer["identifiers"] if each["kind"] in _SLOTS.values()]
    proved = [Identifier(each["kind"], each["value"]) for each in held if each["proved"]]
    theirs = identifiers_in(agreed, country)
    unsent = [each for each in proved if each not in theirs.values()]
    slots = {}
    for slot, kind in _SLOTS.items():
        if not getattr(agreed, slot) or (slot in theirs and theirs[slot] not in proved):
            new = next((each for each in unsent if each.kind == kind), None)
            slots[slot] = new.value if new else ""
            unsent = [each for each in unsent if each != new]
    return agreed.model_copy(
        update=slots
        | {
            "name": customer["name"] or "",
            "postcode": customer["postcode"] or "",
            "facts": agreed.facts if set(agreed.facts) == set(facts) else tuple(facts),
            "unconfirmed": ", ".join(each["value"] for each in held if not each["proved"]),
        }
    )
