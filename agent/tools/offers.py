"""Fitting the choices that a tool offers to the argument that they are for."""

import logging

from pydantic import BaseModel, ValidationError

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
    model = arguments_model(name, {"value": (value_type(arguments.model_fields[name]), ...)})
    kept: dict[str, tuple[object, str | None]] = {}
    misfits = 0
    for value, label in offers:
        try:
            plain = model.model_validate({"value": value}).model_dump(mode="json")["value"]
        except ValidationError:
            misfits += 1
        else:
            kept.setdefault(repr(plain), (plain, label))
    if misfits:
        log.warning("The tool %s offered %d choices that %s cannot take.", arguments.__name__, misfits, name)
    return tuple(kept.values())
