"""What the brain's benchmarks share: a gateway to talk to, timed turns, and a row for each part of the data."""

import tempfile
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from bench.harness.agents import TENANT
from bench.harness.corpus import PARTS
from bench.harness.figures import percentile
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.gateway_process import GatewayProcess
from sameline.testing.progress import work_through

Case = TypeVar("Case")
Result = TypeVar("Result")

READ_BACK = "Is that right?"
GUESS = "Did you mean"
NOTES = (
    "Every third item of a file is held out, and the rest are for tuning.",
    "A turn is timed from sending the message to receiving the whole reply, one conversation at a time.",
)
_REPLY_S = 300
_START_S = 3600
"""The first start embeds every passage."""


@dataclass(frozen=True)
class TimedTurn:
    asked: str
    reply: str
    ms: float


@dataclass
class Talk:
    """One conversation, and its turns so far."""

    send: Callable[[str], Awaitable[str]]
    turns: list[TimedTurn] = field(default_factory=list)

    async def say(self, text: str) -> str:
        start_s = time.perf_counter()
        reply = await self.send(text)
        self.turns.append(TimedTurn(text, reply, round(1000 * (time.perf_counter() - start_s), 2)))
        return reply


async def play_each(
    label: str,
    write_agent: Callable[[Path], Path],
    cases: Sequence[Case],
    play: Callable[[Case, Talk], Awaitable[Result]],
    settings: Mapping[str, str] | None = None,
    afterwards: Callable[[GatewayProcess], Awaitable[None]] | None = None,
) -> list[Result]:
    """Starts a gateway, and gives each case a conversation of its own."""
    with tempfile.TemporaryDirectory(prefix="sameline-bench-") as scratch:
        agent = write_agent(Path(scratch, "agent"))
        async with GatewayProcess(agent, settings=settings, sip_port=0, start_timeout_s=_START_S) as gateway:

            async def converse(case: Case) -> Result:
                async with ChatVisitor(gateway.chat_url(TENANT), timeout_s=_REPLY_S) as visitor:
                    return await play(case, Talk(visitor.say))

            results = await work_through(label, cases, [converse])
            if afterwards:
                await afterwards(gateway)
            return results


def in_parts(items: Sequence[Result]) -> dict[str, list[Result]]:
    parts = {
        name: [item for place, item in enumerate(items) if place % 3 in PARTS[name]] for name in ("tuning", "held-out")
    }
    return parts | {"all": list(items)}


def percent(count: int, total: int) -> float | None:
    return round(100 * count / total, 1) if total else None


def timings(turns: Iterable[TimedTurn]) -> dict[str, float | None]:
    times = [turn.ms for turn in turns]
    return {"p50_ms": percentile(times, 50), "p95_ms": percentile(times, 95)}
