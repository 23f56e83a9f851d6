"""The `@tool` decorator."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, overload

from pydantic import BaseModel
from pydantic_core import to_json

from agent.reply import Reply
from agent.safe_errors import own_reason, where
from agent.tools.arguments import choice_functions, in_words
from agent.tools.context import Context
from agent.tools.known_values import known_values, taken_model
from agent.tools.offers import fitted
from agent.tools.signatures import Function, mistake, read_hook, read_signature
from agent.tools.steering import Hook, Offers, Refuse, Retry, offers_of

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


def failure_of(error: BaseException) -> ToolFailed | Retry | Refuse:
    """What an exception from a tool's own code means. Each HTTP library has its own class for a lost answer."""
    if isinstance(error, ToolFailed | Retry | Refuse):
        return error
    if reason := own_reason(error):
        return ToolFailed(where(error), reason)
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
    confidence: float | None = None
    """What it needs in place of the threshold."""
    records: Sequence[str] = ()
    """The kinds of record that its own confidence opens."""
    needs_name: bool = False
    """The gateway first asks who is speaking, so that what the tool stores is filed under the right customer."""
    timeout_s: float = 10.0
    built_in: bool = False
    origin: str = ""
    """The file and line of one that is declared in agent.yaml."""
    refusals: Callable[[Mapping[str, Any]], Awaitable[Mapping[str, str]]] | None = None
    """For validators that `arguments` lacks, since they are the agent's own code: why each argument is refused."""
    prepare: Hook | None = None
    """Checks the values before the read-back, and may word it."""
    choices: Mapping[str, Hook] = field(default_factory=dict, hash=False)
    """By argument: what loads the values that it may take."""


@overload
def tool(function: Function, /) -> Tool: ...


@overload
def tool(
    *,
    examples: Sequence[str] = (),
    writes: bool = True,
    confirm: bool = False,
    verified: bool = False,
    confidence: float | None = None,
    records: Sequence[str] = (),
    needs_name: bool = False,
    timeout_s: float = 10.0,
    name: str | None = None,
    prepare: Function | None = None,
) -> Callable[[Function], Tool]: ...


def tool(
    function: Function | None = None,
    /,
    *,
    examples: Sequence[str] = (),
    writes: bool = True,
    confirm: bool = False,
    verified: bool = False,
    confidence: float | None = None,
    records: Sequence[str] = (),
    needs_name: bool = False,
    timeout_s: float = 10.0,
    name: str | None = None,
    prepare: Function | None = None,
) -> Tool | Callable[[Function], Tool]:
    """Make a function something that the agent can do. Its docstring says what, and its annotations what to ask for.

    `examples` are things that a customer might say to ask for it. A tool is taken to have a side effect, unless
    `writes=False` says that it only reads. `confirm` reads the arguments back first. `verified` needs the recall
    threshold. `confidence` is needed in its place, and opens the kinds of record named in `records`. `needs_name` first
    asks who is speaking. `prepare` takes any of the arguments and runs before the read-back: it may raise `Retry` or
    `Refuse`, and returns the read-back or None.
    """

    def decorate(function: Function) -> Tool:
        tool_name = name or function.__name__
        if not NAME.fullmatch(tool_name):
            raise mistake(function, f"is named {tool_name!r}. Use up to 64 letters, digits, _ and -.")
        if isinstance(examples, str) or not all(isinstance(example, str) and example.strip() for example in examples):
            raise mistake(function, 'has examples that are not a list of sentences. Write examples=["...", "..."].')
        if not isinstance(timeout_s, int | float) or timeout_s <= 0:
            raise mistake(function, "has a timeout_s that is not a number of seconds above 0.")
        if confidence is not None and not (type(confidence) in (int, float) and 0 < confidence <= 1):
            raise mistake(function, "has a confidence that is not a number above 0 and up to 1, such as 0.7.")
        if isinstance(records, str) or not all(isinstance(kind, str) and kind for kind in records):
            raise mistake(function, 'has records that are not a list of kinds. Write records=["visit"].')
        if records and confidence is None:
            raise mistake(function, "has records, which only its own confidence opens. Add confidence=0.7, say.")
        context_name, arguments = read_signature(function, tool_name)
        return Tool(
            name=tool_name,
            description=inspect.getdoc(function) or in_words(tool_name).capitalize(),
            arguments=arguments,
            call=_caller(function, context_name, arguments),
            examples=tuple(examples),
            writes=writes,
            confirm=confirm,
            verified=verified,
            confidence=confidence,
            records=tuple(records),
            needs_name=needs_name,
            timeout_s=timeout_s,
            prepare=None if prepare is None else _hook(function, arguments, prepare),
            choices={key: _hook(function, arguments, load, key) for key, load in choice_functions(arguments).items()},
        )

    if function is not None and not callable(function):
        raise TypeError("@tool takes its options by name, as in @tool(examples=[...])")
    return decorate(function) if function else decorate


