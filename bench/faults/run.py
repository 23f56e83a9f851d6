"""Mixed traffic on two nodes: through each fault in turn, or undisturbed for a long time."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from redis.asyncio import Redis

from bench.faults.agent import QUESTION
from bench.faults.cluster import Cluster, cluster
from bench.faults.traffic import Traffic
from bench.harness.figures import late_growth, percentile, ratio
from bench.harness.report import Report
from bench.harness.targets import Rig
from bench.messages.tally import REQUEST
from sameline.testing.callers.voice import CallerVoice

RECOVERY_S = 120
SAMPLES = 15
COUNTS = ("call_turns", "calls_failed", "chat_turns", "chats_failed", "tools_failed", "told_to_owner", "leaks")
MESSAGE_COUNTS = ("messages", "posted_again")
MUST_BE_NONE = (
    *("calls_failed", "chats_failed", "tools_failed", "leaks", "not_recovered"),
    *("messages_unanswered", "records_lost", "turns_lost", "events_lost"),
    *("tool_ran_twice", "turns_stored_twice", "events_made_twice"),
)
CALLER_VOICE = "en_US-ljspeech-medium"
"""Not the speech worker's."""

Fault = Callable[[], AbstractAsyncContextManager[None]]


async def through_faults(rig: Rig, lasting_s: float, small_disk: Path | None, *, short: bool = False) -> Report:
    """The `short` form has no calls, and only the faults that need no process to be started again."""
    question, rows = None if short else CallerVoice(CALLER_VOICE).say(QUESTION), []
    async with cluster(rig, small_disk, calls=not short) as broken:
        traffic = Traffic(broken, question)
        async with traffic.flowing():
            await _recovery(traffic)
            for name, fault in _faults(broken, short=short, fill_disk=bool(small_disk)).items():
                rows.append({"fault": name, **await _through(traffic, fault, lasting_s)})
        totals = await _totals(traffic, broken)
        totals["not_recovered"] = sum(row["recovered_s"] is None for row in rows)
        logs = {name: node.log.read_text() for name, node in (("doomed", broken.doomed), ("survivor", broken.survivor))}
    rows = [row | {"of_usual": ratio(row["tool_p95_ms"], rows[0]["tool_p95_ms"])} for row in rows]
    notes = [
        "Calls and failed chats are those of the node that is not killed.",
        "The tools that exit and hang are another tenant's. Tool p95 is for chat turns that run a plain tool.",
        "Recovered: from the fault's end until each kind of traffic had begun anew and worked, on both nodes.",
        _in_words(totals),
        *([] if small_disk else ["The disk was not filled: give --small-disk."]),
    ]
    odd_replies = [reply for reply in broken.provider.delivered if REQUEST not in reply.text]
    details = {"totals": totals, "sound": _is_sound(totals), "odd_replies": odd_replies, "logs": logs}
    return Report(f"Two nodes through faults of {lasting_s:g} s", rows, notes, details)


def _faults(broken: Cluster, *, short: bool, fill_disk: bool) -> dict[str, Fault]:
    faults: dict[str, Fault] = {
        "none": nullcontext,
        "a tool exits": partial(broken.unruly.exiting, broken.nodes),
        "twenty tools hang": partial(broken.unruly.hanging, broken.nodes),
        "Postgres read-only": broken.postgres_read_only,
    }
    if not short:
        faults |= {
            "a node killed": broken.node_killed,
            "the speech worker killed": broken.speech_worker_killed,
            "Redis killed": partial(broken.store_killed, "valkey-server"),
            "Postgres killed": partial(broken.store_killed, "postgres"),
            "the LLM stalled": broken.llm_stalled,
        }
    return faults | ({"the data disk full": broken.disk_full} if fill_disk else {})


async def _through(traffic: Traffic, fault: Fault, lasting_s: float) -> dict[str, Any]:
    ledger = traffic.ledger
    before = ledger.counts.copy()
    async with traffic.customer_forgotten_after() as speak:
        timed_before = len(ledger.stock_ms)
        async with fault():
            await asyncio.sleep(lasting_s / 2)
            await speak()
            await asyncio.sleep(lasting_s / 2)
            p95_ms = percentile(ledger.stock_ms[timed_before:], 95)
        recovered_s = await _recovery(traffic)
    during = ledger.counts - before
    counts = {each: during[each] for each in (*COUNTS, *MESSAGE_COUNTS)}
    return {**counts, "recovered_s": recovered_s, "tool_p95_ms": p95_ms}


async def soak(rig: Rig, minutes: float) -> Report:
    question, rows = CallerVoice(CALLER_VOICE).say(QUESTION), []
    async with cluster(rig) as steady:
        traffic, began = Traffic(steady, question), time.monotonic()
        async with traffic.flowing():
            for sample in range(1, SAMPLES + 1):
                await asyncio.sleep(began + sample * minutes * 60 / SAMPLES - time.monotonic())
                rows.append({"minute": round(sample * minutes / SAMPLES, 1), **await _holdings(steady)})
        totals = await _totals(traffic, steady)
    growth = {column: late_growth(rows, column, per=10, of="minute") for column in list(rows[0])[1:]}
    notes = [f"Growth in ten minutes, over the second half: {_in_words(growth)}", _in_words(totals)]
    details = {"totals": totals, "sound": _is_sound(totals), "growth_in_ten_minutes": growth}
    return Report(f"Both nodes together, under mixed traffic for {minutes:g} minutes", rows, notes, details)


async def _recovery(traffic: Traffic) -> float | None:
    over_at = time.monotonic()
    while time.monotonic() < over_at + RECOVERY_S:
        if all(traffic.ledger.worked_at.get(kind, 0) >= over_at for kind in traffic.kinds):
            return round(time.monotonic() - over_at, 1)
        await asyncio.sleep(0.1)
    return None


async def _totals(traffic: Traffic, broken: Cluster) -> dict[str, int]:
    return {name: traffic.ledger.counts[name] for name in COUNTS} | await traffic.ledger.losses(broken)


def _is_sound(totals: Mapping[str, int]) -> bool:
    """No leak proves nothing unless owners were told their own secrets."""
    return bool(totals["told_to_owner"]) and not any(totals.get(name) for name in MUST_BE_NONE)


async def _holdings(steady: Cluster) -> dict[str, Any]:
    usages = [await asyncio.to_thread(node.usage) for node in steady.nodes]
    async with httpx2.AsyncClient(trust_env=False) as client, Redis.from_url(steady.stores.redis_url) as redis:
        pages = "".join([(await client.get(f"{node.url}/metrics")).text for node in steady.nodes])
        keys = await redis.dbsize()
    return {
        "memory_mb": round(sum(usage.own_memory_mb for usage in usages), 1),
        "tasks": round(sum(map(float, re.findall(r"^sameline_tasks (\S+)", pages, re.MULTILINE)))),
        "threads": sum(usage.threads for usage in usages),
        "sockets": sum(usage.sockets for usage in usages),
        "redis_keys": keys,
    }


def _in_words(figures: Mapping[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in figures.items()) + "."
