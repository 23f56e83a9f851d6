"""One run: a gateway of its own, then the search's quality, its speed, and what the agent gets."""

from collections.abc import Sequence
from pathlib import Path

from bench.recall.as_the_agent import measure_as_the_agent
from bench.recall.gateway import memory_of_a_gateway
from bench.recall.locomo import read_locomo
from bench.recall.quality import measure_quality
from bench.recall.speed import measure_speed


async def run(
    locomo: Path | None, sizes: Sequence[int], per_customer: int, longest: int, searches: int, out: Path
) -> None:
    histories = read_locomo(locomo) if locomo else []
    async with memory_of_a_gateway() as memory:
        if histories:
            (await measure_quality(memory, histories)).publish(out, "recall", {})
        if sizes or longest:
            report = await measure_speed(memory, histories, sizes, per_customer, longest, searches)
            report.publish(out, "recall-speed", {})
        if histories:
            (await measure_as_the_agent(memory, histories)).publish(out, "recall-agent", {})


async def show_recall(locomo: Path, out: Path) -> None:
    """Both figures of quality, for another benchmark to show beside its own."""
    await run(locomo, sizes=(), per_customer=1, longest=0, searches=1, out=out)
