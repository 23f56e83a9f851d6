"""`sameline bench soak`: whether memory, threads and sockets stay flat over many short calls."""

import asyncio
import itertools
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.harness.agents import write_order_agent
from bench.harness.corpus import Clip, Corpus
from bench.harness.figures import late_growth
from bench.harness.report import MEMORY_NOTE, Report
from bench.harness.targets import Rig, Transport
from bench.voice.exchanges import ANSWER_TIMEOUT_S, hear_greeting
from sameline.testing.callers.call import CallRefused
from sameline.testing.progress import work_through

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SAMPLES = 10
SHORT_CLIPS = 20
SETTLE_S = 1.5


async def soak(rig: Rig, corpus: Corpus, transports: Sequence[Transport], total: int, calls: int) -> Report:
    clips = itertools.cycle(sorted(corpus.clips, key=lambda clip: clip.speech_end_s)[:SHORT_CLIPS])
    rows: list[dict[str, Any]] = []
    async with rig.gateway(write_order_agent(rig.scratch / "agent", corpus.menu), *transports) as target:
        assert target.gateway

        async def one_call(case: tuple[int, Clip]) -> bool:
            """True if it went as planned. Of ten callers, one hangs up in the greeting and one while speaking."""
            number, clip = case
            try:
                async with target.new_call() as call:
                    greeted = await call.wait_for_sound(0, target.greeting_timeout_s) is not None
                    if number % 10 == 3:
                        return greeted
                    await hear_greeting(call, 0)
                    end_s = call.start_playing(clip.audio) + clip.speech_end_s
                    if number % 10 == 6:
                        await call.wait_until(end_s - clip.speech_end_s / 2)
                        return greeted
                    await call.wait_until(end_s)
                    return await call.wait_for_sound(end_s, ANSWER_TIMEOUT_S) is not None
            except CallRefused:
                return False

        for batch in np.array_split(np.arange(1, total + 1), min(SAMPLES, total)):
            cases = [(int(number), next(clips)) for number in batch]
            outcomes = await work_through(f"to {batch[-1]} calls", cases, [one_call] * calls)
            await asyncio.sleep(SETTLE_S)
            usage = await asyncio.to_thread(target.gateway.usage)
            rows.append({"calls": int(batch[-1]), "failed": outcomes.count(False), **asdict(usage)})

    growth = {
        column: growth_per_100_calls(rows, column) for column in ("memory_mb", "own_memory_mb", "threads", "sockets")
    }
    slopes = ", ".join(f"{column.replace('_', ' ')} {slope:+.1f}" for column, slope in growth.items())
    notes = [f"Growth per 100 calls over the second half: {slopes}.", f"{MEMORY_NOTE} Own memory leaves them out."]

    def plot(axes: "Axes") -> None:
        for column, label in (("memory_mb", "with the embedded stores"), ("own_memory_mb", "the gateway's process")):
            axes.plot([row["calls"] for row in rows], [row[column] for row in rows], "o-", label=label)
        axes.set(xlabel="Calls so far", ylabel="Memory between calls (MB)")
        axes.set_ylim(0, 1.1 * max(row["memory_mb"] for row in rows))

    title = f"{total} short calls over {' and '.join(transports)}, {calls} at once, on {corpus.description}"
    return Report(title, rows, notes, {"growth_per_100_calls": growth}, plot)


def growth_per_100_calls(rows: Sequence[dict[str, Any]], column: str) -> float:
    return late_growth(rows, column, per=100, of="calls")
