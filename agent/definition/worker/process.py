"""One worker process, as the gateway talks to it."""

import asyncio
import itertools
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agent.definition.worker.messages import LENGTH, MAX_CALLS, Message, packed
from agent.tools.context import Records
from agent.tools.decorator import OutcomeUnknown, ToolFailed
from memory.errors import SetupError

LOAD_S = 300.0
STUCK_AFTER_S = 10.0
"""A call that is still running this long after it was given up marks its process as stuck."""


class WorkerProcess:
    def __init__(self, arguments: Sequence[str]) -> None:
        """Blocks until the agent's Python has loaded. Raises `SetupError`."""
        self._socket, theirs = socket.socketpair()
        with theirs:
            command = [
                sys.executable,
                "-P",
                "-u",
                "-m",
                "agent.definition.worker.main",
                str(theirs.fileno()),
                *arguments,
            ]
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, start_new_session=True
            )
        self._numbers = itertools.count(1)
        self._calls: dict[int, tuple[asyncio.Future[Any], Records | None]] = {}
        self._given_up: dict[int, float] = {}
        self._writer: asyncio.StreamWriter | None = None
        self._connecting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._killed = False
        try:
            self.description = self._loaded(" and ".join(filter(None, arguments[1:])))
        except BaseException:
            self.kill()
            raise

    @property
    def is_alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    @property
    def is_stuck(self) -> bool:
        now = asyncio.get_running_loop().time()
        return any(now - at > STUCK_AFTER_S for at in self._given_up.values())

    async def ask(self, verb: str, *arguments: Any, records: Records | None = None) -> Any:
        """Raises `ToolFailed`, `Retry`, `Refuse`, or what `records` raised."""
        if len(self._calls) + len(self._given_up) >= MAX_CALLS:
            raise ToolFailed(f"{MAX_CALLS} calls of this agent's Python are still running")
        async with self._connecting:
            if self._writer is None:
                reader, self._writer = await asyncio.open_unix_connection(sock=self._socket)
                self._start(self._listen(reader))
        loop, number = asyncio.get_running_loop(), next(self._numbers)
        answer = loop.create_future()
        self._calls[number] = answer, records
        try:
            self._send(verb, number, *arguments)
            return await answer
        finally:
            del self._calls[number]
            if answer.cancelled():
                self._given_up[number] = loop.time()
                self._send("cancel", number)

    def demote(self) -> None:
        """What is still running there gets the processor only when nothing else wants it."""
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, self._process.pid, 19)

    def kill(self) -> None:
        if not self._killed:
            self._killed = True
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            threading.Thread(target=self._process.wait, daemon=True).start()
            if self._writer is None:
                self._socket.close()

    def _loaded(self, files: str) -> Any:
        self._socket.settimeout(LOAD_S)
        try:
            while (message := pickle.loads(self._read(*LENGTH.unpack(self._read(LENGTH.size)))))[0] == "log":
                _log(*message[2:])
        except TimeoutError:
            raise SetupError(f"{files} took over {LOAD_S:.0f} s to load. See that its Python does not wait.") from None
        except (EOFError, OSError):
            raise SetupError(f"{files} ended its process while it was loading. Mend the Python there.") from None
        if message[0] == "raised":
            raise message[2]
        return message[2]

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._socket.recv(size - len(data))):
                raise EOFError
            data += more
        return data

    def _send(self, *message: Any) -> None:
        if self._writer and not self._writer.is_closing():
            self._writer.write(packed(*message))

    def _start(self, work: Any) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    size = LENGTH.unpack(await reader.readexactly(LENGTH.size))[0]
                    self._take(pickle.loads(await reader.readexactly(size)))
                    await asyncio.sleep(0)  # A worker that never stops talking must not hold the event loop.
        finally:
            self.kill()
            if self._writer:
                self._writer.close()
            for answer, _ in self._calls.values():
                if not answer.done():
                    answer.set_exception(OutcomeUnknown("the process that runs this agent's Python ended"))

    def _take(self, message: Message) -> None:
        verb, number, *rest = message
        answer, records = self._calls.get(number, (None, None))
        if verb == "log":
            _log(*rest)
        elif verb == "records":
            self._start(self._serve_records(records, *rest))
        elif answer is None or answer.done():
            self._given_up.pop(number, None)
        elif verb == "returned":
            answer.set_result(*rest)
        else:
            faults = {"failed": ToolFailed, "unknown": OutcomeUnknown}
            answer.set_exception(faults[verb](*rest) if verb in faults else rest[0])

    async def _serve_records(
        self, records: Records | None, number: int, method: str, arguments: list[Any], options: dict[str, Any]
    ) -> None:
        try:
            if records is None:
                raise RuntimeError("ctx.records cannot be used once the tool has returned or timed out.")
            self._send("result", number, await getattr(records, method)(*arguments, **options))
        except Exception as error:
            ours = type(error).__module__ in ("memory.errors", "builtins")
            self._send("error", number, error if ours else RuntimeError(type(error).__name__))


def _log(fields: dict[str, Any], message: str) -> None:
    record = logging.makeLogRecord(fields | {"getMessage": lambda: message})
    logging.getLogger(record.name).handle(record)
