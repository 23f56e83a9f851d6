"""The types that a tool's arguments may have, and the markers that say how to ask for them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, StrEnum, auto
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, GetCoreSchemaHandler, ValidationInfo, WithJsonSchema
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from agent.language.en.digits import digits_in
from agent.language.en.emails import email_in
from agent.language.en.phones import phone_in
from agent.language.en.postcodes import postcode_in
from agent.language.en.when import When
from memory.text.redaction import CARD, SECURITY_CODE


class ArgumentKind(StrEnum):
    CHOICE = auto()
    BOOLEAN = auto()
    INTEGER = auto()
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    DATETIME = auto()
    DIGITS = auto()
    POSTCODE = auto()
    EMAIL = auto()
    PHONE = auto()
    CARD_NUMBER = auto()
    SECURITY_CODE = auto()
    NAME = auto()
    BIRTH_DATE = auto()
    ADDRESS = auto()
    WHEN = auto()
    TEXT = auto()
    OBJECT = auto()
    """A pydantic model. Only an LLM can fill one in."""


CANNOT_BE_OFFERED = (
    *(ArgumentKind.BOOLEAN, ArgumentKind.WHEN, ArgumentKind.OBJECT),
    *(ArgumentKind.CARD_NUMBER, ArgumentKind.SECURITY_CODE),
)
MAX_AGE_YEARS = 120
MAX_OBJECT_DEPTH = 4


@dataclass(frozen=True)
class Ask:
    """The question that gets this argument from the customer: `Annotated[int, Ask("How many bedrooms?")]`."""

    question: str


@dataclass(frozen=True)
class OneOff:
    """Marks an argument whose earlier values are never offered: `Annotated[Address, OneOff()]`."""


@dataclass(frozen=True)
class Offered:
    """Marks an argument whose values are loaded during the conversation, by a hook in `Tool.choices`."""


@dataclass(frozen=True)
class Choices(Offered):
    """The function that lists what this argument may be: `Annotated[str, Choices(my_visits)]`.

    It may take `ctx` and the tool's other arguments. It returns values, or a dict from each to how it is said.
    """

    function: Callable[..., Any]


@dataclass(frozen=True)
class Digits:
    """A string of exactly this many digits: `Annotated[str, Digits(6)]`."""

    count: int

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        digits = core_schema.str_schema(pattern=f"^[0-9]{{{self.count}}}$")
        return core_schema.no_info_before_validator_function(lambda said: digits_in(str(said)), digits)


def _postcode(text: str, info: ValidationInfo) -> str:
    return _required(postcode_in(text, _country(info)), "a full postcode")


def _phone(text: str, info: ValidationInfo) -> str:
    return _required(phone_in(text, _country(info)), "a full phone number")


def _email(text: str) -> str:
    return _required(email_in(text), "an e-mail address")


def _name(text: str) -> str:
    name = " ".join(text.split()).strip(",;: ")
    return _required(name if len(name) <= 100 and any(map(str.isalpha, name)) else None, "a name")


def _address(text: str) -> str:
    lines = (" ".join(line.split()).strip(",; ") for line in text.splitlines())
    address = ", ".join(filter(None, lines))
    return _required(address if len(address) <= 300 and any(map(str.isalpha, address)) else None, "an address")


def _birth_date(day: date) -> date:
    today = (datetime.now(UTC) + timedelta(hours=14)).date()  # Wherever it is latest, since a baby may be born there.
    if day > today:
        raise ValueError("a date of birth is in the past")
    if (day.year + MAX_AGE_YEARS, day.month, day.day) < (today.year, today.month, today.day):
        raise ValueError(f"that is over {MAX_AGE_YEARS} years ago")
    return day


def _country(info: ValidationInfo) -> str:
    """Validate with `context={"country": ...}`, so that local forms are read as the agent's country writes them."""
    return str((info.context or {}).get("country", "GB"))


def _required(value: str | None, what: str) -> str:
    if value is None:
        raise ValueError(f"that is not {what}")
    return value


Postcode = Annotated[str, ArgumentKind.POSTCODE, AfterValidator(_postcode)]
Phone = Annotated[str, ArgumentKind.PHONE, AfterValidator(_phone)]
Email = Annotated[str, ArgumentKind.EMAIL, AfterValidator(_email)]
Name = Annotated[str, ArgumentKind.NAME, AfterValidator(_name)]
Address = Annotated[str, ArgumentKind.ADDRESS, AfterValidator(_address)]
BirthDate = Annotated[date, ArgumentKind.BIRTH_DATE, AfterValidator(_birth_date)]
CardNumber = Annotated[
    str,
    ArgumentKind.CARD_NUMBER,
    WithJsonSchema({"type": "string", "description": f"The placeholder in the customer's message, such as {CARD}."}),
]
"""A brain holds only a placeholder. The runner gives the tool the digits."""
SecurityCode = Annotated[
    str,
    ArgumentKind.SECURITY_CODE,
    WithJsonSchema(
        {"type": "string", "description": f"The placeholder in the customer's message, such as {SECURITY_CODE}."}
    ),
]

_SECRETS = {
    CARD: (ArgumentKind.CARD_NUMBER, re.compile(r"(?:(?:credit|debit|payment) )?card(?: number| no)?|pan")),
    SECURITY_CODE: (ArgumentKind.SECURITY_CODE, re.compile(r"(?:card )?(?:cv[vc]2?|csc|security code)")),
}
"""By placeholder: the type, and the names, that declare an argument for it."""

