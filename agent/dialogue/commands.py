"""How the customer wants to go on, and what came of an action. One sentence may give several commands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Confirm:
    pass


@dataclass(frozen=True)
class Deny:
    pass


@dataclass(frozen=True)
class Cancel:
    pass


@dataclass(frozen=True)
class Wait:
    """The question stays open, and is not put again."""


@dataclass(frozen=True)
class Explain:
    """Say what the question is for."""


@dataclass(frozen=True)
class Repeat:
    """Say the last reply again. It is an effect too."""


@dataclass(frozen=True)
class Unclear:
    """Nothing could be made of the words."""

    question: bool = False
    """They asked for information."""
    guess: bool = False
    """A "did you mean" follows, so there is no apology."""


@dataclass(frozen=True)
class Digress:
    """The words do not answer the open question. An offer lapses, and any other question will come back."""


@dataclass(frozen=True)
class Revise:
    """New values for the tool that is being filled in, whatever flow stands above it."""

    values: tuple[ValueCommand, ...]


@dataclass(frozen=True)
class Focus:
    """Bring the task of this kind to the top, as for a code that comes after other business has begun."""

    kind: str


@dataclass(frozen=True)
class Result:
    """How the top task's action ended."""

    outcome: str = "done"
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Finish:
    """Take the top task off."""

    failed: bool = False
    """The task that it served goes too. The reason has been said."""


@dataclass(frozen=True)
class DropAll:
    quietly: bool = False


@dataclass(frozen=True)
class Note:
    asked: str | None = None
    """A question that is put only once in a conversation."""
    mentioned: str | None = None
    """The earlier conversation that "that call" would now mean."""
