"""The run: written and spoken histories side by side, then the scan for leftovers, then the controls."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench.privacy import acts, controls, leftovers
from bench.privacy.deployment import Deployment, deployed
from bench.privacy.history import SPOKEN, History
from bench.privacy.households import Household
from bench.privacy.outages import KINDS
from bench.privacy.results import Results
from bench.privacy.spoken import Callers
from sameline.testing.callers.voice import CallerVoice
from sameline.testing.progress import together

ACTS_A_HOUSEHOLD, CALLS_A_HOUSEHOLD = 150, 6
HOUSEHOLDS_A_NODE = 12
FIRST_OUTAGE_S, OUTAGE_EVERY_S = 10.0, 60.0
PROGRESS_S = 20.0
NICENESS = 6


@dataclass(frozen=True)
class Plan:
    conversations: int
    """Written and spoken together."""
    spoken: int = 0
    seed: int = 0
    nodes: int = 1
    calls_at_once: int = 8
    minutes: float = float("inf")
    """After which no new act is begun."""
    controls: bool = True


async def measure(scratch: Path, plan: Plan, on_progress: Callable[[Results], None]) -> Results:
    results = Results(plan.conversations, plan.spoken, plan.seed)
    launcher = controls.write_launcher(scratch) if plan.controls else None
    async with deployed(scratch / "written", plan.nodes, launcher) as written:
        async with AsyncExitStack() as stack:
            # Calls have a gateway and stores of their own. They last so long that most would meet an outage.
            for_calls = deployed(scratch / "spoken", 1, spoken=True)
            spoken = await stack.enter_async_context(for_calls) if plan.spoken else None
            await _Players(plan, results).play(written, spoken, on_progress)
            for each in filter(None, (written, spoken)):
                results.errors_logged += each.logged(" ERROR ")
                results.fallbacks += len(each.logged("brain is answering"))
        await _scan(written, results)
        if plan.controls:
            on_progress(results)
            results.controls = await controls.run_controls(written, scratch, plan.seed)
    return results


async def replay(scratch: Path, seed: int, household: int, *, spoken: bool) -> tuple[Results, list[str]]:
    """One household's history alone, with no outage, and each of its steps."""
    results, began = Results(0, 0, seed), time.monotonic()
    async with deployed(scratch / "replay", 1, spoken=spoken) as deployment:
        callers = Callers(await asyncio.to_thread(CallerVoice)) if spoken else None
        history = History(Household(seed, household), deployment, results.tally, callers)
        await _play(history, lambda: False)
        results.seconds = time.monotonic() - began
        await _scan(deployment, results)
    return results, history.steps


async def _play(history: History, is_over: Callable[[], bool]) -> None:
    drawn, count = (acts.SPOKEN, CALLS_A_HOUSEHOLD) if history.callers else (acts.WRITTEN, ACTS_A_HOUSEHOLD)
    await acts.play(history, drawn, count, is_over)


async def _scan(deployment: Deployment, results: Results) -> None:
    sought = [*results.tally.forgotten, *results.tally.kept]
    await asyncio.to_thread(leftovers.wait_for_background_work, deployment.stores)
    results.scan = await asyncio.to_thread(leftovers.scan, deployment.stores, sought)


class _Players:
    def __init__(self, plan: Plan, results: Results) -> None:
        self._plan, self._results = plan, results
        self._held = results.tally.conversations
        self._began = time.monotonic()

    async def play(self, written: Deployment, spoken: Deployment | None, report: Callable[[Results], None]) -> None:
        plan, results = self._plan, self._results
        players = self._players(HOUSEHOLDS_A_NODE * plan.nodes, written, None, self._has_written_enough)
        if spoken:
            for node in written.nodes:  # Audio cannot wait for a processor.
                os.setpriority(os.PRIO_PROCESS, node.pid, min(19, os.getpriority(os.PRIO_PROCESS, 0) + NICENESS))
            callers = Callers(await asyncio.to_thread(CallerVoice))
            players += self._players(min(plan.calls_at_once, plan.spoken), spoken, callers, self._has_spoken_enough)
        kinds = Random(plan.seed).sample(KINDS, len(KINDS))
        async with written.outages.recurring(kinds, FIRST_OUTAGE_S, OUTAGE_EVERY_S):
            playing = asyncio.create_task(together(players))
            try:
                while not playing.done():
                    await asyncio.wait([playing], timeout=PROGRESS_S)
                    results.seconds, results.outages = time.monotonic() - self._began, len(written.outages)
                    report(results)
            finally:
                playing.cancel()
                await playing

    def _players(
        self, count: int, deployment: Deployment, callers: Callers | None, is_over: Callable[[], bool]
    ) -> list[Coroutine[None, None, None]]:
        """Each takes the next household when it has finished with one."""
        numbers: Iterator[int] = iter(range(controls.FIRST_HOUSEHOLD))

        async def player() -> None:
            while not is_over() and (number := next(numbers, None)) is not None:
                home = Household(self._plan.seed, number)
                await _play(History(home, deployment, self._results.tally, callers), is_over)

        return [player() for _ in range(count)]

    def _has_written_enough(self) -> bool:
        written = self._held.total() - self._held[SPOKEN]
        return self._is_late() or written >= self._plan.conversations - self._plan.spoken

    def _has_spoken_enough(self) -> bool:
        return self._is_late() or self._held[SPOKEN] >= self._plan.spoken

    def _is_late(self) -> bool:
        return time.monotonic() - self._began > self._plan.minutes * 60
