"""Servers that a benchmark starts, watches and stops."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from sameline.testing.errors import BenchError

STOP_TIMEOUT_S = 30


def free_port() -> int:
    """A loopback port that is free for UDP and TCP alike, as a SIP port must be."""
    while True:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp, contextlib.suppress(OSError):
            tcp.bind(("127.0.0.1", 0))
            udp.bind(tcp.getsockname())
            return int(tcp.getsockname()[1])


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass(frozen=True)
class Usage:
    """What a process and all its descendants hold, which takes in the embedded stores."""

    memory_mb: float
    """Proportional set size, so that a shared page counts once. Resident size where the system has no such figure."""
    own_memory_mb: float
    """The part of that which the first process holds."""
    threads: int
    sockets: int
    cpu_s: float


class Server:
    """A child process whose output goes to a file."""

    def __init__(self, name: str, command: Sequence[str], log: Path, env: Mapping[str, str], cwd: Path | None = None):
        self._name, self._log = name, log
        with log.open("ab") as output:
            try:
                self._process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, cwd=cwd
                )
            except OSError as error:
                raise BenchError(f"Could not start {name}: {error}") from error

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait_until(self, ready: Callable[[], bool], timeout_s: float) -> None:
        """If the server does not get ready it is stopped, and the error quotes its last words."""
        deadline = time.monotonic() + timeout_s
        try:
            while not ready():
                if (status := self._process.poll()) is not None:
                    raise BenchError(self._explain(f"exited with status {status}"))
                if time.monotonic() > deadline:
                    raise BenchError(self._explain(f"was not ready after {timeout_s:.0f} s"))
                time.sleep(0.1)
        except BaseException:
            self.stop()
            raise

    def usage(self) -> Usage:
        memory_mb = []
        threads = sockets = 0
        cpu_s = 0.0
        if (status := self._process.poll()) is not None:
            raise BenchError(self._explain(f"exited with status {status}"))
        root = psutil.Process(self.pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                sizes = process.memory_full_info()
                memory_mb.append(getattr(sizes, "pss", sizes.rss) / 1e6)
                threads += process.num_threads()
                sockets += len(process.net_connections("all"))
                cpu_s += sum(process.cpu_times()[:2])
        return Usage(round(sum(memory_mb), 1), round(memory_mb[0], 1), threads, sockets, round(cpu_s, 2))

    def stop(self) -> int:
        """Send SIGTERM, and SIGKILL if that is not enough. Returns the exit status."""
        self._process.terminate()
        try:
            return self._process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self._process.kill()
        return self._process.wait()

    def _explain(self, what: str) -> str:
        last_lines = self._log.read_text(errors="replace").splitlines()[-25:]
        return "\n".join([f"{self._name.capitalize()} {what}. Its last output:", *last_lines])
