"""Filling a tenant's log. Samples go in through the tables' triggers; the rest are copies of them, made by SQL."""

import hashlib
import random
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from bench.console.samples import make_sample
from sameline.testing.progress import work_through

DAYS = 88
SAMPLES = 1000
CONVERSATIONS_EACH = 4
AT_ONCE = 5000
RARE_WORD = "kingfisher"
"""Said only in the oldest conversation."""

Postgres = psycopg.AsyncConnection[tuple[Any, ...]]

_FIRST_NAMES = ["Amara", "Ben", "Chloe", "Dev", "Elena", "Farid", "Grace", "Hugh", "Imogen", "Jamal", "Kasia"]
_LAST_NAMES = ["Okafor", "Whitlock", "Nair", "Brennan", "Kowalski", "Haddad", "Thorne", "Mensah", "Lindqvist", "Pryce"]
_WEEKDAY_WEIGHTS = (13, 11, 10, 10, 9, 5, 3)

_CUSTOMERS = """
    WITH made AS (
        INSERT INTO customers (tenant, id, name, postcode, created_at)
        SELECT %(tenant)s, 'c' || n,
               (%(first)s::text[])[1 + n %% cardinality(%(first)s::text[])] || ' '
                   || (%(last)s::text[])[1 + n %% cardinality(%(last)s::text[])],
               'LS' || 1 + n %% 28 || ' ' || n %% 10 || 'ZZ', now() - interval '90 days' - n * interval '1 hour'
        FROM generate_series(0, %(customers)s - 1) AS n RETURNING id, name
    )
    INSERT INTO identifiers (tenant, customer_id, kind, value, proved)
    SELECT %(tenant)s, id, kind, value, true FROM made, LATERAL (VALUES
        ('phone', '+447700900' || lpad(right(substr(id, 2), 3), 3, '0')),
        ('email', replace(lower(name), ' ', '.') || substr(id, 2) || '@example.com')
    ) AS own (kind, value)
"""
_PLAN = """
    CREATE TEMPORARY TABLE plan (
        n integer PRIMARY KEY, id text, sample_id text, at timestamptz, customer text, sample jsonb
    )
"""
_CONVERSATION = """
    INSERT INTO conversations (tenant, id, channel, customer_id, confirmed, candidates, evidence,
                               started_at, seen_at, ended_at, summarised_at, end_reason)
    SELECT %(tenant)s, plan.id, origin.sample ->> 'channel', plan.customer, (origin.sample #> '{gate,open}')::boolean,
           array_remove(ARRAY[plan.customer], NULL), origin.sample #> '{gate,evidence}',
           plan.at, ended, ended, ended, 'customer_ended'
    FROM plan JOIN plan AS origin ON origin.id = plan.sample_id,
         LATERAL (SELECT plan.at + jsonb_array_length(origin.sample -> 'turns') * interval '17 s' AS ended) AS ending
    WHERE plan.n BETWEEN %(first)s AND %(last)s ORDER BY plan.n
"""
_OF_SAMPLES = (
    _CONVERSATION,
    """INSERT INTO turns (tenant, conversation_id, number, at, customer_text, agent_text, kind, unanswered,
                          memory_block, timings_ms)
       SELECT %(tenant)s, id, number, plan.at + number * interval '17 s', customer_text, agent_text, 'talk', unanswered,
              memory_block, timings_ms
       FROM plan, jsonb_populate_recordset(NULL::turns, sample -> 'turns')
       WHERE sample IS NOT NULL ORDER BY n, number""",
    """INSERT INTO audit (tenant, at, event, conversation_id, turn, detail)
       SELECT %(tenant)s, at, 'gate', id, generate_series(0, jsonb_array_length(sample -> 'turns') - 1),
              sample -> 'gate'
       FROM plan WHERE sample IS NOT NULL
       UNION ALL
       SELECT %(tenant)s, at, sample ->> 'hand_off', id, jsonb_array_length(sample -> 'turns') - 1, '{}'
       FROM plan WHERE sample ->> 'hand_off' IS NOT NULL""",
)
_COPIED = """FROM plan JOIN {} AS source ON (source.tenant, conversation_id) = (%(tenant)s, sample_id)
             WHERE n BETWEEN %(first)s AND %(last)s ORDER BY n"""
