"""`sameline bench load`: latency, gaps and memory as more people call at once."""

import asyncio
import contextlib
import itertools
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from bench.harness.agents import write_order_agent
from bench.harness.corpus import Clip, Corpus
from bench.harness.figures import percentile
from bench.harness.report import MEMORY_NOTE, Report
from bench.harness.targets import PeerSystem, Rig, Target, Transport
from bench.voice.answers import ClipExchange, IsAnswer, JudgedTurn, judge, stand_in_answer
from bench.voice.exchanges import Caller
from bench.voice.figures import Figures
from sameline.testing.progress import together, work_through

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TURN_S = 8
"""About how long a clip and its answer take. Callers start at random within it, as unrelated callers would."""
KNEE_MS = 1000
GIVE_UP_MS = 2000


@dataclass(frozen=True)
class Level:
    calls: int
    exchanges: list[ClipExchange]
    memory_mb: float | None
    caller_lag_ms: float


async def load(
    rig: Rig,
    corpus: Corpus,
    transport: Transport,
    calls: Sequence[int],
    turns_per_call: int,
    peer: PeerSystem | None,
    peer_calls: Sequence[int],
) -> Report:
    is_answer = stand_in_answer(rig.whisper)
    ours = f"sameline, {transport}"
    async with rig.gateway(write_order_agent(rig.scratch / "agent", corpus.menu), transport) as target:
        levels = {ours: await climb(ours, target, corpus.clips, calls, turns_per_call)}
    if peer:
        async with rig.peer(peer) as target:
            levels["peer"] = await climb("peer", target, corpus.clips, peer_calls, turns_per_call)

    rows, turns = [], {}
    for name, climbed in levels.items():
        for level in climbed:
            judged = turns[f"{name}, {level.calls} calls"] = _judge(level, is_answer)
            row = {"target": name, "calls": level.calls, **asdict(Figures.of(judged)), "memory_mb": level.memory_mb}
            further = _mb_per_further_call(climbed[0], level)
            rows.append(row | {"mb_per_further_call": further, "caller_lag_ms": level.caller_lag_ms})
    knee = most_calls([row for row in rows if row["target"] == ours])
    notes = [f"Most calls with p95 under {KNEE_MS} ms, no gap and no turn unanswered: {knee}.", MEMORY_NOTE]
    details = {"most_calls": knee, "turns": turns}
    return Report(f"Calls at once, on {corpus.description}", rows, notes, details, partial(_plot, rows))


def most_calls(rows: Sequence[dict[str, Any]]) -> int:
    """The last level before the first that fails."""
    good = itertools.takewhile(
        lambda row: row["p95_ms"] is not None and row["p95_ms"] < KNEE_MS and not row["gaps"] and not row["unanswered"],
        rows,
    )
    return max((row["calls"] for row in good), default=0)


async def climb(name: str, target: Target, clips: Sequence[Clip], calls: Sequence[int], turns: int) -> list[Level]:
    """Calls stay open from one level to the next. It stops early once the target is far past its knee."""
    chance, endless = random.Random(0), itertools.cycle(clips)
    warm_up = min(clips, key=lambda clip: clip.speech_end_s)
    levels = []
    async with contextlib.AsyncExitStack() as stack:

        async def connect(after_s: float) -> Caller:
            await asyncio.sleep(after_s)
            return await stack.enter_async_context(Caller(target.new_call, warm_up, target.greeting_timeout_s))

        callers: list[Caller] = []
        for count in sorted(set(calls)):
            callers += await together([connect(0.5 * index) for index in range(count - len(callers))])
            cases = [(next(endless), chance.uniform(0, TURN_S)) for _ in range(count * turns)]
            waits = [(clip, wait_s if 0 < index < count else wait_s / 16) for index, (clip, wait_s) in enumerate(cases)]
            workers = [partial(_wait_and_speak, caller) for caller in callers]
            exchanges = await work_through(f"{name}, {count} calls", waits, workers)
            lag_ms = round(max(caller.call.worst_lag_s for caller in callers) * 1000, 1)
            usage = await target.usage()
            levels.append(Level(count, exchanges, usage.memory_mb if usage else None, lag_ms))
            for caller in callers:
                caller.call.worst_lag_s = 0
            to_any_sound = [turn.latency_ms for turn in _judge(levels[-1], lambda _: True) if turn.latency_ms]
            if target.gateway and (percentile(to_any_sound, 95) or GIVE_UP_MS) >= GIVE_UP_MS:
                break
    return levels


async def _wait_and_speak(caller: Caller, case: tuple[Clip, float]) -> ClipExchange:
    clip, wait_s = case
    await asyncio.sleep(wait_s)
    return await caller.exchange(clip)


def _judge(level: Level, is_answer: IsAnswer) -> list[JudgedTurn]:
    return [judge(exchange, is_answer) for exchange in level.exchanges]


def _mb_per_further_call(first: Level, level: Level) -> float | None:
    if level is first or level.memory_mb is None or first.memory_mb is None:
        return None
    return round((level.memory_mb - first.memory_mb) / (level.calls - first.calls), 1)


def _plot(rows: Sequence[dict[str, Any]], axes: "Axes") -> None:
    for colour, (name, group) in enumerate(itertools.groupby(rows, lambda row: row["target"])):
        own = list(group)
        for figure, style in (("p50", "o-"), ("p95", "^--")):
            latencies = [row[f"{figure}_ms"] for row in own]
            axes.plot([row["calls"] for row in own], latencies, style, color=f"C{colour}", label=f"{name}: {figure}")
    axes.axhline(KNEE_MS, color="grey", linewidth=1)
    axes.set(xlabel="Calls at once", ylabel="End of speech to answer (ms)", xticks=sorted({r["calls"] for r in rows}))
    axes.set_ylim(bottom=0)