def for_country(tool: Tool, country: str) -> Tool:
    """With hooks that read local numbers and postcodes as that country writes them."""

    def local(hook: Hook) -> Hook:
        return replace(hook, call=replace(hook.call, country=country)) if isinstance(hook.call, _HookCall) else hook

    choices = {name: local(hook) for name, hook in tool.choices.items()}
    return replace(tool, prepare=tool.prepare and local(tool.prepare), choices=choices)


def checked_retry(retry: Retry, arguments: type[BaseModel]) -> Retry | ToolFailed:
    if retry.argument not in arguments.model_fields:
        has = ", ".join(arguments.model_fields) or "none"
        return ToolFailed(f"it raised a Retry whose first value is not one of its arguments ({has}): {where(retry)}")
    retry.offers = fitted(retry.offers, arguments, retry.argument)
    return retry


def checked_offers(choices: object, arguments: type[BaseModel], name: str) -> Offers:
    try:
        given = offers_of(choices)
    except TypeError:
        raise ToolFailed(f"the Choices of {name} are a {type(choices).__name__}, and not a list or a dict") from None
    offers = fitted(given, arguments, name)
    if given and not offers:
        raise ToolFailed(f"none of the choices for {name} is of that argument's type")
    return offers


def _caller(function: Function, context_name: str | None, model: type[BaseModel]) -> Call:
    async def call(context: Context, arguments: Mapping[str, Any]) -> str | Reply:
        keywords = {**arguments, context_name: context} if context_name else arguments
        try:
            return _as_reply(await run_function(function, **keywords))
        except Retry as retry:
            raise checked_retry(retry, model) from None

    return call


def _hook(function: Function, arguments: type[BaseModel], hook: Function, choosing: str | None = None) -> Hook:
    signature = read_hook(function, arguments, hook, choosing)
    taken = taken_model(arguments, signature.takes)
    return Hook(signature.needs, signature.takes, _HookCall(hook, signature.context_name, arguments, taken, choosing))


@dataclass(frozen=True)
class _HookCall:
    function: Function
    context_name: str | None
    arguments: type[BaseModel]
    taken: type[BaseModel]
    choosing: str | None
    country: str = "GB"

    async def __call__(self, context: Context, values: Mapping[str, Any]) -> str | Offers | None:
        keywords = known_values(self.arguments, self.taken, values, self.country)
        if self.context_name:
            keywords[self.context_name] = context
        try:
            result = await run_function(self.function, **keywords)
        except Retry as retry:
            raise checked_retry(retry, self.arguments) from None
        if self.choosing:
            return checked_offers(result, self.arguments, self.choosing)
        if not isinstance(result, str | None):
            raise ToolFailed(f"its prepare function returned a {type(result).__name__}, and not a str or None")
        return str(result or "").strip() or None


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
        return ""
    return to_json(result, fallback=str).decode().strip('"')
