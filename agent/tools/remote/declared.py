"""The `http_tools:` and `mcp_servers:` sections of agent.yaml."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

from agent.tools.decorator import NAME

ArgumentType = Literal[
    "text", "integer", "number", "boolean", "date", "time", "datetime",
    "name", "birth_date", "address", "when", "postcode", "phone", "email", "card_number", "security_code",
]  # fmt: skip
MAX_TIMEOUT_S = 120


def _tool_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError("use up to 64 letters, digits, _ and -")
    return name


def _short_for(key: str) -> Any:
    return lambda value: {key: value} if isinstance(value, str) else value


_Name = Annotated[str, AfterValidator(_tool_name)]
_Text = Annotated[str, Field(min_length=1)]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Upper = BeforeValidator(lambda value: str(value).upper())


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, use_attribute_docstrings=True)


class DeclaredChoices(_Section):
    items: _Text = "result"
    """The list in the result, such as result.visits."""
    value: _Text = "{item}"
    """What the argument is set to, such as {item.id}."""
    label: _Text | None = None
    """How it is said, such as {item.kind} on {item.day}."""


class DeclaredNext(_Section):
    tool: _Name
    values: dict[str, str] = {}
    """What is already known, by that tool's arguments, as in {quote: "{result.id}"}."""


_Choices = Annotated[
    DeclaredChoices, BeforeValidator(_short_for("items"), json_schema_input_type=DeclaredChoices | str)
]
_Next = Annotated[DeclaredNext, BeforeValidator(_short_for("tool"), json_schema_input_type=DeclaredNext | str)]


class DeclaredOutcome(_Section):
    condition: dict[str, Annotated[tuple[str, ...], _OneOrMany]] = Field(alias="if", min_length=1)
    """All must hold: `status` (HTTP), `error` (MCP), `has`, `lacks`, or a field such as result.state."""
    say: _Text
    retry: _Text | None = None
    """Nothing was done: ask for this argument again."""
    choices: _Choices | None = None
    """With `retry`: what to offer, from the result."""
    refuse: bool = False
    """Nothing was done, and the task ends."""
    next: _Next | None = None
    """The tool to go on to."""

    @classmethod
    def for_status(cls, status: int, say: str) -> Self:
        return cls.model_validate({"if": {"status": str(status)}, "say": say})


class DeclaredLookup(_Section):
    outcomes: tuple[DeclaredOutcome, ...] = ()
    """Answers that ask for a value again or end the task. The first that holds is taken."""


class DeclaredPrepare(DeclaredLookup):
    say: _Text | None = None
    """The read-back. Unset: the gateway's own."""


class DeclaredChoicesFrom(DeclaredLookup, DeclaredChoices):
    say_if_empty: _Text | None = None
    """The task ends with this when the list is empty."""


class DeclaredRequest(_Section):
    url: _Text
    """May hold ${VARIABLES}, and after the host {arguments} and {customer_id}."""
    method: Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], _Upper] = "GET"
    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    body: dict[str, Any] | None = None
    """Sent as JSON."""
    form: dict[str, str] | None = None
    """Sent as a form, in place of `body`."""


class HttpLookup(DeclaredRequest):
    method: Annotated[Literal["GET", "POST"], _Upper] = "GET"


class HttpPrepare(DeclaredPrepare, HttpLookup):
    """A request that changes nothing, made before the read-back."""


class HttpChoicesFrom(DeclaredChoicesFrom, HttpLookup):
    """A request that changes nothing, and lists what the argument may be."""


class McpLookup(_Section):
    tool: _Text
    """A tool of the same server that changes nothing. It need not be listed."""
    fill: dict[str, Any] = {}
    """Its arguments. One that it requires is otherwise taken from this tool's of the same name."""


class McpPrepare(DeclaredPrepare, McpLookup):
    """A call made before the read-back."""


class McpChoicesFrom(DeclaredChoicesFrom, McpLookup):
    """A call that lists what the argument may be."""


class DeclaredArgument(_Section):
    type: ArgumentType = "text"
    choices: tuple[Any, ...] = ()
    """The only values that it may have."""
    digits: int | None = Field(None, ge=1, le=30)
    """It is a text of exactly this many digits."""
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    many: bool = False
    """It is a list of such values."""
    required: bool = True
    ask: str | None = None
    """The local brain's question for it."""
    description: str | None = None
    """What the LLM is told about it."""


class HttpArgument(DeclaredArgument):
    choices_from: HttpChoicesFrom | None = None


class McpArgument(DeclaredArgument):
    choices_from: McpChoicesFrom | None = None


_HttpArgument = Annotated[
    HttpArgument, BeforeValidator(_short_for("type"), json_schema_input_type=HttpArgument | ArgumentType)
]
_McpArgument = Annotated[
    McpArgument, BeforeValidator(_short_for("type"), json_schema_input_type=McpArgument | ArgumentType)
]


class DeclaredTool(_Section):
    examples: Annotated[tuple[_Text, ...], _OneOrMany] = ()
    """Things that a customer might say to ask for it."""
    say: _Text | None = None
    """The answer, with placeholders such as {result.status}. Unset: the result as it comes."""
    say_if_empty: _Text | None = None
    """The answer when the result lacks something that `say` names."""
    outcomes: tuple[DeclaredOutcome, ...] = ()
    """Answers that ask for a value again, end the task, or are worded apart. The first that holds is taken."""
    next: _Next | None = None
    """The tool to go on to after `say`."""
    writes: bool = True
    """It has a side effect, so it waits until the caller's turn is over, and never runs twice."""
    verified: bool = True
    """It needs the recall threshold."""
    confidence: float | None = Field(None, gt=0, le=1)
    """What it needs in place of the threshold."""
    confirm: bool = False
    """The arguments are read back first."""
    needs_name: bool = False
    """The gateway first asks who is speaking."""
    timeout_s: float = Field(10.0, gt=0, le=MAX_TIMEOUT_S)


class HttpTool(DeclaredRequest, DeclaredTool):
    name: _Name
    description: _Text
    """What it does. Its first sentence is read back by `confirm`."""
    arguments: dict[str, _HttpArgument] = {}
    """What to get from the customer, by name."""
    prepare: HttpPrepare | None = None
    say_if_status: dict[Annotated[int, Field(ge=200, le=599)], _Text] = {}
    """The answer for an HTTP status, such as 404."""


class McpTool(DeclaredTool):
    name: _Text
    """As the server calls it."""
    rename: _Name | None = None
    """As the agent calls it."""
    description: _Text | None = None
    """In place of the server's."""
    arguments: dict[str, _McpArgument] = {}
    """Changes to the server's arguments, and any of your own that `fill` uses."""
    prepare: McpPrepare | None = None
    fill: dict[str, Any] = {}
    """Arguments that the gateway fills and no brain sees, as in {user: "{customer_id}"}."""

    @property
    def own_name(self) -> str:
        return self.rename or re.sub(r"[^A-Za-z0-9_-]", "_", self.name)[:64]


class McpServer(_Section):
    name: _Name
    command: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)
    ] = ()
    """A program and its arguments, run in the agent's folder and spoken to over stdio."""
    env: dict[str, str] = {}
    """The program's environment."""
    url: _Text | None = None
    """A streamable HTTP endpoint, in place of `command`."""
    headers: dict[str, str] = {}
    fill: dict[str, Any] = {}
    """As a tool's `fill`, for every tool that has such an argument."""
    tools: tuple[Annotated[McpTool, BeforeValidator(_short_for("name"), json_schema_input_type=McpTool | str)], ...] = (
        Field(min_length=1)
    )
    """The tools that customers may use. The server's others are not offered."""
