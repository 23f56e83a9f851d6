"""Whether a node that has started can still serve."""

import asyncio
from collections.abc import Callable, Mapping

THREAD_S = 5.0


async def faults(parts: Mapping[str, Callable[[], bool]]) -> list[str]:
    """The names of the parts that have stopped working. `parts` says of each whether it works."""
    stopped = [name for name, works in parts.items() if not works()]
    try:
        await asyncio.wait_for(asyncio.to_thread(int), THREAD_S)
    except TimeoutError:
        stopped.append("threads")
    return stopped
