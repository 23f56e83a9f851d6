"""The worker process: it loads an agent's Python, and runs what the gateway asks for until the gateway has gone."""

import asyncio
import itertools
import logging
import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from agent.definition.python_loader import Code, load_code
from agent.definition.worker.messages import LENGTH, MAX_CALLS, Message, packed
from agent.definition.worker.portable import hooks_of, portable
from agent.guardrails.checks import Seen
from agent.safe_errors import where
from agent.tools.context import Context
from agent.tools.decorator import OutcomeUnknown, failure_of, outlasting_threads, run_function
from agent.tools.steering import Refuse, Retry
from memory.errors import NotVerified, SetupError, StoreUnavailable


class _Gateway(logging.Handler):
    """The way back, from any thread. Log records take it too, so that they are written like the gateway's own."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        self._sending = threading.RLock()
        self._numbers = itertools.count()
        self.waiting: dict[int, Future[Any]] = {}

    def send(self, *message: Any) -> None:
        data = packed(*message)
        with self._sending, suppress(OSError):
            self._connection.sendall(data)

    async def ask(self, call: int, method: str, *arguments: Any, **options: Any) -> Any:
        if options.get("fields"):
            options["fields"] = to_jsonable_python(dict(options["fields"]), fallback=str)
        number = next(self._numbers)
        answer = self.waiting[number] = Future()
        plain = [to_jsonable_python(each, fallback=str) for each in arguments]
        self.send("records", call, number, method, plain, options)
        try:
            return await asyncio.wrap_future(answer)
        finally:
            del self.waiting[number]

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Exception):
            error = record.exc_info and record.exc_info[1]
            head = {name: getattr(record, name) for name in ("name", "levelno", "levelname", "pathname", "filename")}
            body = {"lineno": record.lineno, "msg": str(record.msg), "args": ("",) * bool(record.args)}
            self.send("log", 0, head | body | {"fields": {"error": where(error)} if error else {}}, record.getMessage())


class _Records:
    """`ctx.records`. The gate stays in the gateway."""

    def __init__(self, gateway: _Gateway, call: int) -> None:
        self._gateway, self._call = gateway, call

    async def create(self, kind: str, summary: str, **options: Any) -> Any:
        return await self._gateway.ask(self._call, "create", kind, summary, **options)

    async def list(self, kind: str | None = None) -> Any:
        return await self._gateway.ask(self._call, "list", kind)

    async def update(self, reference: str, **options: Any) -> Any:
        return await self._gateway.ask(self._call, "update", reference, **options)


class _Worker:
    def __init__(self, gateway: _Gateway, code: Code, country: str) -> None:
        self._gateway = gateway
        self._tools = {tool.name: tool for tool in code.tools}
        self._checks = code.checks
        self._country = country
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._defaults = {tool.name: portable(tool).defaults for tool in code.tools}

    def take(self, verb: str, number: int, *arguments: Any) -> None:
        if verb != "cancel":
            self._tasks[number] = asyncio.create_task(self._answer(verb, number, arguments))
        elif task := self._tasks.get(number):
            asyncio.get_running_loop().call_soon(task.cancel)  # After its first step, so that it still answers.

    async def _answer(self, verb: str, number: int, arguments: Message) -> None:
        outlasting_threads.set(True)
        work: Any = {"call": self._call, "hook": self._hook, "validate": self._validate, "check": self._check}[verb]
        try:
            self._gateway.send("returned", number, await work(number, *arguments))
        except (NotVerified, StoreUnavailable, Retry, Refuse) as error:
            self._gateway.send("raised", number, error)
        except BaseException as error:
            failure = failure_of(error)
            if isinstance(failure, OutcomeUnknown):
                self._gateway.send("unknown", number, str(failure))
            else:
                self._gateway.send("failed", number, str(failure), getattr(failure, "result", "It failed."))
        finally:
            del self._tasks[number]

    async def _call(self, number: int, name: str, context: Context, arguments: Mapping[str, Any]) -> Any:
        context = replace(context, records=_Records(self._gateway, number))
        return await self._tools[name].call(context, dict(self._validated(name, arguments)))

    async def _hook(self, number: int, name: str, key: str | None, context: Context, values: Mapping[str, Any]) -> Any:
        context = replace(context, records=_Records(self._gateway, number))
        return await hooks_of(self._tools[name])[key].call(context, values)

    async def _validate(self, number: int, name: str, arguments: Mapping[str, Any]) -> dict[str, str]:
        try:
            self._validated(name, arguments)
        except ValidationError as error:
            return {str(each["loc"][0]): each["msg"] for each in error.errors()}
        return {}

    async def _check(self, number: int, place: int, seen: Seen) -> Any:
        if seen.tool in self._tools:
            with suppress(ValidationError):
                seen = replace(seen, arguments=dict(self._validated(seen.tool or "", seen.arguments)))
        result = await run_function(self._checks[place].function, seen)
        return str(result) if isinstance(result, str) else None if result is None else False

    def _validated(self, name: str, arguments: Mapping[str, Any]) -> BaseModel:
        """Again, and with the agent's own types. A default is left to the function, as it was never validated."""
        model, defaults = self._tools[name].arguments, self._defaults[name]
        given = {key: value for key, value in arguments.items() if key not in defaults or value != defaults[key]}
        return model.model_validate(given, context={"country": self._country})


def _listen(
    connection: socket.socket, gateway: _Gateway, loop: asyncio.AbstractEventLoop, workers: list[_Worker]
) -> None:
    """On a thread of its own, so that the process ends with the gateway even if a tool blocks the event loop."""
    with suppress(OSError), connection.makefile("rb") as stream:
        while head := stream.read(LENGTH.size):
            verb, number, *rest = pickle.loads(stream.read(*LENGTH.unpack(head)))
            if verb not in ("result", "error"):
                loop.call_soon_threadsafe(workers[0].take, verb, number, *rest)
            elif (answer := gateway.waiting.get(number)) and answer.set_running_or_notify_cancel():
                (answer.set_result if verb == "result" else answer.set_exception)(*rest)
    os.killpg(0, signal.SIGKILL)


def main(descriptor: str, country: str, tools: str, guardrails: str) -> None:
    # A service manager signals every process at once, and the gateway still needs this one while it drains.
    signal.signal(signal.SIGTERM, lambda *_: None)
    with suppress(OSError):  # If memory runs out, Linux ends this process before the gateway.
        Path("/proc/self/oom_score_adj").write_text("500")
    connection, loop, workers = socket.socket(fileno=int(descriptor)), asyncio.new_event_loop(), list[_Worker]()
    connection.set_inheritable(False)
    gateway = _Gateway(connection)
    logging.basicConfig(level=logging.WARNING, handlers=[gateway])
    logging.captureWarnings(True)
    threading.Thread(target=_listen, args=(connection, gateway, loop, workers), daemon=True).start()
    try:
        code = load_code(Path(tools) if tools else None, Path(guardrails) if guardrails else None, country=country)
    except SetupError as error:
        return gateway.send("raised", 0, error)
    workers.append(_Worker(gateway, code, country))
    checks = [(check.name, check.stage) for check in code.checks]
    gateway.send("returned", 0, ([portable(tool) for tool in code.tools], checks))
    loop.set_default_executor(ThreadPoolExecutor(MAX_CALLS))
    return loop.run_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
