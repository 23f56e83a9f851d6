"""How a tool steers the conversation: what it may raise, and the functions that run before it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic_core import to_jsonable_python

from agent.tools.context import Context

MAX_OFFERS = 200

Offers = tuple[tuple[Any, str | None], ...]
"""Each value as JSON, with how it is said if the tool's author gave that."""


class Retry(Exception):
    """Keep the other values, say `message`, and ask for `argument` again. Raise it before any side effect.

    `choices` are values to offer in its place, or a mapping from each value to how it is said.
    """

    def __init__(self, argument: str, message: str, choices: Iterable[Any] | Mapping[Any, Any] = ()) -> None:
        super().__init__(argument, message)
        self.argument = str(argument)
        self.message = str(message)
        self.offers = offers_of(choices)

    def __reduce__(self) -> tuple[Any, ...]:
        """As a plain `Retry`, since the gateway cannot import an agent's own subclass."""
        return Retry, (self.argument, self.message), {"offers": self.offers}


class Refuse(Exception):
    """End the task undone. The customer and the model are given `message`."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = str(message)

    def __reduce__(self) -> tuple[Any, ...]:
        return Refuse, (self.message,)


@dataclass(frozen=True)
class Hook:
    """A tool's `prepare`, or what loads one argument's choices. It has no side effect."""

    needs: tuple[str, ...]
    """The arguments that must be known before it is called. One that the tool can do without is never among them."""
    takes: tuple[str, ...]
    """All the arguments that it reads."""
    call: Callable[[Context, Mapping[str, Any]], Awaitable[Any]]
    """Given the JSON values known so far. It returns the read-back or None, or else `Offers`."""


def offers_of(choices: object) -> Offers:
    if isinstance(choices, str | bytes) or not isinstance(choices, Iterable):
        raise TypeError("choices are a list of values, or a dict from each value to how it is said")
    pairs = choices.items() if isinstance(choices, Mapping) else ((value, None) for value in choices)
    return tuple(
        (to_jsonable_python(value, fallback=str), None if label is None else str(label).strip() or None)
        for value, label in islice(pairs, MAX_OFFERS)
    )
