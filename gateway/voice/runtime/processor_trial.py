"""Trying an agent's audio processors on a made-up call, before a caller meets them."""

import asyncio
import sysconfig
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from loguru import logger as pipecat_log
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import Frame, InputAudioRawFrame, InputDTMFFrame, InterruptionFrame, OutputAudioRawFrame

from agent.definition.audio import AudioProcessor
from gateway.voice.runtime.pipecat_pipeline import Tap, running
from gateway.voice.runtime.processors import BEHIND_S, Fault, guarded
from gateway.voice.runtime.protocols import to_pcm
from memory.errors import SetupError

LINE_RATES = (8000, 16000)
PACKETS, PACKET_S = 25, 0.02


async def try_processors(specs: Sequence[AudioProcessor]) -> None:
    """Raises `SetupError`."""
    pipecat_log.disable("pipecat")
    for spec in specs:
        for rate in LINE_RATES:
            if fault := await _trial(spec, rate):
                raise SetupError(f"{spec.origin}: {spec.name} failed on a trial call at {rate} Hz: {_told(fault)}.")


async def _trial(spec: AudioProcessor, rate: int) -> BaseException | None:
    faults: list[BaseException] = []
    passed: set[type[Frame]] = set()
    changed = asyncio.Event()

    def note_fault(fault: BaseException) -> None:
        faults.append(fault)
        changed.set()

    async def note_frame(frame: Frame) -> bool:
        passed.add(type(frame))
        changed.set()
        return False

    async def comes_through(kind: type[Frame]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(BEHIND_S + 0.5):
                while not faults and not any(issubclass(each, kind) for each in passed):
                    changed.clear()
                    await changed.wait()
                return True
        return False

    if not (processor := await guarded(spec, rate, note_fault)):
        return faults[0]
    kind = InputAudioRawFrame if spec.side == "incoming" else OutputAudioRawFrame
    tone = to_pcm((0.3 * np.sin(2 * np.pi * 450 * np.arange(round(rate * PACKET_S)) / rate)).astype(np.float32))
    sounds: list[Frame] = [kind(tone, rate, 1) for _ in range(PACKETS)]
    signal = InputDTMFFrame(KeypadEntry.ONE) if spec.side == "incoming" else InterruptionFrame()
    async with running([processor, Tap(note_frame)], rate, rate) as worker:
        for frames in (sounds, [signal]):
            await worker.queue_frames(frames)
            if not await comes_through(type(frames[0])):
                faults.append(Fault(f"it passed on no {type(frames[0]).__name__}"))
    return faults[0] if faults else None


def _told(fault: BaseException) -> str:
    """No caller took part, so the exception's own message may be shown."""
    if isinstance(fault, Fault):
        return str(fault)
    said = f"{type(fault).__name__}: {' '.join(str(fault).split()).rstrip('.')}"
    frames = [frame for frame in traceback.extract_tb(fault.__traceback__) if not _is_a_librarys(frame.filename)]
    return f"{said} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else said


def _is_a_librarys(filename: str) -> bool:
    return filename.startswith(
        (str(Path(__file__).parent), sysconfig.get_path("stdlib"), sysconfig.get_path("platlib"))
    )
