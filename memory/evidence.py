"""Evidence: a clue or a passed check, tied to the customer whom it points to."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Literal


class Kind(StrEnum):
    AUTHENTICATED_SESSION = auto()
    VERIFIED_CALLBACK = auto()
    ONE_TIME_CODE = auto()
    CONSENTED_LINK = auto()
    EMAILED_CODE = auto()
    CALLER_ID_AND_BIRTH_DATE = auto()
    ATTESTED_CALLER_ID = auto()
    ACCOUNT_HANDLE = auto()
    CALLER_ID_MATCH = auto()
    SAME_DEVICE_SESSION = auto()
    NAME_AND_POSTCODE = auto()


DEFAULT_WEIGHTS = {
    Kind.AUTHENTICATED_SESSION: 0.95,
    Kind.VERIFIED_CALLBACK: 0.80,
    Kind.ONE_TIME_CODE: 0.80,
    Kind.CONSENTED_LINK: 0.80,
    Kind.EMAILED_CODE: 0.70,
    Kind.CALLER_ID_AND_BIRTH_DATE: 0.70,
    Kind.ATTESTED_CALLER_ID: 0.65,
    Kind.ACCOUNT_HANDLE: 0.60,
    Kind.CALLER_ID_MATCH: 0.55,
    Kind.SAME_DEVICE_SESSION: 0.50,
    Kind.NAME_AND_POSTCODE: 0.45,
}

NEEDS_NAME = frozenset({Kind.VERIFIED_CALLBACK, Kind.ONE_TIME_CODE, Kind.EMAILED_CODE, Kind.CALLER_ID_AND_BIRTH_DATE})
"""These show who holds a phone or a mailbox, and that may be a housemate or the number's next owner."""
ON_A_DEVICE = frozenset({Kind.CONSENTED_LINK, Kind.SAME_DEVICE_SESSION})

PROOF_LIFE = timedelta(minutes=30)
LINK_LIFE = timedelta(days=90)

Doubt = Literal["landline", "shared", "outranked"]
"""`shared`: proved for two customers. `outranked`: only claimed for this one, and proof lies elsewhere."""


@dataclass(frozen=True)
class Evidence:
    kind: Kind
    customer_id: str
    expires_at: datetime | None = None
    doubt: Doubt | None = None
    via: str | None = None
    """The merged duplicate whose login, number or device this is."""

    @property
    def is_a_code(self) -> bool:
        return self.kind in (Kind.ONE_TIME_CODE, Kind.EMAILED_CODE)

    def valid(self, now: datetime) -> bool:
        return self.expires_at is None or now < self.expires_at
