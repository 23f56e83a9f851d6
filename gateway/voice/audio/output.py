"""The sound of one reply on its way to the caller's ear, and how far it has got."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable

import numpy as np
from pipecat.frames.frames import Frame, InterruptionFrame, OutputAudioRawFrame

from gateway.voice.runtime.protocols import Samples, from_pcm

PACKET_S = 0.06
"""A transport holds back sound that does not fill its chunk, so this is a multiple of every transport's."""
KEPT_S = 2.0


class Playout:
    """One call's output. The line plays in real time from the first frame, so a clock tells what has been heard."""

    def __init__(self, push: Callable[[Frame], Awaitable[None]], rate: int) -> None:
        self.rate = rate
        self.packet_bytes = 2 * round(rate * PACKET_S)
        self._push = push
        self._sent: deque[tuple[float, bytes]] = deque()
        self._dry_at = 0.0

    @property
    def unplayed_s(self) -> float:
        return max(0.0, self._dry_at - time.monotonic())

    async def play(self, pcm: bytes) -> None:
        now = time.monotonic()
        while self._sent and self._end_of(*self._sent[0]) < now - KEPT_S:
            self._sent.popleft()
        self._sent.append((max(now, self._dry_at), pcm))
        self._dry_at = self._end_of(*self._sent[-1])
        await self._push(OutputAudioRawFrame(pcm, self.rate, 1))

    async def silence(self) -> None:
        """Drop all that is unplayed."""
        self._dry_at = now = time.monotonic()
        self._sent = deque((at, pcm[: 2 * int((now - at) * self.rate)]) for at, pcm in self._sent if at < now)
        # An interruption overtakes frames that the transport has yet to take in.
        await asyncio.sleep(0)
        await self._push(InterruptionFrame())

    def lately(self, seconds: float) -> Samples:
        """What has been played in the last `seconds`, with any gaps left out."""
        now = time.monotonic()
        parts = [
            from_pcm(pcm[2 * max(0, int((now - seconds - at) * self.rate)) : 2 * int((now - at) * self.rate)])
            for at, pcm in self._sent
            if at < now
        ]
        return np.concatenate(parts) if parts else np.zeros(0, np.float32)

    def _end_of(self, at: float, pcm: bytes) -> float:
        return at + len(pcm) / 2 / self.rate
