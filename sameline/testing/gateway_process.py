"""A real `sameline serve`, as a process of its own."""

import asyncio
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import httpx2
from joserfc import jwt
from joserfc.jwk import OctKey

from sameline.testing.errors import BenchError
from sameline.testing.processes import Server, Usage, free_port

TWILIO_ACCOUNT_SID = "AC" + "0" * 32


class GatewayProcess:
    """Starts on entering (`with` or `async with`), and stops on leaving.

    With no agent folder it serves the starter agent. `settings` are named without `SAMELINE_`, and None unsets one.
    The user's own settings and `.env` are left out, so that a benchmark never touches their stores or carriers.
    `program` is the `sameline` command of another installation, to run in place of this one.
    `twilio` turns Twilio's routes on, which sets `PUBLIC_URL` and so turns the demo features off.
    """

    def __init__(
        self,
        *agents: Path,
        data: Path | None = None,
        settings: Mapping[str, str | None] | None = None,
        port: int | None = None,
        sip_port: int | None = None,
        twilio: bool = False,
        start_timeout_s: float = 600,
        program: Path | None = None,
    ):
        self._program = program
        self._scratch = tempfile.TemporaryDirectory(prefix="sameline-", ignore_cleanup_errors=True)
        self._agents = [str(agent.resolve()) for agent in agents]
        self._start_timeout_s = start_timeout_s
        self._server: Server | None = None
        self.data = (data or Path(self._scratch.name, "data")).resolve()
        self.log = Path(self._scratch.name, "gateway.log")
        self.port = port or free_port()
        self.sip_port = free_port() if sip_port is None else sip_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings: dict[str, str | None] = {
            "ADMIN_TOKEN": secrets.token_hex(24),
            "SESSION_SECRET": secrets.token_hex(24),
            "RATE_LIMITS": "off",
        }
        if twilio:
            self.settings |= {
                "PUBLIC_URL": self.url,
                "TWILIO_ACCOUNT_SID": TWILIO_ACCOUNT_SID,
                "TWILIO_AUTH_TOKEN": secrets.token_hex(16),
                "TWILIO_BASE_URL": f"{self.url}/no-carrier",
            }
        self.settings |= {name.upper(): value for name, value in (settings or {}).items()}

    @property
    def admin_token(self) -> str:
        return str(self.settings["ADMIN_TOKEN"])

    @property
    def session_secret(self) -> str:
        return str(self.settings["SESSION_SECRET"])

    @property
    def twilio_auth_token(self) -> str:
        return str(self.settings["TWILIO_AUTH_TOKEN"])

    @property
    def env(self) -> dict[str, str]:
        """The gateway's environment, also for other `sameline` commands that work on its data."""
        return environment(self.settings)

    @property
    def pid(self) -> int:
        return self._running.pid

    def usage(self) -> Usage:
        return self._running.usage()

    def chat_url(self, tenant: str) -> str:
        return f"ws://127.0.0.1:{self.port}/v1/{tenant}/chat"

    def twilio_url(self, tenant: str) -> str:
        return f"{self.url}/v1/{tenant}/twilio/voice"

    def sip_uri(self, tenant: str) -> str:
        return f"sip:{tenant}@127.0.0.1:{self.sip_port}"

    def admin(self, tenant: str) -> httpx2.AsyncClient:
        """A client of the tenant's admin API, for paths such as `/conversations`."""
        headers = {"Authorization": f"Bearer {self.admin_token}"}
        return httpx2.AsyncClient(
            base_url=f"{self.url}/v1/{tenant}/admin", headers=headers, timeout=60, trust_env=False
        )

    def session_token(self, tenant: str, customer: str, ttl_s: float = 3600) -> str:
        """What the business's own login would give a customer."""
        claims = {"sub": customer, "aud": tenant, "exp": int(time.time() + ttl_s)}
        return jwt.encode({"alg": "HS256"}, claims, OctKey.import_key(self.session_secret))

    def start(self) -> None:
        """Returns once `/readyz` says that the models are warm."""
        places = ["--port", str(self.port), "--sip-port", str(self.sip_port), "--data", str(self.data)]
        command = [*([str(self._program)] if self._program else sameline_command()), "serve", *self._agents, *places]
        server = Server("the gateway", command, self.log, self.env, cwd=Path(self._scratch.name))
        with httpx2.Client(timeout=5, trust_env=False) as client:
            server.wait_until(lambda: self._is_ready(client), self._start_timeout_s)
        self._server = server

    def stop(self) -> int:
        """SIGTERM. Returns the exit status."""
        status, self._server = self._running.stop(), None
        return status

    def kill(self) -> None:
        """SIGKILL, to the gateway alone: clearing up after that is the gateway's job. `start` brings it back."""
        self._running.kill()
        self._server = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self._scratch.cleanup()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._server:
            self.stop()
        self._scratch.cleanup()

    async def __aenter__(self) -> Self:
        starting = asyncio.ensure_future(asyncio.to_thread(self.__enter__))
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            # A thread cannot be cancelled, and the gateway that it is starting must not be left running.
            await asyncio.gather(starting, return_exceptions=True)
            await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.__exit__)

    @property
    def _running(self) -> Server:
        if self._server is None:
            raise BenchError("The gateway is not running.")
        return self._server

    def _is_ready(self, client: httpx2.Client) -> bool:
        try:
            return client.get(f"{self.url}/readyz").status_code == 200
        except httpx2.TransportError:
            return False


def sameline_command(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "sameline", *arguments]


def environment(settings: Mapping[str, str | None]) -> dict[str, str]:
    """This process's environment, with these settings in place of the user's own."""
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("SAMELINE_")}
    return inherited | {f"SAMELINE_{name}": value for name, value in settings.items() if value is not None}
