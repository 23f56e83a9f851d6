"""What a call costs on this machine, and from that what many would."""

import asyncio
import contextlib
import math
import os
import time

import psutil

from bench.harness.agents import write_order_agent
from bench.harness.corpus import Corpus
from bench.harness.report import Report
from bench.harness.targets import Rig
from bench.voice.exchanges import Caller
from sameline.testing.progress import together, work_through

CALLS = 8
TURNS_EACH = 6
SIZES = (10, 100, 1_000, 10_000)
BUSIEST = 0.6
"""The share of its cores that a node is planned to use. Past that, replies queue."""
G711_KBITS = 87
POSTGRES_CONNECTIONS = 25


async def sizing(rig: Rig, corpus: Corpus) -> Report:
    clips = corpus.clips
    async with (
        rig.gateway(write_order_agent(rig.scratch / "agent", corpus.menu), "sip") as target,
        contextlib.AsyncExitStack() as stack,
    ):
        assert target.gateway

        async def connect(after_s: float) -> Caller:
            await asyncio.sleep(after_s)
            return await stack.enter_async_context(Caller(target.new_call, clips[0], target.greeting_timeout_s))

        callers = [await connect(0)]
        one = await asyncio.to_thread(target.gateway.usage)
        callers += await together([connect(index) for index in range(CALLS - 1)])
        before, began = await asyncio.to_thread(target.gateway.usage), time.monotonic()
        loop_before_s = _event_loop_s(target.gateway.pid)
        cases = [clips[index % len(clips)] for index in range(CALLS * TURNS_EACH)]
        await work_through(f"{CALLS} calls", cases, [caller.exchange for caller in callers])
        took_s, after = time.monotonic() - began, await asyncio.to_thread(target.gateway.usage)
        loop_cores = (_event_loop_s(target.gateway.pid) - loop_before_s) / took_s / CALLS
    calls_a_node = math.floor(BUSIEST / loop_cores)
    cores = (after.cpu_s - before.cpu_s) / took_s / CALLS
    call_mb = max(0.0, (after.own_memory_mb - one.own_memory_mb) / (CALLS - 1))
    turns_a_second = len(cases) / took_s / CALLS
    rows = [
        {
            "calls": calls,
            "nodes": (nodes := math.ceil(calls / calls_a_node) + 1),
            "cores": nodes * math.ceil(calls / (nodes - 1) * cores / BUSIEST),
            "memory_gb": math.ceil((nodes * one.own_memory_mb + calls * call_mb) / 1000),
            "mbit_s_each_way": math.ceil(calls * G711_KBITS / 1000),
            "turns_a_second": math.ceil(calls * turns_a_second),
            "postgres_connections": nodes * POSTGRES_CONNECTIONS,
        }
        for calls in SIZES
    ]
    notes = [
        f"Measured, with {CALLS} SIP calls on {os.cpu_count()} cores: a call takes {cores:.3f} of a core "
        f"and {call_mb:.1f} MB, with a turn every {1 / turns_a_second:.1f} s. "
        f"A node takes {one.own_memory_mb:,.0f} MB.",
        f"{loop_cores:.3f} of a core is on the node's one event loop, so a node takes {calls_a_node} calls at most.",
        f"Assumed: cores {BUSIEST:.0%} busy, one node to spare, and costs that add up.",
    ]
    return Report(f"Calculated, and not run: sizing from calls on {corpus.description}", rows, notes)


def _event_loop_s(pid: int) -> float:
    """The processor time of the process's first thread."""
    first = min(psutil.Process(pid).threads(), key=lambda thread: thread.id != pid)
    return first.user_time + first.system_time