_TURN = "number, customer_text, agent_text, kind, unanswered, memory_block, timings_ms"
_DIGEST = "channel, turns, unanswered, gate, hand_off, spoken_ms, written_ms, indexed_bytes, opening, terms"
_OF_COPIES = (
    _CONVERSATION,
    f"""INSERT INTO turns (tenant, conversation_id, at, {_TURN})
        SELECT tenant, plan.id, plan.at + number * interval '17 s', {_TURN} {_COPIED.format("turns")}""",
    f"""INSERT INTO audit (tenant, conversation_id, at, event, turn, detail)
        SELECT tenant, plan.id, plan.at, event, turn, detail {_COPIED.format("audit")}""",
    f"""INSERT INTO digests (tenant, conversation_id, started_at, {_DIGEST})
        SELECT tenant, plan.id, plan.at, {_DIGEST} {_COPIED.format("digests")}""",
)


def conversation_id(number: int) -> str:
    """Numbered from the oldest."""
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


async def fill(postgres: Postgres, tenant: str, conversations: int) -> None:
    """`postgres` must be a superuser's connection, in autocommit."""
    samples, customers = min(SAMPLES, conversations), conversations // CONVERSATIONS_EACH
    names = {"first": _FIRST_NAMES, "last": _LAST_NAMES}
    await postgres.execute(_CUSTOMERS, {"tenant": tenant, "customers": customers} | names)
    await postgres.execute(_PLAN)
    await _plan(postgres, conversations, samples, customers)
    await postgres.execute("CREATE INDEX ON plan (id); ANALYZE plan, customers")

    async def insert(statements: tuple[str, ...], first: int, last: int) -> None:
        for statement in statements:
            await postgres.execute(statement, {"tenant": tenant, "first": first, "last": last}, prepare=False)

    await insert(_OF_SAMPLES, 0, samples - 1)
    await postgres.execute("ANALYZE turns, audit, digests; SET session_replication_role = replica")
    await work_through(
        f"Storing {conversations:,} conversations",
        range(samples, conversations, AT_ONCE),
        [lambda first: insert(_OF_COPIES, first, first + AT_ONCE - 1)],
    )
    await postgres.execute("RESET session_replication_role; DROP TABLE plan")
    # What Postgres would otherwise do by itself in the middle of the timing.
    await postgres.execute("VACUUM ANALYZE")
    await postgres.execute("CHECKPOINT")


async def _plan(postgres: Postgres, conversations: int, samples: int, customers: int) -> None:
    chance = random.Random(0)
    made = [make_sample(chance) for _ in range(samples)]
    made[0].turns[1]["customer_text"] = f"There is a {RARE_WORD} nesting in the flue"
    async with postgres.cursor().copy("COPY plan FROM STDIN") as copy:
        for number, at in enumerate(_times(chance, conversations)):
            origin = number if number < samples else chance.randrange(1, samples)
            customer = f"c{chance.randrange(customers)}" if made[origin].known else None
            sample = Jsonb(asdict(made[origin])) if origin == number else None
            await copy.write_row((number, conversation_id(number), conversation_id(origin), at, customer, sample))


def _times(chance: random.Random, count: int) -> list[datetime]:
    """In order, with quiet weekends."""
    end = datetime.now(UTC) - timedelta(minutes=10)
    days = [end - timedelta(ago) for ago in range(DAYS)]
    busy = Counter(chance.choices(days, [_WEEKDAY_WEIGHTS[day.weekday()] for day in days], k=count))
    return sorted(day - timedelta(hours=chance.uniform(0, 12)) for day in busy.elements())
