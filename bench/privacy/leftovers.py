"""Looking through every row of every table, and every Redis key, for what should have been forgotten."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain

import psycopg
from psycopg import sql
from redis import Redis

from bench.harness.stores_process import RunningStores
from sameline.testing.errors import BenchError

STALLED_S = 90.0
"""Longer than the gateway takes to queue again what an outage made it drop."""
_TO_WORDS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256)).lower()
_OWED = "SELECT FROM sameline.conversations WHERE summarised_at IS NULL AND ended_at IS NOT NULL"
_TABLES = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"


@dataclass
class Scan:
    rows: int = 0
    """And keys."""
    found: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each thing that was looked for: the tables that hold it, each with one such row."""


def wait_for_background_work(stores: RunningStores) -> None:
    """Blocks until every conversation that has ended has its episode, since a late write could bring something back."""
    fewest, give_up_at = float("inf"), 0.0
    with psycopg.connect(stores.database_url, autocommit=True) as connection:
        while owed := connection.execute(_OWED).rowcount:
            if owed < fewest:
                fewest, give_up_at = owed, time.monotonic() + STALLED_S
            elif time.monotonic() > give_up_at:
                raise BenchError(f"The gateway has stopped writing episodes, with {owed} still owed.")
            time.sleep(0.5)


def scan(stores: RunningStores, sought: Collection[str]) -> Scan:
    """Blocks. Letter case and punctuation make no difference, and a number is found with or without its country."""
    by_word: defaultdict[bytes, list[tuple[bytes, str]]] = defaultdict(list)
    for thing in sought:
        for spelling in {thing, thing[-10:]} if thing.startswith("+") else {thing}:
            words = spelling.encode().translate(_TO_WORDS).split()
            by_word[max(words, key=len)].append((b" %b " % b" ".join(words), thing))
    result, telling = Scan(), frozenset(by_word)
    for place, row in chain(_rows(stores.database_url), _keys(stores.redis_url)):
        result.rows += 1
        words = row.replace(b"\\n", b" ").translate(_TO_WORDS).split()
        if met := telling.intersection(words):
            text = b" %b " % b" ".join(words)
            for phrase, thing in chain.from_iterable(by_word[word] for word in met):
                if phrase in text:
                    result.found.setdefault(thing, {}).setdefault(place, row[:600].decode(errors="replace"))
    return result


def _rows(url: str) -> Iterator[tuple[str, bytes]]:
    """As the superuser, from whom row-level security hides nothing."""
    with psycopg.connect(url) as connection:
        for schema, table in connection.execute(_TABLES).fetchall():
            statement = sql.SQL("COPY (SELECT * FROM {}) TO STDOUT").format(sql.Identifier(schema, table))
            with connection.cursor().copy(statement) as rows:
                for row in rows:
                    yield table, bytes(row)


def _keys(url: str) -> Iterator[tuple[str, bytes]]:
    """A key's dump holds its value whatever its type, once compression is off."""
    with Redis.from_url(url) as redis:
        redis.config_set("rdbcompression", "no")
        for key in redis.scan_iter(count=1000):
            value = redis.get(key) if redis.type(key) == b"string" else redis.dump(key)
            yield "Redis", b"%b %b" % (key, value or b"")
