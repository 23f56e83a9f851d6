"""A call in a browser, whatever carries its sound. The visitor can also type while it lasts."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

from adapters.phone.transport import OutputBuffer, PhoneTransport
from gateway.channel import Chat, Full, Refused, Request

RATE = 16000
MAX_TYPED_AHEAD = 8
MAX_AHEAD_S = 30
LAST_SOUND_S = 0.3
"""For what is still in the network and in the browser's buffer when a call ends."""


class Audio(OutputBuffer, Protocol):
    """Mono 16-bit sound at `RATE`, both ways."""

    hear: Callable[[bytes], None]
    gone: asyncio.Event

    async def connected(self) -> bool:
        """Waits until it is known whether sound can flow."""

    async def close(self) -> None:
        """Safe in any state."""


class Pace:
    """Nobody speaks faster than real time, and sound that comes faster would only use up the processor."""

    def __init__(self) -> None:
        self._heard_until = 0.0

    @property
    def too_fast(self) -> bool:
        return self._heard_until - time.monotonic() > MAX_AHEAD_S

    def count(self, pcm: bytes) -> None:
        self._heard_until = max(self._heard_until, time.monotonic()) + len(pcm) / 2 / RATE


class _Line:
    """The call from one typed message to the next. Typing ends it, and so cuts short whatever is being said."""

    sample_rate = RATE
    on_hold = False

    def __init__(self, speaker: OutputBuffer) -> None:
        self.transport = PhoneTransport(speaker, RATE)
        self.over = asyncio.Event()

    async def wait_closed(self) -> None:
        await self.over.wait()

    async def hang_up(self) -> None:
        if not self.over.is_set():
            await self.transport.drain()
            await asyncio.sleep(LAST_SOUND_S)
            self.over.set()

    async def transfer(self, target: str, ticket: str) -> bool:
        return False


class BrowserCall:
    def __init__(self, chat: Chat, audio: Audio, refuse: Callable[[str], None]) -> None:
        self.audio = audio
        self.begun = False
        self._chat = chat
        self._refuse = refuse
        self._line = _Line(audio)
        self.typed: deque[tuple[str, Request | None]] = deque()
        """Messages that are still to be answered. When the call is over, they are its owner's to answer."""
        audio.hear = lambda pcm: self._line.transport.hear(pcm)

    def type(self, text: str, request: Request | None = None) -> None:
        """Raises `Refused`."""
        if len(self.typed) >= MAX_TYPED_AHEAD:
            raise Refused(f"{MAX_TYPED_AHEAD} messages are waiting to be answered. Wait a little.")
        self.typed.append((text, request))
        self._line.over.set()

    async def run(self) -> None:
        """Until either end hangs up, or the sound stops getting through."""
        self.begun = True
        watching = asyncio.create_task(self._watch())
        try:
            going_on = await self._talk(None, None)
            while (going_on or self.typed) and not (self._chat.ended or self.audio.gone.is_set()):
                self._line = _Line(self.audio)
                message = self.typed.popleft() if self.typed else (None, None)
                if self.typed:
                    self._line.over.set()
                going_on = await self._talk(*message)
        except Full:
            self._refuse("All the voice lines are busy just now. You can still type.")
        finally:
            watching.cancel()

    async def _talk(self, text: str | None, request: Request | None) -> bool:
        """True if only the typed message was refused, which is no reason to end the call."""
        try:
            await self._chat.talk(self._line, text, request)
        except Full:
            raise
        except Refused as refusal:
            self._refuse(str(refusal))
            return text is not None
        return False

    async def _watch(self) -> None:
        await self.audio.gone.wait()
        self._line.over.set()
