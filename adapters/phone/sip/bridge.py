"""Puts a call through by carrying its audio to a second call, for trunks that do not take REFER."""

import asyncio

import numpy as np

from adapters.phone.sip.call import SAMPLE_RATE, SipCall

_MAX_DELAY_S = 0.2


async def ring(caller: SipCall, callee: SipCall, timeout_s: float) -> bool:
    """Play a ringing tone to the caller until the callee picks up. If they do not, the second call is ended."""
    tone = asyncio.create_task(_ringing_tone(caller))
    answered = asyncio.create_task(callee.connected())
    picked_up = False
    try:
        await asyncio.wait([tone, answered], timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
        picked_up = answered.done() and answered.result()
        return picked_up
    finally:
        tone.cancel()
        answered.cancel()
        await caller.flush()
        if not picked_up:
            await callee.hang_up()


async def relay(pcm: bytes, listener: SipCall) -> None:
    """The two ends' clocks differ, so a backlog is dropped before it becomes a delay."""
    if listener.unplayed_s < _MAX_DELAY_S:
        await listener.play(pcm)


async def _ringing_tone(caller: SipCall) -> None:
    one_second = (4000 * np.sin(2 * np.pi * 425 * np.arange(SAMPLE_RATE) / SAMPLE_RATE)).astype(np.int16).tobytes()
    while not caller.closed.is_set():
        await caller.play(one_second)
        try:
            await asyncio.wait_for(caller.closed.wait(), 4)
        except TimeoutError:
            continue
