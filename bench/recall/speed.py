"""Search time at the HTTP client, which includes embedding the question, as the number of stored episodes grows."""

import random
import time
from collections.abc import Sequence
from itertools import product
from typing import Any

from bench.harness.agents import TENANT
from bench.harness.figures import percentile, ratio
from bench.harness.report import Report
from bench.recall.gateway import AGENTS_RESULTS, MemoryClient
from bench.recall.locomo import LocomoHistory
from sameline.testing.errors import BenchError
from sameline.testing.progress import work_through

WARM_UP = 20
ROWS_AT_ONCE = 20_000

# Consecutive rows go to different customers, so that one customer's are scattered over the disk as time leaves them.
_FILL = """
    INSERT INTO episodes (tenant, customer_id, id, at, channel, confirmed, promoted_at, text, embedding)
    SELECT %(tenant)s, %(prefix)s || n %% %(customers)s, 'e' || n, now() - n / %(customers)s * interval '1 hour',
           'chat', true, now(), text, embedding
    FROM generate_series(%(first)s::bigint, %(last)s) AS n
    JOIN seeds ON seeds.number = abs(hashint8(n)::bigint) %% (SELECT count(*) FROM seeds)
"""


async def measure_speed(
    memory: MemoryClient,
    histories: Sequence[LocomoHistory],
    sizes: Sequence[int],
    per_customer: int,
    longest: int,
    searches: int,
) -> Report:
    questions = await _store_seeds(memory, histories)
    rows = []
    stored = 0
    for size in sizes:
        customers = await _fill(memory, f"of-{size}-", max(1, (size - stored) // per_customer), per_customer)
        stored += len(customers) * per_customer
        rows.append(await _timed(memory, customers, per_customer, questions, searches))
    for row in rows:
        row["p95_ratio"] = ratio(row["p95_ms"], rows[0]["p95_ms"])
    if longest:
        rows.append(await _timed(memory, await _fill(memory, "longest-", 1, longest), longest, questions, searches))
    source = "LoCoMo's turns and questions" if histories else "made-up sentences"
    notes = [
        f"One search at a time, each for a random customer. Episodes are copies, made by SQL, of {source}.",
        "The ratio is to the first row.",
    ]
    return Report("Time to search one customer's memory", rows, notes)


async def _store_seeds(memory: MemoryClient, histories: Sequence[LocomoHistory]) -> list[str]:
    """Stores the episodes that the rest are copied from. Returns questions to ask."""
    questions = [question.text for history in histories for question in history.questions]
    if not histories:
        things = ("order", "delivery", "invoice", "appointment", "repair", "contract", "password", "refund")
        states = ("was late", "had been cancelled", "needed changing", "cost more than expected", "had gone missing")
        replies = ("someone would call back", "it would take a week", "a letter was on its way", "nothing was due")
        episodes = [
            {"id": str(n), "at": "2024-01-01", "channel": "chat", "text": text}
            for n, text in enumerate(
                f"You said that your {thing} {state}, and were told that {reply}."
                for thing, state, reply in product(things, states, replies)
            )
        ]
        await memory.add("history-made-up", episodes)
        questions = [f"What did you tell me when my {thing} {state}?" for thing, state in product(things, states)]
    await memory.postgres.execute(
        """CREATE TEMPORARY TABLE seeds AS SELECT row_number() OVER () - 1 AS number, text, embedding
           FROM episodes WHERE customer_id NOT LIKE '%-questions';
           ANALYZE seeds"""
    )
    return questions


async def _fill(memory: MemoryClient, prefix: str, customers: int, per_customer: int) -> list[str]:
    names = [f"{prefix}{number}" for number in range(customers)]
    await memory.postgres.execute("INSERT INTO customers (tenant, id) SELECT %s, unnest(%s::text[])", (TENANT, names))
    await memory.postgres.execute("ANALYZE customers")
    total = customers * per_customer

    async def insert(first: int) -> None:
        span = {"first": first, "last": min(first + ROWS_AT_ONCE, total) - 1}
        await memory.postgres.execute(_FILL, {"tenant": TENANT, "prefix": prefix, "customers": customers} | span)

    await work_through(f"Storing {total:,} episodes", range(0, total, ROWS_AT_ONCE), [insert])
    # What Postgres would otherwise do by itself in the middle of the timing.
    await memory.postgres.execute("VACUUM ANALYZE episodes")
    await memory.postgres.execute("CHECKPOINT")
    return names


async def _timed(
    memory: MemoryClient, customers: Sequence[str], per_customer: int, questions: Sequence[str], searches: int
) -> dict[str, Any]:
    chance = random.Random(0)
    times_ms = []
    for _ in range(WARM_UP + searches):
        customer, question = chance.choice(customers), chance.choice(questions)
        started = time.perf_counter()
        found = await memory.search(customer, question, AGENTS_RESULTS)
        times_ms.append((time.perf_counter() - started) * 1000)
        if len(found) != min(AGENTS_RESULTS, per_customer):
            raise BenchError(f"A search of {per_customer} episodes gave {len(found)} results.")
    [(stored,)] = await (await memory.postgres.execute("SELECT count(*) FROM episodes")).fetchall()
    return {
        "episodes": stored,
        "of_this_customer": per_customer,
        "searches": searches,
        "p50_ms": percentile(times_ms[WARM_UP:], 50),
        "p95_ms": percentile(times_ms[WARM_UP:], 95),
    }
