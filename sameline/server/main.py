"""`sameline serve`: the port, the signals and the start-up message."""

import asyncio
import logging
import os
import resource
import signal
import socket
import threading
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import uvicorn

from agent.definition.model import Definition, load_definition
from memory.errors import SetupError
from sameline import settings_checks
from sameline.data_folder import DataFolder
from sameline.server.drain import drain
from sameline.server.startup_gate import StartupGate
from sameline.settings import Settings

if TYPE_CHECKING:
    from gateway.voice.models import SpeechModels
    from sameline.system import System

log = logging.getLogger(__name__)

STARTER = Path(__file__).parent.with_name("starter") / "heating"
MAX_SOCKET_MESSAGE_BYTES = 256 * 1024
STOPPING_S = 60
"""After the calls have ended, and far above what stopping takes."""
SPARE_CONNECTIONS = 2000
"""For requests, and for sockets that have not yet said hello."""


class _Http(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are ours, since the stores must outlive the HTTP server."""
        yield


def load_agents(folders: Sequence[Path], *, in_workers: bool = False) -> list[Definition]:
    definitions = [load_definition(folder, in_worker=in_workers) for folder in folders or [STARTER]]
    owners: dict[str, Path] = {}
    for folder, definition in zip(folders, definitions, strict=False):
        for claim in (f"the name {definition.name}", *(f"the number {each}" for each in definition.phone.numbers)):
            if claim in owners:
                raise SetupError(f"{folder}/agent.yaml and {owners[claim]}/agent.yaml both have {claim}. Change one.")
            owners[claim] = folder
    return definitions


async def serve(
    definitions: Sequence[Definition], settings: Settings, data: DataFolder, host: str, port: int, *, demo: bool
) -> None:
    _vet(definitions, settings, host)
    # The usual soft limit of 1,024 open files would be met before the limit on chats.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    front = StartupGate(limit_sources=settings.rate_limits)
    listener = listen(host, port)
    http = _Http(
        uvicorn.Config(
            front,
            interface="asgi3",
            lifespan="off",
            log_config=None,
            log_level=logging.WARNING,
            access_log=False,
            limit_concurrency=settings.max_chats + settings.max_calls + SPARE_CONNECTIONS,
            ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
    )
    serving = asyncio.create_task(http.serve([listener]))
    stopping, hurry = asyncio.Event(), asyncio.Event()

    async def run() -> None:
        # Imports take seconds, and the speech models load in a thread meanwhile.
        await asyncio.to_thread(import_module, "gateway.voice.models")
        from gateway.voice.models import loading

        async with loading(settings) as speech:
            await asyncio.to_thread(import_module, "sameline.server.app")
            await answer(speech)

    async def answer(speech: "Awaitable[SpeechModels]") -> None:
        from sameline.server.app import make_app
        from sameline.server.wiring import running

        async with running(definitions, settings, data, host, speech, demo=demo) as system:
            front.app = app = make_app(system)
            serving.add_done_callback(lambda _: stopping.set())
            print(_welcome(system, settings, data, host, listener.getsockname()[1]), flush=True)
            await stopping.wait()
            await drain(system, settings.drain_s, hurry)
            http.should_exit = True
            await serving
            await app.state.signalling.close()

    def stop(number: int) -> None:
        if not (front.app or stopping.is_set()):
            work.cancel()
        if stopping.is_set() or number != signal.SIGTERM:
            hurry.set()
        _exit_after(STOPPING_S + (0 if hurry.is_set() else settings.drain_s))
        front.draining = True
        stopping.set()

    work = asyncio.create_task(run())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number is not signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    try:
        with suppress(asyncio.CancelledError):
            await work
    finally:
        http.should_exit = True
        await serving


def _exit_after(seconds: float) -> None:
    """Whatever a thread or a library is waiting for. All that was acknowledged is in Postgres already."""

    def leave() -> None:
        log.error("The gateway did not stop within %g s, and is being ended.", seconds)
        os._exit(1)

    deadline = threading.Timer(seconds, leave)
    deadline.daemon = True
    deadline.start()


def _vet(definitions: Sequence[Definition], settings: Settings, host: str) -> None:
    own = {definition.name: settings.for_tenant(definition.name) for definition in definitions}
    if settings_checks.is_public(own, host) and (weak := settings_checks.weak_secrets(settings, own)):
        raise SetupError(
            f"A gateway with a public address needs strong secrets. {' '.join(weak)} {settings_checks.MAKE_ONE}"
        )
    for warning in settings_checks.unknown_names(list(own)):
        log.warning("%s", warning)


def listen(host: str, port: int, chosen_by: str = "--port or --host") -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0].lower()
        raise SetupError(f"Could not listen on {host} port {port}: {reason}. Choose another {chosen_by}.") from None
    # Accepted sockets inherit this. Without it a short frame can wait 40 ms for the acknowledgement of the last.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _welcome(system: "System", settings: Settings, data: DataFolder, host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = f"http://{name}:{port}"
    lines = ["", "Sameline is ready.", f"  Try it:   {url}/"]
    if system.sip:
        lines += [f"  Call:     {system.sip.address(tenant)}" for tenant in system.tenants]
    if settings.admin_token:  # The operator has it already, and this message may be going to a log.
        lines.append(f"  Console:  {url}/console  (sign in with SAMELINE_ADMIN_TOKEN)")
    else:
        lines.append(f"  Console:  {url}/console#token={quote(data.secret('admin_token', None), safe='')}")
    return "\n".join([*lines, f"  API:      {url}/docs", ""])
