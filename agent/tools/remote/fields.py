"""The pydantic model of a tool's arguments, from agent.tools.remote.templates import FROM_GATEWAY, RESULT
from agent.yaml or from an MCP server's JSON Schema."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, WithJsonSchema

from agent.language.en.when import When
from agent.tools.arguments import (
    CANNOT_BE_OFFERED,
    Address,
    Ask,
    BirthDate,
    CardNumber,
    Digits,
    Email,
    Name,
    Offered,
    Phone,
    Postcode,
    SecurityCode,
)
from agent.tools.remote.declared import DeclaredArgument
from agent.tools.remote.templates import FROM_GATEWAY, RESULT
from agent.yaml_loader import Place, as_written

Schema = Mapping[str, Any]

MAX_DEPTH = 12
MAX_SCHEMA_VALUES = 5000
_TYPES: dict[str, Any] = {
    "text": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "date": date,
    "time": time,
    "datetime": datetime,
    "name": Name,
    "birth_date": BirthDate,
    "address": Address,
    "when": When,
    "postcode": Postcode,
    "phone": Phone,
    "email": Email,
    "card_number": CardNumber,
    "security_code": SecurityCode,
}
_FORMATS = {"date": "date", "time": "time", "date-time": "datetime", "email": "email"}


def is_plain_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)) and not hasattr(BaseModel, name)


def check_argument_name(name: str, place: Place) -> None:
    if name in FROM_GATEWAY:
        raise place.mistake(f"the gateway fills {{{name}}} itself. Take it out here.")
    if name == RESULT or not is_plain_name(name):
        raise place.mistake(f"an argument cannot be called {name!r}. Rename it.")


def field_of(declared: DeclaredArgument, place: Place, *markers: Any) -> tuple[Any, Any]:
    """An annotation and a default, as `create_model` takes them. `markers` go on each value."""
    limited = declared.min is not None or declared.max is not None
    if limited and (declared.type not in ("integer", "number") or declared.choices):
        raise place.mistake("`min` and `max` are for numbers. Give it `type: integer` or `type: number`.")
    if declared.digits and (declared.type != "text" or declared.choices):
        raise place.mistake("`digits` makes a text, so that it may start with 0. Take out `type` and `choices`.")
    if not all(isinstance(choice, str | int | float) for choice in declared.choices):
        raise (place / "choices").mistake("a choice must be a word or a number. Put quotes round one with a colon.")
    if Offered() in markers and declared.type in CANNOT_BE_OFFERED:
        raise (place / "choices_from").mistake(f"a {declared.type} cannot have `choices_from`. Change its `type`.")
    kind = _TYPES[declared.type]
    if declared.choices:
        kind = Literal[tuple(map(str if declared.type == "text" else as_written, declared.choices))]
    if limited:
        markers += (Field(ge=_tidy(declared.min), le=_tidy(declared.max)),)
    for marker in (*([Digits(declared.digits)] if declared.digits else []), *markers):
        kind = Annotated[kind, marker]
    return _field(list[kind] if declared.many else kind, declared)  # type: ignore[valid-type]


def structure_field(schema: Schema, declared: DeclaredArgument) -> tuple[Any, Any]:
    """An LLM is shown its schema, and the server checks it. To the local brain it is a text that is never right."""

    def structure(value: Any) -> Any:
        if not isinstance(value, dict | list):
            raise ValueError("that is not a JSON object or list")
        return value

    markers = PlainValidator(structure), PlainSerializer(lambda value: value), WithJsonSchema(dict(schema))
    return _field(Annotated[str, *markers], declared)


def described_by(schema: Schema) -> DeclaredArgument | None:
    """None for what a customer cannot say, such as an object."""
    found: dict[str, Any] = {"description": schema.get("description")}
    schema = _first_kind(schema)
    if schema.get("type") == "array":
        found["many"], schema = True, _first_kind(schema.get("items"))
    kind = schema.get("type") or ("object" if "properties" in schema else "string")
    if kind not in ("string", "integer", "number", "boolean"):
        return None
    found["type"] = _FORMATS.get(schema.get("format", ""), "text") if kind == "string" else kind
    choices = [each for each in schema.get("enum", [schema.get("const")]) if isinstance(each, str | int | float)]
    if choices and kind != "boolean":
        found |= {"choices": choices, "type": "text" if isinstance(choices[0], str) else "number"}
    elif kind in ("integer", "number"):
        found |= {"min": schema.get("minimum"), "max": schema.get("maximum")}
    elif digits := re.fullmatch(r"\^(?:\\d|\[0-9\])\{([1-9]|[12]\d)\}\$", schema.get("pattern", "")):
        found["digits"] = digits[1]
    return DeclaredArgument.model_validate(found)


def without_references(root: Schema) -> Any:
    """Each `$ref` to a place in the schema is replaced by what is there. Raises `ValueError` if that is too much."""
    budget = iter(range(MAX_SCHEMA_VALUES))

    def unfold(node: Any, within: tuple[str, ...]) -> Any:
        if next(budget, None) is None:
            raise ValueError(f"over {MAX_SCHEMA_VALUES:,} values")
        if isinstance(node, list):
            return [unfold(each, within) for each in node]
        if not isinstance(node, dict):
            return node
        rest = {key: unfold(each, within) for key, each in node.items() if key not in ("$ref", "$defs", "definitions")}
        if not isinstance(reference := node.get("$ref"), str):
            return rest
        if reference in within or len(within) >= MAX_DEPTH or not reference.startswith("#"):
            return {"type": "object"} | rest
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target[int(step) if isinstance(target, list) else step]
        return unfold(target, (*within, reference)) | rest

    return unfold(root, ())


def _field(kind: Any, declared: DeclaredArgument) -> tuple[Any, Any]:
    kind = kind if declared.required else kind | None
    default = Field(... if declared.required else None, description=declared.description)
    return Annotated[kind, Ask(declared.ask)] if declared.ask else kind, default


def _first_kind(schema: Any) -> Schema:
    """Of the alternatives in a schema, the first that is not null. Several constants are one choice."""
    if not isinstance(schema, Mapping):
        return {}
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or ()
    if options := [each for each in map(_first_kind, options) if each.get("type") != "null"]:
        constants = [each["const"] for each in options if "const" in each]
        return {**schema, **options[0], **({"enum": constants} if len(constants) == len(options) else {})}
    if isinstance(kinds := schema.get("type"), list):
        return {**schema, "type": next((kind for kind in kinds if kind != "null"), "null")}
    return schema


def _tidy(limit: float | None) -> float | None:
    """So that a customer is told 12, and not 12.0."""
    return int(limit) if limit is not None and limit % 1 == 0 else limit
