"""The `http_tools:` and `mcp_servers:` sections of agent.yaml."""

import shlex
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

from agent.tools.decorator import NAME

ArgumentType = Literal[
    "text", "integer", "number", "boolean", "date", "time", "datetime",
    "postcode", "phone", "email", "card_number", "security_code",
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


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, use_attribute_docstrings=True)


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


_Argument = Annotated[
    DeclaredArgument, BeforeValidator(_short_for("type"), json_schema_input_type=DeclaredArgument | ArgumentType)
]


class DeclaredTool(_Section):
    examples: Annotated[tuple[_Text, ...], _OneOrMany] = ()
    """Things that a customer might say to ask for it."""
    arguments: dict[str, _Argument] = {}
    """What to get from the customer, by name."""
    say: _Text | None = None
    """The answer, with placeholders such as {result.status}. Unset: the result as it comes."""
    say_if_empty: _Text | None = None
    """The answer when the result lacks something that `say` names."""
    writes: bool = True
    """It has a side effect, so it waits until the caller's turn is over, and never runs twice."""
    verified: bool = True
    """It needs the recall threshold."""
    confirm: bool = False
    """The arguments are read back first."""
    needs_name: bool = False
    """The gateway first asks who is speaking."""
    timeout_s: float = Field(10.0, gt=0, le=MAX_TIMEOUT_S)


class HttpTool(DeclaredTool):
    name: _Name
    description: _Text
    """What it does. Its first sentence is read back by `confirm`."""
    url: _Text
    """May hold ${VARIABLES}, and after the host {arguments} and {customer_id}."""
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(lambda value: str(value).upper())
    ] = "GET"
    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    body: dict[str, Any] | None = None
    """Sent as JSON."""
    form: dict[str, str] | None = None
    """Sent as a form, in place of `body`."""
    say_if_status: dict[Annotated[int, Field(ge=200, le=599)], _Text] = {}
    """The answer for an HTTP status, such as 404."""


class McpTool(DeclaredTool):
    name: _Text
    """As the server calls it."""
    rename: _Name | None = None
    """As the agent calls it."""
    description: _Text | None = None
    """In place of the server's."""
    fill: dict[str, Any] = {}
    """Arguments that the gateway fills and no brain sees, as in {user: "{customer_id}"}."""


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
