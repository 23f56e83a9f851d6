"""The types that a tool's arguments may have, and the markers that say how to ask for them."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time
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
    TEXT = auto()


@dataclass(frozen=True)
class Ask:
    """The question that gets this argument from the customer: `Annotated[int, Ask("How many bedrooms?")]`."""

    question: str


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
    str: ArgumentKind.TEXT,
}
SUPPORTED = (
    "str, int, float, Decimal, bool, date, time, datetime, a Literal, an Enum, "
    "Postcode, Email, Phone, CardNumber, SecurityCode"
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


def _argument(name: str, field: FieldInfo) -> Argument:
    annotation, markers = _unwrap(field.annotation, list(field.metadata))
    many = get_origin(annotation) is list
    if many:
        annotation, markers = _unwrap(get_args(annotation)[0], markers)
    choices: tuple[Any, ...] = ()
    if get_origin(annotation) is Literal:
        choices = tuple(choice for choice in get_args(annotation) if choice is not None)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        choices = tuple(member.value for member in annotation)
    kind = ArgumentKind.CHOICE if choices else _PLAIN_KINDS.get(annotation)
    digits = next((marker.count for marker in markers if isinstance(marker, Digits)), None)
    if kind is None or (digits and kind is not ArgumentKind.TEXT):
        raise TypeError(name)
    kind = (
        ArgumentKind.DIGITS
        if digits
        else next((marker for marker in markers if isinstance(marker, ArgumentKind)), kind)
    )
    ask = next((marker.question for marker in markers if isinstance(marker, Ask)), None)
    return Argument(name, kind, field.is_required(), choices, many, ask, digits)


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
