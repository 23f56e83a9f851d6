"""The process that keeps one embedded server running for as long as anyone uses it.

Each user holds a shared lock on `users.lock`. The kernel drops it however the user ends, so the server also stops
after a kill -9, and a command that started the server does not take it away from a gateway that came later.
The supervisor and its server hold `server.lock`. This file runs as a script, with the standard library alone.
"""

import contextlib
import ctypes
import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import IO

USERS_LOCK = "users.lock"
SERVER_LOCK = "server.lock"
POLL_S = 0.05
RESTART_S = 1.0
STOP_S = 30.0
PR_SET_PDEATHSIG = 1


def try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _prepare_server() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGINT)
        # The same share of the processor, but a query does not put the gateway off its core by waking the server.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def keep(folder: Path, server_lock: int, before_stop: list[str], command: list[str]) -> None:
    """A server that dies is started again. SIGINT is a prompt, clean stop for both Postgres and Valkey."""
    with (folder / USERS_LOCK).open("a") as users:
        server = None
        started_at = -RESTART_S
        while not try_lock(users, fcntl.LOCK_EX):
            if (server is None or server.poll() is not None) and time.monotonic() > started_at + RESTART_S:
                server = subprocess.Popen(command, pass_fds=[server_lock], preexec_fn=_prepare_server)
                started_at = time.monotonic()
            time.sleep(POLL_S)
        if server is not None:
            if before_stop:
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    subprocess.run(before_stop, timeout=STOP_S, check=False)
            server.send_signal(signal.SIGINT)
            try:
                server.wait(STOP_S)
            except subprocess.TimeoutExpired:
                server.kill()
        # Before `users.lock`, so that whoever is waiting for that finds the server gone.
        fcntl.flock(server_lock, fcntl.LOCK_UN)


if __name__ == "__main__":
    keep(Path(sys.argv[1]), int(sys.argv[2]), json.loads(sys.argv[3]), sys.argv[4:])
