"""Audio as binary frames on the chat socket, for networks that let no UDP through."""

import asyncio
from collections.abc import Callable
from typing import Any

from adapters.web.webrtc.call import MAX_AHEAD_S, RATE, Pace
from gateway.channel import Refused


class SocketAudio:
    def __init__(self, send: Callable[[bytes | dict[str, Any]], None]) -> None:
        self.hear: Callable[[bytes], None] = lambda pcm: None
        self.gone = asyncio.Event()
        self._send = send
        self._pace = Pace()

    def receive(self, pcm: bytes) -> None:
        """Raises `Refused`."""
        if len(pcm) % 2 or len(pcm) > 2 * RATE:
            raise Refused(f"An audio frame must be whole 16-bit samples at {RATE} Hz, and a second at most.")
        if self._pace.too_fast:
            raise Refused(f"The audio is over {MAX_AHEAD_S} seconds ahead of real time.")
        self._pace.count(pcm)
        self.hear(pcm)

    async def connected(self) -> bool:
        return True

    async def play(self, pcm: bytes) -> None:
        if not self.gone.is_set():
            self._send(pcm)

    async def flush(self) -> None:
        self._send({"type": "clear"})

    async def close(self) -> None:
        self.gone.set()
