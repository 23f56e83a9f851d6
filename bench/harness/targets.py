"""What a benchmark calls: the gateway or a peer. Each runs only while it is being measured."""

import asyncio
import contextlib
import itertools
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from bench.harness.agents import TENANT
from bench.harness.fake_llm import MODEL, stand_in
from bench.harness.slow_stores import slow_stores
from sameline.testing.callers.call import Call
from sameline.testing.callers.sip import SipCaller
from sameline.testing.callers.twilio import TwilioCall
from sameline.testing.callers.webrtc import LOOPBACK, WebRtcCall
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess, environment, sameline_command
from sameline.testing.processes import Server, Usage, accepts, free_port
from sameline.testing.whisper import Whisper

Transport = Literal["twilio", "sip", "webrtc"]

GREETING_TIMEOUT_S = 10
PEER_GREETING_TIMEOUT_S = 3
"""A peer need not greet."""
ROOM_TO_MEASURE = {"MAX_CALLS": "128", "IDLE_PROMPT_S": "120"}
"""So that the gateway neither turns calls away nor speaks to a caller who is waiting for their part in the run."""


@dataclass(frozen=True)
class Target:
    new_call: Callable[[], Call]
    greeting_timeout_s: float
    process: GatewayProcess | Server | None = None
    """None for a peer that someone else started."""

    @property
    def gateway(self) -> GatewayProcess | None:
        return self.process if isinstance(self.process, GatewayProcess) else None

    async def usage(self) -> Usage | None:
        return await asyncio.to_thread(self.process.usage) if self.process else None


@dataclass(frozen=True)
class PeerSystem:
    """Another system. `{port}` in its URL and command is a free port; `{whisper}` and `{voice}` are our model files."""

    url: str = "ws://127.0.0.1:{port}/stream"
    command: str | None = None


@dataclass(frozen=True)
class Rig:
    """What all the targets of one run share."""

    scratch: Path
    settings: Mapping[str, str] = field(default_factory=dict)
    first_token_ms: float | None = 0
    """The LLM stand-in's delay. None leaves the gateway with its local brain."""
    llm_port: int = 0

    @cached_property
    def models(self) -> dict[str, str]:
        """The files that the gateway uses under these settings."""
        command, env = sameline_command("models"), environment(self.settings)
        result = subprocess.run(command, env=env, cwd=self.scratch, stdout=subprocess.PIPE, text=True)
        if result.returncode:
            raise BenchError("The speech models could not be had. `sameline models` says why.")
        return dict(json.loads(result.stdout))

    @cached_property
    def whisper(self) -> Whisper:
        return Whisper(self.models["whisper"])

    @contextlib.asynccontextmanager
    async def gateway(
        self,
        agent: Path,
        *transports: Transport,
        settings: Mapping[str, str] | None = None,
        store_delay_ms: float = 0,
        loss: float = 0,
        program: Path | None = None,
    ) -> AsyncIterator[Target]:
        """Calls take the transports in turn, and each comes from a number of its own. `loss` is for WebRTC."""
        async with contextlib.AsyncExitStack() as stack:
            chosen = {**ROOM_TO_MEASURE, "WEBRTC_ADDRESSES": LOOPBACK, **self.settings, **(settings or {})}
            if self.first_token_ms is not None:
                url = await stack.enter_async_context(stand_in(self.first_token_ms, self.llm_port))
                chosen |= {"LLM_BASE_URL": url, "LLM_MODEL": MODEL, "LLM_API_KEY": "none"}
            if store_delay_ms:
                stores = await stack.enter_async_context(slow_stores(Path(tempfile.mkdtemp(dir=self.scratch))))
                chosen |= stores.settings
            sip_port = None if "sip" in transports else 0
            gateway = GatewayProcess(
                agent, settings=chosen, sip_port=sip_port, twilio="twilio" in transports, program=program
            )
            await stack.enter_async_context(gateway)
            if store_delay_ms:
                stores.delay_s = store_delay_ms / 1000
            calls = itertools.count()

            def new_call() -> Call:
                count = next(calls)
                caller = f"+447700900{count % 1000:03}"
                if transports[count % len(transports)] == "sip":
                    return SipCaller(gateway.sip_uri(TENANT), caller)
                if transports[count % len(transports)] == "webrtc":
                    return WebRtcCall(f"{gateway.url}/v1/{TENANT}/webrtc/offer", loss, seed=count)
                return TwilioCall(gateway.twilio_url(TENANT), caller, auth_token=gateway.twilio_auth_token)

            yield Target(new_call, GREETING_TIMEOUT_S, gateway)

    @contextlib.asynccontextmanager
    async def peer(self, peer: PeerSystem) -> AsyncIterator[Target]:
        port = free_port()
        url = peer.url.replace("{port}", str(port))

        def new_call() -> Call:
            return SipCaller(url) if url.startswith("sip:") else TwilioCall(url)

        async with stand_in(self.first_token_ms or 0, self.llm_port) as llm_url:
            if peer.command is None:
                yield Target(new_call, PEER_GREETING_TIMEOUT_S)
                return
            command = [self._fill(word, port) for word in shlex.split(peer.command)]
            server = Server("the peer", command, self.scratch / "peer.log", {**os.environ, "LLM_BASE_URL": llm_url})
            try:
                await asyncio.to_thread(server.wait_until, lambda: accepts(port), 300)
                yield Target(new_call, PEER_GREETING_TIMEOUT_S, server)
            finally:
                await asyncio.to_thread(server.stop)

    def _fill(self, word: str, port: int) -> str:
        for model in ("whisper", "voice"):
            if f"{{{model}}}" in word:
                word = word.replace(f"{{{model}}}", self.models[model])
        return word.replace("{port}", str(port))