_PLAIN_KINDS = {
    bool: ArgumentKind.BOOLEAN,
    int: ArgumentKind.INTEGER,
    float: ArgumentKind.NUMBER,
    Decimal: ArgumentKind.NUMBER,
    date: ArgumentKind.DATE,
    time: ArgumentKind.TIME,
    datetime: ArgumentKind.DATETIME,
    When: ArgumentKind.WHEN,
    str: ArgumentKind.TEXT,
}
SUPPORTED = (
    "str, int, float, Decimal, bool, date, time, datetime, a Literal, an Enum, "
    "Name, BirthDate, Address, When, Postcode, Email, Phone, CardNumber, SecurityCode, a pydantic model of these"
)


@dataclass(frozen=True)
class Argument:
    """What a brain must know to get one argument from a customer."""

    name: str
    kind: ArgumentKind
    required: bool
    choices: tuple[Any, ...] = ()
    many: bool = False
    """A list of its kind."""
    ask: str | None = None
    digits: int | None = None
    offered: bool = False
    """Its choices are loaded during the conversation."""
    remembered: bool = True
    """A value that the customer gave before may be offered."""
    parts: tuple["Argument", ...] = ()
    """An object's fields."""

    @property
    def label(self) -> str:
        return in_words(self.name)

    @property
    def secret(self) -> str | None:
        """The placeholder whose digits it is declared to take."""
        may_be_named = self.kind in (ArgumentKind.TEXT, ArgumentKind.DIGITS, ArgumentKind.INTEGER)
        for placeholder, (kind, names) in _SECRETS.items():
            if not self.many and (self.kind is kind or (may_be_named and names.fullmatch(self.label.lower()))):
                return placeholder
        return None


def in_words(name: object) -> str:
    """A name from code, as it is said: `milkAmount` and `milk_amount` are "milk amount"."""
    text = str(name)
    if re.fullmatch(r"[a-z]{2,}(?:[A-Z][a-z]+)+", text):
        text = re.sub(r"[A-Z]", lambda capital: f" {capital.group().lower()}", text)
    return text.replace("_", " ").strip()


def arguments_of(model: type[BaseModel]) -> tuple[Argument, ...]:
    """Raises `TypeError`, with the argument's name as its message, if a type is not one that a customer can say."""
    return tuple(_argument(name, field) for name, field in model.model_fields.items())


def choice_functions(model: type[BaseModel]) -> dict[str, Callable[..., Any]]:
    return {
        name: marker.function
        for name, field in model.model_fields.items()
        for marker in _one_value(field)[1]
        if isinstance(marker, Choices)
    }


def value_type(field: FieldInfo) -> Any:
    """The type of one of its values, with no validator or bound."""
    return _one_value(field)[0]


def _one_value(field: FieldInfo) -> tuple[Any, list[Any], bool]:
    """Its type and markers, and whether the argument is a list of them."""
    annotation, markers = _unwrap(field.annotation, list(field.metadata))
    if get_origin(annotation) is list:
        return *_unwrap(get_args(annotation)[0], markers), True
    return annotation, markers, False


def _argument(name: str, field: FieldInfo) -> Argument:
    annotation, markers, many = _one_value(field)
    choices: tuple[Any, ...] = ()
    if get_origin(annotation) is Literal:
        choices = tuple(choice for choice in get_args(annotation) if choice is not None)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        choices = tuple(member.value for member in annotation)
    kind = ArgumentKind.CHOICE if choices else _PLAIN_KINDS.get(annotation)
    if kind is None and is_object(annotation):
        kind = ArgumentKind.OBJECT
        _check_object(annotation, name)
    digits = next((marker.count for marker in markers if isinstance(marker, Digits)), None)
    if kind is None or (digits and kind is not ArgumentKind.TEXT):
        raise TypeError(name)
    kind = (
        ArgumentKind.DIGITS
        if digits
        else next((marker for marker in markers if isinstance(marker, ArgumentKind)), kind)
    )
    ask = next((marker.question for marker in markers if isinstance(marker, Ask)), None)
    offered = any(isinstance(marker, Offered) for marker in markers)
    remembered = not any(isinstance(marker, OneOff) for marker in markers)
    parts = arguments_of(annotation) if kind is ArgumentKind.OBJECT else ()
    return Argument(name, kind, field.is_required(), choices, many, ask, digits, offered, remembered, parts)


def is_object(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation is not When


def _check_object(model: type[BaseModel], name: str, depth: int = 1) -> None:
    """Its fields are of the types that an argument may have, but for those that the gateway has to fill in."""
    for inner, field in model.model_fields.items():
        if is_object(annotation := value_type(field)) and depth < MAX_OBJECT_DEPTH:
            _check_object(annotation, name, depth + 1)
        elif is_object(annotation) or (part := _argument(inner, field)).offered or part.secret:
            raise TypeError(name)


def _unwrap(annotation: Any, markers: list[Any]) -> tuple[Any, list[Any]]:
    """Take off `Annotated` and `| None`, in whichever order they were written."""
    parts = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return _unwrap(parts[0], [*markers, *parts[1:]])
    if get_origin(annotation) in (Union, UnionType):
        kinds = [part for part in parts if part is not NoneType]
        if len(kinds) == 1:
            return _unwrap(kinds[0], markers)
    return annotation, markers
