"""What must happen outside for the dialogue to go on. A `Line` and a `Repeat` are effects too."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agent.dialogue.lines import Question


@dataclass(frozen=True)
class Ask:
    """The turn ends on this question."""

    question: Question
    silently: bool = False
    """It has been put already."""


@dataclass(frozen=True)
class Do:
    """Carry out an action for the top task, and give back the commands that come of it."""

    action: str
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    """Tell the customer what the tool that has just run gave."""

    by_model: bool


@dataclass(frozen=True)
class Quote:
    """Say a piece of the agent's knowledge. It is a command too."""

    text: str
    url: str = ""
    title: str = ""


@dataclass(frozen=True)
class Close:
    """How the reply ends, if no task is left. It is a command too."""

    key: str | None = "anything_else"
    follow_up: bool = False
    """One of the gateway's own questions, such as consent, may take its place."""
