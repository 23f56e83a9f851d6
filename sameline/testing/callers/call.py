"""A phone call from the caller's end, whatever carries it. Times are those of `time.monotonic`."""

import asyncio
import contextlib
import itertools
import time
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from sameline.testing.callers.audio import FRAME_S, FRAME_SAMPLES, Audio, clipped, duration_s, silence
from sameline.testing.callers.ear import Ear, Heard
from sameline.testing.errors import BenchError

DEFAULT_CALLER = "+447700900123"
DIAL_TIMEOUT_S = 30


class CallRefused(BenchError):
    """The call was not answered. `status` is the SIP or HTTP status, if there was one."""

    def __init__(self, message: str, status: int | None = None):
        super().__init__(message)
        self.status = status


class Call(ABC):
    """`async with` dials, and hangs up afterwards. A frame goes out every 20 ms, whether or not the caller speaks."""

    def __init__(self) -> None:
        self.ear = Ear()
        self.ended = asyncio.Event()
        """Set once either end has hung up."""
        self.background: Audio | None = None
        """Noise at the caller's end, played in a loop under everything."""
        self.worst_lag_s = 0.0
        """How late a frame has been sent, which shows whether the caller itself kept up."""
        self._unspoken = silence(0)
        self._next_frame_s = self._listened_s = 0.0
        self._sending: asyncio.Task[None] | None = None

    async def dial(self) -> None:
        """Raises `CallRefused`."""
        self._listened_s = time.monotonic()
        try:
            async with asyncio.timeout(DIAL_TIMEOUT_S):
                await self._connect()
        except BaseException as error:
            await self.hang_up()
            if isinstance(error, OSError):
                raise CallRefused(f"The call was not answered: {error!r}") from error
            raise
        self._next_frame_s = time.monotonic()
        self._sending = asyncio.create_task(self._send_frames())

    def start_playing(self, audio: Audio) -> float:
        """Begin to speak, after anything still being said. Returns when the first sample leaves the caller's mouth.

        As on a real phone, a frame is sent when its last sample has been spoken.
        """
        if not len(self._unspoken):
            self._listened_s = self._next_frame_s
        start_s = self._next_frame_s + duration_s(self._unspoken)
        self._unspoken = np.concatenate([self._unspoken, audio])
        return start_s

    async def play(self, audio: Audio) -> float:
        """Speak to the end. Returns the time at which the audio began."""
        start_s = self.start_playing(audio)
        await self.wait_until(start_s + duration_s(audio))
        return start_s

    async def press(self, keys: str) -> None:
        self._listened_s = time.monotonic()
        for key in keys:
            await self._press(key)

    async def wait_for_sound(self, after_s: float, timeout_s: float) -> float | None:
        """Wait until something is audible at or after a time, and return when that was."""
        deadline_s = time.monotonic() + timeout_s
        while not (sounds := self.ear.sounds(after_s)):
            if self.ended.is_set() or time.monotonic() >= deadline_s:
                return None
            await asyncio.sleep(FRAME_S)
        return sounds[0].start_s

    async def wait_for_quiet(self, quiet_s: float, timeout_s: float = 60) -> None:
        deadline_s = time.monotonic() + timeout_s
        while (now_s := time.monotonic()) < deadline_s and (sounds := self.ear.sounds(now_s - quiet_s)):
            left_s = sounds[-1].end_s + quiet_s - now_s
            await asyncio.sleep(min(0.1, left_s))  # What is queued may yet be cleared.

    async def listen(self, timeout_s: float = 15, quiet_s: float = 1.0) -> Heard | None:
        """The next reply, taken to be over after `quiet_s` of silence. None if nothing is heard in time.

        It takes in all that came since the caller last began to speak, pressed a key or finished listening.
        """
        from_s = self._listened_s
        if await self.wait_for_sound(from_s, timeout_s) is None:
            return None
        await self.wait_for_quiet(quiet_s)
        self._listened_s = time.monotonic()
        return self.ear.heard(from_s, self._listened_s)

    async def ask(self, audio: Audio, timeout_s: float = 15, quiet_s: float = 1.0) -> Heard | None:
        """One turn. What the far end says over the caller is in the result, but is not taken for the whole reply."""
        await self.play(audio)
        await self.wait_for_sound(time.monotonic(), timeout_s)
        return await self.listen(0, quiet_s)

    async def wait_until(self, time_s: float) -> None:
        """Returns sooner if the call ends."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.ended.wait(), time_s - time.monotonic())

    async def hang_up(self) -> None:
        """Safe in any state."""
        if self._sending:
            self._sending.cancel()
            await asyncio.wait([self._sending])
        try:
            await self._disconnect()
        finally:
            self.ended.set()

    async def __aenter__(self) -> Self:
        await self.dial()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.hang_up()

    async def _send_frames(self) -> None:
        for position in itertools.count(0, FRAME_SAMPLES):
            await asyncio.sleep(self._next_frame_s + FRAME_S - time.monotonic())
            if self.ended.is_set():
                return
            self._next_frame_s += FRAME_S
            self.worst_lag_s = max(self.worst_lag_s, time.monotonic() - self._next_frame_s)
            frame = silence(FRAME_S)
            spoken, self._unspoken = self._unspoken[:FRAME_SAMPLES], self._unspoken[FRAME_SAMPLES:]
            frame[: len(spoken)] = spoken
            if self.background is not None:
                noise = self.background.take(np.arange(FRAME_SAMPLES) + position % len(self.background), mode="wrap")
                frame = clipped(frame.astype(np.int32) + noise)
            await self._send(frame)

    @abstractmethod
    async def _connect(self) -> None: ...

    @abstractmethod
    async def _send(self, frame: Audio) -> None: ...

    @abstractmethod
    async def _press(self, key: str) -> None: ...

    @abstractmethod
    async def _disconnect(self) -> None: ...
