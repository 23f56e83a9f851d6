"""How the customer wants to go on. One sentence may give several commands."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SetValue:
    name: str
    value: Any
    """As JSON. For a list argument, the whole list. None passes over an optional argument."""
    doubt: bool = False
    """It was matched loosely, or chosen from several. A write is then read back."""


@dataclass(frozen=True)
class RuleOut:
    """The customer does not want this value. If the task has it, it is asked for again."""

    name: str
    value: Any


@dataclass(frozen=True)
class Clarify:
    """They spoke of this argument, and gave no one value. Any value that it had is dropped, and it is asked for."""

    name: str
    candidates: tuple[Any, ...] = ()
    """What they may have meant, as JSON, to be offered."""


ValueCommand = SetValue | RuleOut | Clarify
