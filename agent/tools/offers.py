"""Fitting the choices that a tool offers to the argument that they are for."""

import logging
from contextlib import suppress
from datetime import date, datetime

from pydantic import BaseModel, ValidationError

from agent.language.en.when import When
from agent.tools.arguments import value_type
from agent.tools.signatures import arguments_model
from agent.tools.steering import Offers

log = logging.getLogger(__name__)


def fitted(offers: Offers, arguments: type[BaseModel], name: str) -> Offers:
    """Each value once, written as the validated argument will be, so that 7 and "7" or "9:00" and "09:00:00" agree.

    A value of the wrong type is left out: the customer could pick it, and the tool could not take it.
    """
    if not offers:
        return ()
    kind = value_type(arguments.model_fields[name])
    model = arguments_model(name, {"value": (kind, ...)})
    kept: dict[str, tuple[object, str | None]] = {}
    misfits = 0
    for value, label in offers:
        given = as_when(value) if kind is When else value
        try:
            plain = model.model_validate({"value": given}).model_dump(mode="json")["value"]
        except ValidationError:
            misfits += 1
        else:
            kept.setdefault(repr(plain), (plain, label))
    if misfits:
        log.warning("The tool %s offered %d choices that %s cannot take.", arguments.__name__, misfits, name)
    return tuple(kept.values())


def as_when(value: object) -> object:
    """A day or a moment is the usual thing to offer in place of a stretch of time."""
    if isinstance(value, str):
        with suppress(ValueError):
            when = When.at(datetime.fromisoformat(value)) if ":" in value else When.on(date.fromisoformat(value))
            return when.model_dump(mode="json")
    return value
