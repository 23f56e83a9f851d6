"""Playing clips down a line, and recording what comes back."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Self

from bench.harness.corpus import Clip
from bench.harness.targets import GREETING_TIMEOUT_S
from bench.voice.answers import ClipExchange
from sameline.testing.callers.audio import FRAME_S
from sameline.testing.callers.call import Call

ANSWER_TIMEOUT_S = 15
SECOND_REPLY_TIMEOUT_S = 4
ANSWER_SOUND_S = 1.5
"""More sound than a filler makes, and less than the stand-in's sentence."""
REPLY_OVER_S = 0.6


async def hear_greeting(call: Call, timeout_s: float = GREETING_TIMEOUT_S) -> None:
    await call.listen(timeout_s, quiet_s=0.4)


class Caller:
    """One line, on which clips are played in turn. If the far end hangs up, the next clip dials again.

    Each call begins with a turn that is not counted, so that no one is timed while loading models.
    """

    def __init__(self, new_call: Callable[[], Call], warm_up: Clip, greeting_timeout_s: float):
        self._new_call, self._warm_up, self._greeting_timeout_s = new_call, warm_up, greeting_timeout_s
        self.call = new_call()

    async def exchange(self, clip: Clip, floor: asyncio.Lock | None = None) -> ClipExchange:
        """`floor` is held from before the caller speaks until the reply begins."""
        if self.call.ended.is_set():
            await self.call.hang_up()
            self.call = self._new_call()
            await self.__aenter__()
        return await self._exchange(clip, floor)

    async def __aenter__(self) -> Self:
        await self.call.dial()
        try:
            await hear_greeting(self.call, self._greeting_timeout_s)
            await self._exchange(self._warm_up, None)
        except BaseException:
            await self.call.hang_up()
            raise
        self.call.worst_lag_s = 0
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.call.hang_up()

    async def _exchange(self, clip: Clip, floor: asyncio.Lock | None) -> ClipExchange:
        call = self.call
        async with floor or contextlib.nullcontext():
            await call.wait_for_quiet(REPLY_OVER_S)
            start_s = call.start_playing(clip.audio)
            end_s = start_s + clip.speech_end_s
            await call.wait_until(end_s)
            await call.wait_for_sound(end_s, ANSWER_TIMEOUT_S)
        while time.monotonic() < end_s + ANSWER_TIMEOUT_S and not call.ended.is_set():
            if sum(sound.length_s for sound in call.ear.sounds(end_s, time.monotonic())) >= ANSWER_SOUND_S:
                break
            await asyncio.sleep(5 * FRAME_S)
        await call.wait_for_quiet(REPLY_OVER_S)
        return ClipExchange(clip.name, end_s, call.ear.heard(start_s, time.monotonic()))


async def say_and_await_reply(call: Call, clip: Clip) -> bool:
    """Speak, and return as soon as a reply to all of it begins. True if the caller was cut off on the way."""
    start_s = call.start_playing(clip.audio)
    end_s = start_s + clip.speech_end_s
    await call.wait_until(end_s)
    if cut_off := bool(call.ear.sounds(start_s, end_s)):
        await call.wait_for_quiet(0.3)
        await call.wait_for_sound(time.monotonic(), SECOND_REPLY_TIMEOUT_S)
    else:
        await call.wait_for_sound(end_s, ANSWER_TIMEOUT_S)
    return cut_off
