"""What the gateway says, before it has been put in words."""

from typing import Any

from pydantic import BaseModel

from agent.reply import Answer, Expectation

YES_OR_NO = Expectation(Answer.YES_NO)


class Line(BaseModel, frozen=True):
    """A key of the catalogue, with JSON values to fill in. As a command or an effect, it is said."""

    key: str
    values: dict[str, Any] = {}


def line(key: str, /, **values: Any) -> Line:
    return Line(key=key, values=values)


def verbatim(text: str) -> Line:
    """The business's own words."""
    return Line(key="", values={"text": text})


class Question(BaseModel, frozen=True):
    about: str
    """What the answer is read for."""
    line: Line
    expects: Expectation = Expectation()
