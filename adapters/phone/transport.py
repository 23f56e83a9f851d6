"""A Pipecat transport over any line that carries mono 16-bit audio and key presses."""

import asyncio
import time
from typing import Protocol

from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    InputDTMFFrame,
    InterruptionFrame,
    OutputAudioRawFrame,
    StartFrame,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.utils.utils import obj_id

LEAD_S = 0.24
"""How far output runs ahead of the ear. It rides out a busy event loop, and delays neither a reply nor a barge-in."""

_MAX_UNREAD_FRAMES = 500
_KEYS = frozenset(key.value for key in KeypadEntry)


class OutputBuffer(Protocol):
    """The buffer from which the far end is played to, in real time. Neither method raises once the call is over."""

    async def play(self, pcm: bytes) -> None: ...

    async def flush(self) -> None:
        """Drop all that is unplayed."""


class PhoneTransport(BaseTransport):
    def __init__(self, speaker: OutputBuffer, sample_rate: int) -> None:
        super().__init__()
        params = TransportParams(
            audio_in_enabled=True,
            audio_in_sample_rate=sample_rate,
            audio_out_enabled=True,
            audio_out_sample_rate=sample_rate,
            # A chunk costs a pass of the event loop, whatever its length.
            audio_out_10ms_chunks=6,
            audio_out_end_silence_secs=0,
        )
        self._sample_rate = sample_rate
        self._input = _Input(params)
        self._output = _Output(params, speaker)

    def input(self) -> BaseInputTransport:
        return self._input

    def output(self) -> BaseOutputTransport:
        return self._output

    def hear(self, pcm: bytes) -> None:
        self._input.receive(InputAudioRawFrame(pcm, self._sample_rate, 1))

    def press(self, key: str) -> None:
        """Anything but 0-9, * and # is ignored."""
        if key in _KEYS:
            self._input.receive(InputDTMFFrame(KeypadEntry(key)))

    async def drain(self) -> None:
        """Wait until what the speaker has been given has played."""
        await asyncio.sleep(self._output.unplayed_s)


class _Input(BaseInputTransport):
    """Keeps what arrives before the pipeline has started, so that a caller's first word or key is not lost."""

    def __init__(self, params: TransportParams) -> None:
        super().__init__(params)
        self._unread: asyncio.Queue[Frame] = asyncio.Queue(_MAX_UNREAD_FRAMES)
        self._reader: asyncio.Task[None] | None = None

    def receive(self, frame: Frame) -> None:
        if self._unread.full():
            self._unread.get_nowait()
        self._unread.put_nowait(frame)

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        self._reader = self.create_task(self._read())

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        if self._reader:
            await self.cancel_task(self._reader)

    async def _read(self) -> None:
        while True:
            await self.push_frame(await self._unread.get())


class _Output(BaseOutputTransport):
    def __init__(self, params: TransportParams, speaker: OutputBuffer) -> None:
        super().__init__(params)
        self._speaker = speaker
        self._played_by = 0.0
        self._interrupted_at_id = 0

    @property
    def unplayed_s(self) -> float:
        return max(0.0, self._played_by - time.monotonic())

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InterruptionFrame):
            # Frame ids rise, which catches a chunk that had already left Pipecat's queue.
            self._interrupted_at_id = obj_id()
            self._played_by = 0.0
            await self._speaker.flush()

    async def write_audio_frame(self, frame: OutputAudioRawFrame) -> bool:
        if frame.id < self._interrupted_at_id:
            return False
        await self._speaker.play(frame.audio)
        self._played_by = max(self._played_by, time.monotonic()) + frame.num_frames / self.sample_rate
        if self.unplayed_s > LEAD_S:
            await asyncio.sleep(self.unplayed_s - LEAD_S)
        return True
