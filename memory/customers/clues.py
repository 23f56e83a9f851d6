"""What a channel can report about who is there. A clue is a bare fact; only `memory.evidence` gives it a weight."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CallerId:
    """The number that a call or an SMS came from, as the network spelled it. A withheld number is no clue at all."""

    number: str
    attested: bool = False
    """STIR/SHAKEN level A, as reported by a trusted trunk."""


@dataclass(frozen=True)
class Session:
    """A token from the business's own login, whose signature and audience have been checked."""

    customer_id: str
    expires_at: float
    """Seconds since the epoch."""


@dataclass(frozen=True)
class Device:
    """A random value that a browser or an app keeps between visits."""

    secret: str


@dataclass(frozen=True)
class AccountHandle:
    """An account that its provider vouches for, or a DMARC-aligned sender."""

    provider: str
    """`email`, `whatsapp`, `telegram` and so on."""
    handle: str


Clue = CallerId | Session | Device | AccountHandle
