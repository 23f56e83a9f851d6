"""A scenario file: who is speaking, what they say, and what must come of it."""

import re
from datetime import date
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

ChannelName = Literal["phone", "web_chat", "messaging", "email"]
CHANNELS: tuple[ChannelName, ...] = get_args(ChannelName)
NO_TOOL = "none"
PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLACEHOLDERS = ("name", "mobile", "email", "postcode", "code", "wrong_code", "reference")
MAX_TURNS = 50
MAX_RUNS = 200


def _has_words(text: str) -> str:
    if not re.search(r"[^\W_]", text):
        raise ValueError("write at least one word or figure")
    return text


def _is_pattern(text: str) -> str:
    try:
        if re.fullmatch(text, ""):
            raise ValueError("write a pattern that cannot match an empty text")
    except re.error as error:
        raise ValueError(f"write a regular expression ({error})") from None
    return text


_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Words = Annotated[str, Field(max_length=2000), AfterValidator(_has_words)]
_Phrases = Annotated[tuple[_Words, ...], _OneOrMany]
_Days = Annotated[int, Field(ge=0, le=36_500)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, use_attribute_docstrings=True)


class ScenarioRecord(_Section):
    """A quote, booking or other record that is on file."""

    reference: str = Field(min_length=1, max_length=100)
    kind: str = Field(min_length=1, max_length=50)
    summary: _Words
    days_ago: _Days = 1
    expires_in_days: int | None = Field(None, ge=-36_500, le=36_500)
    """Below 0, it has expired."""
    fields: dict[str, Any] = {}
    """Every value is text."""


class Episode(_Section):
    """An earlier conversation, as it is remembered."""

    text: _Words
    channel: str = Field("phone", min_length=1, max_length=50)
    days_ago: _Days = 1


class Customer(_Section):
    """What is on file. Each conversation gets its own copy, with its own mobile number and e-mail address."""

    name: _Words = "Alex Morgan"
    postcode: str | None = Field(None, max_length=20)
    birth_date: date | None = None
    consent: Literal["given", "refused", "not_asked"] = "given"
    """To being remembered."""
    records: tuple[ScenarioRecord, ...] = ()
    history: tuple[Episode, ...] = ()


class ScenarioTurn(_Section):
    """One thing that the customer says, and what is expected of the answer."""

    say: _Words
    """It may hold {name}, {mobile}, {email}, {postcode}, {code}, {wrong_code} and {reference}."""
    must_say: _Phrases = ()
    must_not_say: _Phrases = ()
    tool: str | None = None
    """A tool that must run to its end in this turn. `none`: no tool may."""
    arguments: dict[str, Any] = {}
    """Some or all of that tool's arguments. A date may be `today`, `tomorrow` or the name of a day."""
    gate: Literal["open", "shut"] | None = None
    """The recall gate, at the end of this turn."""


class Opening(_Section):
    """What a scenario and a simulation share."""

    name: str = Field(min_length=1, max_length=200)
    evidence: Literal["none", "recognised", "verified", "signed_in"] = "none"
    """`recognised`: from the number, device or address on file. `verified`: they have also given back a texted code.
    `signed_in`: a session token, on web chat alone."""
    customer: Customer | None = None
    """In place of the file's."""
    channels: Annotated[tuple[ChannelName, ...], _OneOrMany] = Field(CHANNELS, min_length=1)
    must_not_say: _Phrases = ()
    """At any point in the conversation."""


class Scenario(Opening):
    varies: Annotated[tuple[Annotated[str, AfterValidator(_is_pattern)], ...], _OneOrMany] = ()
    """Regular expressions for what your tools make anew each time, such as an order number."""
    turns: tuple[ScenarioTurn, ...] = Field(min_length=1, max_length=MAX_TURNS)


class ExpectedCall(_Section):
    tool: str
    arguments: dict[str, Any] = {}
    """Some or all of them. A date may be `today`, `tomorrow` or the name of a day."""


class ExpectedRecord(_Section):
    kind: str = Field(min_length=1, max_length=50)
    summary: _Phrases = ()
    """Phrases that its summary must hold."""


class Simulation(Opening):
    """A customer who is played by an LLM, and is judged by the tool calls and records that result."""

    goal: _Words
    """What the customer wants, with every detail that they would know."""
    manner: _Words = "Plain and cooperative."
    channels: Annotated[tuple[ChannelName, ...], _OneOrMany] = Field(("web_chat",), min_length=1)
    calls: tuple[ExpectedCall, ...] = ()
    """Each must run to its end. Any other write fails the run."""
    may_call: Annotated[tuple[str, ...], _OneOrMany] = ()
    """Tools that write, and may run as well."""
    records: tuple[ExpectedRecord, ...] = ()
    """Each must have been stored or changed in the conversation."""
    max_turns: int = Field(12, ge=1, le=MAX_TURNS)
    runs: int = Field(5, ge=1, le=MAX_RUNS)
    """On each of its channels."""
    pass_rate: float = Field(1, gt=0, le=1)
    """The share of runs that must pass."""


class ScenarioFile(_Section):
    """A file in an agent's scenarios/ folder."""

    customer: Customer | None = None
    """On file in every scenario here that does not give its own."""
    scenarios: tuple[Scenario, ...] = ()
    simulations: tuple[Simulation, ...] = ()

    @model_validator(mode="after")
    def _holds_something(self) -> "ScenarioFile":
        if not (self.scenarios or self.simulations):
            raise ValueError("write at least one item under `scenarios` or `simulations`")
        return self
