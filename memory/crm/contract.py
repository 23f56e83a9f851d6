"""What a connector does. Every method has a deadline, and raises `CrmFault`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from pydantic import BaseModel, ConfigDict

from memory.errors import StoreUnavailable
from memory.records.store import Record

PAGE = 100


class CrmFault(StoreUnavailable):
    """The message never quotes the CRM's answer, which may name a customer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """The CRM is working, and will not do this one thing."""
        return self.status in (400, 403, 404, 409, 422)


class CrmBusy(CrmFault):
    """It asks for fewer requests."""


class Contact(BaseModel):
    """As the CRM spells it. An empty text is a field that is not set."""

    model_config = ConfigDict(frozen=True)

    customer_id: str = ""
    """Our id for them, if the contact holds one."""
    name: str = ""
    mobile: str = ""
    phone: str = ""
    email: str = ""
    postcode: str = ""
    facts: tuple[str, ...] = ()
    unconfirmed: str = ""
    """Numbers and addresses that a caller gave and nothing has proved. Above, they would count as proved."""

    def changed_from(self, before: "Contact") -> set[str]:
        return {name for name, value in self if value != getattr(before, name)}


@dataclass(frozen=True)
class Kept:
    record: Record
    random_reference: bool


class Crm(Protocol):
    name: str

    async def account(self) -> str:
        """What tells this CRM from any other, wherever it is hosted. It also sets up any fields that we need."""

    async def changed(self, since: datetime | None, after_id: str | None) -> list[str]:
        """Up to `PAGE` contacts' ids, in order. It may lag, and may miss a change to something that hangs off one."""

    async def contacts(self, ids: Sequence[str]) -> dict[str, tuple[str, Contact]]:
        """By the id asked for: its id now, which a merge changes, and the contact. Only a deleted one is left out."""

    async def create(self, contact: Contact) -> tuple[str, Contact]:
        """Or find the one with that `customer_id`, so that a second try makes no second contact."""

    async def update(self, contact_id: str, before: Contact, after: Contact) -> None:
        """Write only the fields that differ."""

    async def erase(self, contact_id: str) -> None:
        """With its records, for good. One that is gone already is no fault."""

    async def records(self, contact_id: str) -> list[Kept]:
        """Newest first. Of two with one reference, the first stands."""

    async def put_record(self, contact_id: str, kept: Kept) -> None:
        """In the place of any with its reference."""

    async def delete_record(self, contact_id: str, reference: str) -> None: ...
