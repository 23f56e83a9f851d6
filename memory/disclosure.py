"""What the gate lets through: the only form in which anything about a customer reaches a brain."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class EarlierCall:
    tool: str
    arguments: dict[str, Any]
    """As JSON, less the references of records."""
    at: datetime


@dataclass(frozen=True)
class Preference:
    text: str
    retired_at: datetime | None = None
    """When it was corrected or removed."""


@dataclass(frozen=True)
class Given:
    """What a customer has told us, as structure, so that it can be offered in place of a question."""

    on_file: dict[str, str] = field(default_factory=dict)
    """Any of `name`, `phone`, `email` and `postcode`. A number or an address is here only once it is proved."""
    calls: tuple[EarlierCall, ...] = ()
    """Those that succeeded, in the confirmed episodes that can be recalled. Newest first."""
    preferences: tuple[Preference, ...] = ()
    """Newest first."""


@dataclass(frozen=True)
class Disclosure:
    """Made by `memory.gate` alone. `Disclosure()` is the shut gate."""

    customer_id: str | None = None
    name: str | None = None
    block: str = ""
    """The MEMORY block, ready for a prompt; empty when there is nothing to show."""
    episodes: tuple[str, ...] = ()
    """The episodes in the block, best first, each as a sentence that can be said to the customer."""
    facts: tuple[str, ...] = ()
    item_ids: tuple[str, ...] = ()
    """Of the episodes and facts in the block, for the audit."""
    given: Given = field(default_factory=Given)
    """Without consent, it holds only the details on file."""
