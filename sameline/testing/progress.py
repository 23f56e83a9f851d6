"""Working through a benchmark's cases, with a progress bar."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, TextColumn

Case = TypeVar("Case")
Result = TypeVar("Result")


async def work_through(
    label: str, cases: Sequence[Case], workers: Sequence[Callable[[Case], Awaitable[Result]]]
) -> list[Result]:
    """Each worker takes the next case when it is free. The results are in the order of the cases."""
    results: dict[int, Result] = {}
    waiting = iter(enumerate(cases))
    columns = (TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:])
    # Redrawn only between cases: a thread of its own would compete with the callers' frames.
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as progress:
        bar = progress.add_task(label, total=len(cases))

        async def work(worker: Callable[[Case], Awaitable[Result]]) -> None:
            for index, case in waiting:
                results[index] = await worker(case)
                progress.update(bar, advance=1, refresh=True)

        await together([work(worker) for worker in workers])
    return [results[index] for index in range(len(cases))]


async def together(jobs: Sequence[Awaitable[Result]]) -> list[Result]:
    """Like `gather`, but the first failure stops the rest before it is raised."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
