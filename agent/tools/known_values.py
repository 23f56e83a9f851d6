"""The values that a hook is given: those known so far, in the types that the tool declares."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from agent.tools.signatures import arguments_model
from agent.tools.steering import Retry


def taken_model(arguments: type[BaseModel], takes: Sequence[str]) -> type[BaseModel]:
    """Of these arguments only, and none is required."""
    fields = {name: arguments.model_fields[name] for name in takes}
    types = {
        name: Annotated[(each.annotation, *each.metadata)] if each.metadata else each.annotation
        for name, each in fields.items()
    }
    return arguments_model(arguments.__name__, {name: (each, None) for name, each in types.items()})


def known_values(
    arguments: type[BaseModel], taken: type[BaseModel], values: Mapping[str, Any], country: str = "GB"
) -> dict[str, Any]:
    """An optional argument that is not known has the tool's default. Raises `Retry` for a value that is refused."""
    defaults = {
        name: each.get_default(call_default_factory=True)
        for name, each in arguments.model_fields.items()
        if name in taken.model_fields and not each.is_required()
    }
    given = {
        name: values[name]
        for name in taken.model_fields
        if values.get(name) not in (None, to_jsonable_python(defaults.get(name), fallback=str))
    }
    try:
        model = taken.model_validate(given, context={"country": country})
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        ending = "" if reason.endswith((".", "?", "!")) else "."
        raise Retry(str(first["loc"][0]), f"{reason[:1].upper()}{reason[1:]}{ending}") from None
    return defaults | {name: getattr(model, name) for name in given}
