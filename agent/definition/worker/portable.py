"""A tool's description in a form that the gateway can hold without importing the agent's Python."""

import io
import pickle
from dataclasses import dataclass, fields
from enum import Enum
from types import FunctionType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Field, StringConstraints, create_model
from pydantic.fields import FieldInfo

from agent.tools.arguments import Choices, Offered, is_object
from agent.tools.decorator import Tool
from agent.tools.steering import Hook

_KNOWN_TO_BOTH = {
    *("agent", "annotated_types", "builtins", "copyreg", "datetime", "decimal", "pydantic", "pydantic_core", "re"),
    *("typing", "_operator"),
}
_STRING_CONSTRAINTS = {field.name for field in fields(StringConstraints)}
_CODE = ("arguments", "call", "refusals", "prepare", "choices")


@dataclass(frozen=True)
class PortableFields:
    annotations: dict[str, Any]
    """By argument. An `Enum` has become a `Literal` of its values."""
    defaults: dict[str, Any]
    descriptions: dict[str, str | None]

    def fields(self) -> dict[str, Any]:
        return {
            name: (_rebuilt(annotation), Field(self.defaults.get(name, ...), description=self.descriptions[name]))
            for name, annotation in self.annotations.items()
        }


@dataclass(frozen=True)
class PortableTool(PortableFields):
    options: dict[str, Any]
    """Those of `Tool` that are plain data."""
    has_own_validators: bool
    """They stay in the worker, which has to be asked."""
    hooks: dict[str | None, tuple[tuple[str, ...], tuple[str, ...]]]
    """What each needs and takes, keyed as in `hooks_of`."""


@dataclass(frozen=True, eq=False)
class _PortableObject:
    """Marks the place of one of the agent's own models."""

    name: str
    description: str | None
    parts: PortableFields


class _Object(BaseModel, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False):
    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to the worker as data, and becomes the agent's own type there."""
        return dict, (self.model_dump(exclude_unset=True),)


def portable(tool: Tool) -> PortableTool:
    left_behind: list[Any] = []
    return PortableTool(
        **vars(_fields(tool.arguments, left_behind)),
        options={name: value for name, value in vars(tool).items() if name not in _CODE},
        has_own_validators=bool(left_behind),
        hooks={key: (hook.needs, hook.takes) for key, hook in hooks_of(tool).items()},
    )


def hooks_of(tool: Tool) -> dict[str | None, Hook]:
    """By the argument whose choices it loads. `prepare` is under None."""
    return {key: hook for key, hook in [(None, tool.prepare), *tool.choices.items()] if hook}


def _fields(model: type[BaseModel], left_behind: list[Any]) -> PortableFields:
    given = {each.alias or name: each for name, each in model.model_fields.items()}
    return PortableFields(
        annotations={name: _annotated(each.annotation, each.metadata, left_behind) for name, each in given.items()},
        defaults={
            name: _plain(each.get_default(call_default_factory=True))
            for name, each in given.items()
            if not each.is_required()
        },
        descriptions={name: each.description for name, each in given.items()},
    )


def _rebuilt(annotation: Any) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated and isinstance(own := parts[1], _PortableObject):
        model = create_model(own.name, __base__=_Object, __doc__=own.description, **own.parts.fields())
        return Annotated[(model, *parts[2:])] if parts[2:] else model
    if origin is Annotated:
        return Annotated[(_rebuilt(parts[0]), *parts[1:])]
    if origin in (Union, UnionType):
        return Union[tuple(map(_rebuilt, parts))]  # noqa: UP007
    return list[_rebuilt(parts[0])] if origin is list else annotation  # type: ignore[misc]


def _annotation(annotation: Any, left_behind: list[Any]) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _annotated(parts[0], list(parts[1:]), left_behind)
    if origin in (Union, UnionType):
        return Union[tuple(_annotation(part, left_behind) for part in parts)]  # noqa: UP007
    if origin is list:
        return list[_annotation(parts[0], left_behind)]  # type: ignore[misc]
    if origin is Literal or (isinstance(annotation, type) and issubclass(annotation, Enum)):
        return Literal[tuple(map(_plain, parts or annotation))]
    if is_object(annotation):
        left_behind.append(annotation)
        described = _PortableObject(annotation.__name__, annotation.__doc__, _fields(annotation, left_behind))
        return Annotated[dict, described]
    return annotation


def _annotated(annotation: Any, markers: list[Any], left_behind: list[Any]) -> Any:
    kept: list[Any] = []
    for marker in (each for given in markers for each in (given.metadata if isinstance(given, FieldInfo) else [given])):
        if isinstance(marker, Choices):
            kept.append(Offered())
        elif _can_travel(marker):
            kept.append(marker)
        elif (options := getattr(marker, "__dict__", None)) and options.keys() <= _STRING_CONSTRAINTS:
            kept.append(StringConstraints(**options))  # `Field(pattern=...)` keeps it in a class that has no name.
        else:
            left_behind.append(marker)
    inner = _annotation(annotation, left_behind)
    return Annotated[(inner, *kept)] if kept else inner


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    value = value.value if isinstance(value, Enum) else value
    return value if _can_travel(value) else None


class _Probe(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__.partition(".")[0] not in _KNOWN_TO_BOTH:
            raise pickle.PicklingError
        return NotImplemented


def _can_travel(value: Any) -> bool:
    try:
        _Probe(io.BytesIO()).dump(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True
