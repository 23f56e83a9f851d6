"""The `@tool` decorator."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, PydanticUserError, create_model
from pydantic_core import to_json

from agent.reply import Reply
from agent.safe_errors import where
from agent.tools.arguments import SUPPORTED, arguments_of, in_words
from agent.tools.context import Context
from memory.errors import SetupError

Function = Callable[..., Any]

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""What LLM providers accept."""

outlasting_threads = ContextVar("outlasting_threads", default=False)
"""A worker sets this, so that it reports a call as over only when it really is."""
Call = Callable[[Context, Mapping[str, Any]], Awaitable[str | Reply]]


class ToolFailed(Exception):
    """`reason` is for the log, so it holds nothing personal or secret. `result` is what the brain is told."""

    def __init__(self, reason: str, result: str = "It failed.") -> None:
        super().__init__(reason)
        self.result = result


class OutcomeUnknown(ToolFailed):
    """The call began, and nobody knows how it ended."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, "It gave no answer.")


def failure_of(error: BaseException) -> ToolFailed:
    """What an exception from a tool's own code means. Each HTTP library has its own class for a lost answer."""
    if isinstance(error, ToolFailed):
        return error
    names = " ".join(each.__name__ for each in type(error).__mro__)
    lost = re.search(r"Timeout|Disconnected|ConnectionReset|RemoteProtocol|ReadError|IncompleteRead", names)
    return OutcomeUnknown(where(error)) if lost and "ConnectTimeout" not in names else ToolFailed(where(error))


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    """Validates the arguments, and gives their JSON Schema."""
    call: Call
    """Runs the function with validated arguments. Only the runner calls it."""
    examples: Sequence[str] = ()
    writes: bool = False
    confirm: bool = False
    verified: bool = False
    needs_name: bool = False
    """The gateway first asks who is speaking, so that what the tool stores is filed under the right customer."""
    timeout_s: float = 10.0
    built_in: bool = False
    origin: str = ""
    """The file and line of one that is declared in agent.yaml."""
    refusals: Callable[[Mapping[str, Any]], Awaitable[Mapping[str, str]]] | None = None
    """For validators that `arguments` lacks, since they are the agent's own code: why each argument is refused."""


@overload
def tool(function: Function, /) -> Tool: ...


@overload
def tool(
    *,
    examples: Sequence[str] = (),
    writes: bool = True,
    confirm: bool = False,
    verified: bool = False,
    needs_name: bool = False,
    timeout_s: float = 10.0,
    name: str | None = None,
) -> Callable[[Function], Tool]: ...


def tool(
    function: Function | None = None,
    /,
    *,
    examples: Sequence[str] = (),
    writes: bool = True,
    confirm: bool = False,
    verified: bool = False,
    needs_name: bool = False,
    timeout_s: float = 10.0,
    name: str | None = None,
) -> Tool | Callable[[Function], Tool]:
    """Make a function something that the agent can do. Its docstring says what, and its annotations what to ask for.

    `examples` are things that a customer might say to ask for it. A tool is taken to have a side effect, unless
    `writes=False` says that it only reads. `confirm` reads the arguments back first. `verified` needs the recall
    threshold. `needs_name` first asks who is speaking.
    """

    def decorate(function: Function) -> Tool:
        tool_name = name or function.__name__
        if not NAME.fullmatch(tool_name):
            raise _mistake(function, f"is named {tool_name!r}. Use up to 64 letters, digits, _ and -.")
        if isinstance(examples, str) or not all(isinstance(example, str) and example.strip() for example in examples):
            raise _mistake(function, 'has examples that are not a list of sentences. Write examples=["...", "..."].')
        if not isinstance(timeout_s, int | float) or timeout_s <= 0:
            raise _mistake(function, "has a timeout_s that is not a number of seconds above 0.")
        context_name, arguments = _read_signature(function, tool_name)
        return Tool(
            name=tool_name,
            description=inspect.getdoc(function) or in_words(tool_name).capitalize(),
            arguments=arguments,
            call=_caller(function, context_name),
            examples=tuple(examples),
            writes=writes,
            confirm=confirm,
            verified=verified,
            needs_name=needs_name,
            timeout_s=timeout_s,
        )

    if function is not None and not callable(function):
        raise TypeError("@tool takes its options by name, as in @tool(examples=[...])")
    return decorate(function) if function else decorate


def _read_signature(function: Function, tool_name: str) -> tuple[str | None, type[BaseModel]]:
    """The name of the parameter that takes the `Context`, and a model of the others."""
    try:
        hints = get_type_hints(function, include_extras=True)
    except NameError as error:
        raise _mistake(function, f"has an annotation that cannot be read: {error}. Import it.") from error
    context_name = None
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise _mistake(function, f"takes {name} by position or with a star. Give each argument a plain name.")
        if hints.get(name) is Context or (name == "ctx" and name not in hints):
            context_name = name
        elif name not in hints:
            raise _mistake(function, f"does not say what {name} is. Annotate it, as in `{name}: str`.")
        elif name.startswith("_") or hasattr(BaseModel, name):
            raise _mistake(function, f"has an argument called {name}, which is a reserved name. Rename it.")
        else:
            fields[name] = (hints[name], ... if parameter.default is parameter.empty else parameter.default)
    for name, field in fields.items():
        try:
            arguments_of(create_model(tool_name, **{name: field}))
        except (TypeError, PydanticUserError) as error:
            fix = f"Use one of {SUPPORTED}, or a list of one. Digits goes on a str."
            raise _mistake(function, f"gives {name} a type that a customer cannot say. {fix}") from error
    return context_name, arguments_model(tool_name, fields)


def arguments_model(tool_name: str, fields: Mapping[str, Any]) -> type[BaseModel]:
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=())
    return create_model(tool_name, __config__=config, **fields)


def _caller(function: Function, context_name: str | None) -> Call:
    async def call(context: Context, arguments: Mapping[str, Any]) -> str | Reply:
        keywords = {**arguments, context_name: context} if context_name else arguments
        return _as_reply(await run_function(function, **keywords))

    return call


async def run_function(function: Function, /, *arguments: Any, **keywords: Any) -> Any:
    """An agent's own function, plain or async. If it calls `sys.exit()`, that is a fault like any other."""

    def call() -> Any:
        try:
            return function(*arguments, **keywords)
        except SystemExit as error:
            raise ToolFailed(where(error)) from None

    result = call() if inspect.iscoroutinefunction(function) else await _on_a_thread(call)
    try:
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise ToolFailed(where(error)) from None


async def _on_a_thread(call: Callable[[], Any]) -> Any:
    """A thread cannot be stopped. With `outlasting_threads`, a cancelled call therefore lasts as long as it does."""
    running = asyncio.ensure_future(asyncio.to_thread(call))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        running.add_done_callback(lambda done: done.cancelled() or done.exception())
        if outlasting_threads.get():
            await asyncio.wait([running])
        raise


def _as_reply(result: object) -> str | Reply:
    if isinstance(result, str | Reply):
        return result
    if result is None:
        return "Done."
    return to_json(result, fallback=str).decode().strip('"')


def _mistake(function: Function, problem: str) -> SetupError:
    code = inspect.unwrap(function).__code__
    return SetupError(f"{code.co_filename}, line {code.co_firstlineno}: the tool {function.__name__} {problem}")
