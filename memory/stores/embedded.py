"""Using an embedded server: joining the one that runs in a folder, or having a supervisor start it."""

import asyncio
import fcntl
import hashlib
import json
import os
import re
import stat
import subprocess
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

from memory.errors import SetupError
from memory.stores import supervisor

START_S = 120.0
LOG = "server.log"
# A socket's path may have 103 bytes on macOS, Postgres adds 14, and libpq and URLs give other characters a meaning.
_USABLE_SOCKET_FOLDER = re.compile(r"[A-Za-z0-9_./-]{1,88}")


class EmbeddedServer(Protocol):
    name: str
    folder: Path
    url: str
    before_stop: list[str]
    """A command to run just before the server is stopped, or none."""
    fatal: re.Pattern[str]
    """Matches a line of the log which says that waiting will not help."""

    def prepare(self) -> list[str]:
        """Make the folder ready and give the server's command. Blocks; called only while no server runs there."""

    async def answers(self) -> bool: ...


def socket_folder(folder: Path) -> Path:
    """A folder that only this user can enter. It is all that guards the server, which asks for no password."""
    if not _USABLE_SOCKET_FOLDER.fullmatch(str(folder)):
        # Not TMPDIR: every process that shares the data folder must arrive at the same path.
        folder = Path("/tmp") / f"sameline-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:20]}"
    make_private(folder)
    return folder


def make_private(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode):
        raise SetupError(
            f"{folder} is not a folder of this user's. Run as the user who owns it, or use another --data."
        )
    folder.chmod(0o700)


@asynccontextmanager
async def using(server: EmbeddedServer) -> AsyncIterator[str]:
    """The server's URL. The last user to leave waits until it has stopped."""
    try:
        with (server.folder / supervisor.USERS_LOCK).open("a") as users:
            try:
                async with asyncio.timeout(START_S):
                    while not supervisor.try_lock(users, fcntl.LOCK_SH):  # noqa: ASYNC110
                        await asyncio.sleep(supervisor.POLL_S)
                    await _until_answering(server)
            except TimeoutError:
                raise _failure(server, f"no answer in {START_S:.0f} s") from None
            yield server.url
    finally:
        while _stopping(server.folder):  # noqa: ASYNC110
            await asyncio.sleep(supervisor.POLL_S)


async def _until_answering(server: EmbeddedServer) -> None:
    started = False
    while not await server.answers():
        started = await asyncio.to_thread(_start, server) or started
        if started and (fault := server.fatal.search((server.folder / LOG).read_text(errors="replace"))):
            raise _failure(server, fault[0].strip())
        await asyncio.sleep(supervisor.POLL_S)


def _start(server: EmbeddedServer) -> bool:
    """False if a server is already starting, running or stopping."""
    with (server.folder / supervisor.SERVER_LOCK).open("a") as lock:
        if not supervisor.try_lock(lock, fcntl.LOCK_EX):
            return False
        arguments = [str(server.folder), str(lock.fileno()), json.dumps(server.before_stop), *server.prepare()]
        with (server.folder / LOG).open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", supervisor.__file__, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=server.folder,
                env=server_environment(),
                pass_fds=[lock.fileno()],
                # Ctrl-C must reach the gateway alone, which still has things to store.
                start_new_session=True,
            )
    threading.Thread(target=process.wait, name="reap-supervisor", daemon=True).start()
    return True


def server_environment() -> dict[str, str]:
    """None of the gateway's secrets, and no PG* variable meant for another server."""
    inherited = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return inherited | {"LC_ALL": "C"}


def _stopping(folder: Path) -> bool:
    """Whether the server still runs though nobody uses it."""
    with (folder / supervisor.SERVER_LOCK).open("a") as server, (folder / supervisor.USERS_LOCK).open("a") as users:
        if supervisor.try_lock(server, fcntl.LOCK_EX):
            return False
        return supervisor.try_lock(users, fcntl.LOCK_EX) or not supervisor.try_lock(users, fcntl.LOCK_SH)


def _failure(server: EmbeddedServer, cause: str) -> SetupError:
    return SetupError(f"The embedded {server.name} did not start ({cause}). Its log is {server.folder / LOG}.")
