"""Running a few Pipecat processors for as long as a block lasts."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from pipecat.frames.frames import Frame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.workers.runner import WorkerRunner

START_TIMEOUT_S = 10


class Tap(FrameProcessor):
    """Shows each frame to a function, which says whether it has used the frame up."""

    def __init__(self, take: Callable[[Frame], Awaitable[bool]]) -> None:
        super().__init__(enable_direct_mode=True)
        self._take = take

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not await self._take(frame):
            await self.push_frame(frame, direction)


@asynccontextmanager
async def running(processors: list[FrameProcessor], rate_in: int, rate_out: int) -> AsyncIterator[PipelineWorker]:
    """Entered once every processor has started. Raises `TimeoutError` if one does not."""
    worker = PipelineWorker(
        Pipeline(processors),
        params=PipelineParams(audio_in_sample_rate=rate_in, audio_out_sample_rate=rate_out),
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=None,
        cancel_timeout_secs=2,
        setup_timeout_secs=START_TIMEOUT_S,
        start_timeout_secs=START_TIMEOUT_S,
    )
    started = asyncio.Event()
    worker.add_event_handler("on_pipeline_started", lambda *_: started.set())
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    run = asyncio.create_task(runner.run())
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            await started.wait()
        yield worker
    finally:
        await runner.cancel()
        await asyncio.shield(run)
