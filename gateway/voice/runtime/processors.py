"""An agent's own processors in a call's pipeline. One that fails is left out, and the call goes on."""

import asyncio
import copy
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from pipecat.audio.filters.base_audio_filter import BaseAudioFilter
from pipecat.frames.frames import (
    ErrorFrame,
    Frame,
    InputAudioRawFrame,
    OutputAudioRawFrame,
    StartFrame,
    WorkerFrame,
    WorkerSystemFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor, FrameProcessorSetup

from agent.definition.audio import AudioProcessor, Side
from agent.safe_errors import where

log = logging.getLogger(__name__)

START_S = 3.0
BEHIND_S = 2.0
"""How long one frame may take, and how far a processor may fall behind the sound, so that its queue is bounded."""

OnFault = Callable[[BaseException], None]


class Fault(Exception):
    """What a processor did wrong, other than raising. The message holds nothing from the call."""


async def processors_for(
    specs: Sequence[AudioProcessor], rate: int, call_id: str
) -> tuple[list[FrameProcessor], list[FrameProcessor]]:
    """One call's incoming processors, and its outgoing ones."""

    async def one(spec: AudioProcessor) -> FrameProcessor | None:
        def report(error: BaseException) -> None:
            cause = error if isinstance(error, Fault) else where(error)
            log.error("Call %s goes on without the audio processor %s (%s): %s", call_id, spec.name, spec.origin, cause)

        return await guarded(spec, rate, report)

    made: dict[Side, list[FrameProcessor]] = {"incoming": [], "outgoing": []}
    for spec, processor in zip(specs, await asyncio.gather(*map(one, specs)), strict=True):
        if processor:
            made[spec.side].append(processor)
    return made["incoming"], made["outgoing"]


async def guarded(spec: AudioProcessor, rate: int, on_fault: OnFault) -> FrameProcessor | None:
    """None if it could not be made."""

    def make() -> FrameProcessor:
        try:
            made = spec.make()
        except SystemExit as error:
            raise Fault("it called sys.exit()") from error
        if isinstance(made, BaseAudioFilter):
            return _Filtering(made, rate)
        if not isinstance(made, FrameProcessor):
            raise Fault(f"it gives a {type(made).__name__}, and not a Pipecat FrameProcessor or BaseAudioFilter")
        return made

    try:
        processor = await asyncio.wait_for(asyncio.to_thread(make), START_S)
        _Guard(processor, rate, on_fault)
    except Exception as error:
        on_fault(Fault(f"it took over {START_S:g} s to make") if isinstance(error, TimeoutError) else error)
        return None
    return processor


class _Filtering(FrameProcessor):
    """Pipecat gives a filter to a transport, which takes only one. As a processor, it has its place in a list."""

    def __init__(self, audio_filter: BaseAudioFilter, rate: int) -> None:
        super().__init__()
        self._filter = audio_filter
        self._rate = rate

    async def setup(self, setup: FrameProcessorSetup) -> None:  # type: ignore[override]
        await super().setup(setup)
        await self._filter.start(self._rate)

    async def cleanup(self) -> None:
        await self._filter.stop()  # type: ignore[no-untyped-call]
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InputAudioRawFrame | OutputAudioRawFrame):
            audio = await self._filter.filter(frame.audio)
            if not isinstance(audio, bytes | bytearray):
                raise Fault(f"its filter() returned {type(audio).__name__}, and not bytes")
            if not audio:
                return
            frame = replace(frame, audio=bytes(audio))
        await self.push_frame(frame, direction)


class _Guard:
    """Stands in for a processor's methods. Pipecat would drop each frame that raises, and leave the call deaf or dumb.

    After a fault, frames still go through the processor's queues, so none is lost or put out of order.
    """

    def __init__(self, processor: FrameProcessor, rate: int, on_fault: OnFault) -> None:
        self._processor, self._rate, self._on_fault = processor, rate, on_fault
        self._failed = False
        self._behind_s = 0.0
        self._awaited: set[type[Frame]] = set()
        """The kinds of frame that have gone in, and not yet come out."""
        self._own_setup, self._own_cleanup = processor.setup, processor.cleanup
        self._own_process, self._own_push = processor.process_frame, processor.push_frame
        vars(processor).update(
            setup=self._setup, cleanup=self._cleanup, process_frame=self._process, push_frame=self._push
        )

    async def _setup(self, setup: FrameProcessorSetup) -> None:
        if not await self._attempt(self._own_setup, setup, within_s=START_S):
            await FrameProcessor.setup(self._processor, setup)

    async def _cleanup(self) -> None:
        if not await self._attempt(self._own_cleanup, within_s=BEHIND_S):
            await FrameProcessor.cleanup(self._processor)  # type: ignore[no-untyped-call]

    async def _process(self, frame: Frame, direction: FrameDirection) -> None:
        if not self._failed:
            starting, began, sound_s = isinstance(frame, StartFrame), time.monotonic(), _length_s(frame)
            # The processor may spoil the frame before it fails.
            unspoilt = copy.copy(frame)
            self._awaited.add(type(frame))
            await self._attempt(self._own_process, frame, direction, within_s=START_S if starting else BEHIND_S)
            if starting and type(frame) in self._awaited:
                self._fail(Fault("it does not pass on every frame: end process_frame() with push_frame()"))
            if sound_s:
                self._behind_s = max(0.0, self._behind_s + time.monotonic() - began - sound_s)
            if self._behind_s > BEHIND_S:
                self._fail(Fault("it is slower than the sound"))
            if not self._failed or type(frame) not in self._awaited:
                return
            frame = unspoilt
        await FrameProcessor.process_frame(self._processor, frame, direction)
        await self._own_push(frame, direction)

    async def _push(self, frame: Frame, direction: FrameDirection = FrameDirection.DOWNSTREAM) -> None:
        if isinstance(frame, ErrorFrame) and frame.processor in (None, self._processor):
            self._fail(frame.exception or Fault("it reported an error"))
        elif isinstance(frame, WorkerFrame | WorkerSystemFrame):
            self._fail(Fault(f"it sent {type(frame).__name__}, and only the agent may steer a call"))
        elif isinstance(frame, InputAudioRawFrame | OutputAudioRawFrame) and not self._fits(frame):
            self._fail(Fault(f"its sound is not bytes of 16-bit mono at the call's rate, {self._rate} Hz"))
        elif not self._failed:
            self._awaited.discard(type(frame))
            await self._own_push(frame, direction)

    def _fits(self, frame: InputAudioRawFrame | OutputAudioRawFrame) -> bool:
        whole_samples = isinstance(frame.audio, bytes | bytearray) and len(frame.audio) % 2 == 0
        return whole_samples and (frame.sample_rate, frame.num_channels) == (self._rate, 1)

    async def _attempt(self, method: Callable[..., Awaitable[None]], *arguments: object, within_s: float) -> bool:
        try:
            async with asyncio.timeout(within_s) as deadline:
                await method(*arguments)
        except (Exception, SystemExit) as error:
            self._fail(Fault(f"it did not return within {within_s:g} s") if deadline.expired() else error)
            return False
        return True

    def _fail(self, error: BaseException) -> None:
        if not self._failed:
            self._failed = True
            self._on_fault(error)


def _length_s(frame: Frame) -> float:
    return frame.num_frames / frame.sample_rate if isinstance(frame, InputAudioRawFrame | OutputAudioRawFrame) else 0
