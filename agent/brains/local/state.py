"""What the local brain carries from one turn to the next."""

from typing import Any, Literal

from pydantic import BaseModel


class Task(BaseModel):
    """A tool call in the making."""

    tool: str
    values: dict[str, Any] = {}
    """None for an optional argument that the customer passed over."""
    asking: str | None = None
    stage: Literal["asking", "deferred", "done"] = "asking"
    """`deferred`: the gateway has it. It is kept then, and for a turn once `done`, in case it is corrected."""


class KnowledgeAnswer(BaseModel):
    """An answer from knowledge, or the rest of one."""

    text: str
    url: str
    title: str


class LocalState(BaseModel):
    task: Task | None = None
    offer: Task | KnowledgeAnswer | Literal["anything else"] | None = None
    """What a yes to the last reply would mean."""
    misses: int = 0
    """Turns in a row that were not understood."""
    turn: int = 0
    """Where in the history this brain last spoke."""
