"""Finding what is relevant in one customer's memory.

Postgres measures every live episode and fact of that customer against the question, and `ranking` orders them.
The cost follows the size of one customer's history and not the tenant's, and no approximate index can miss a row.
"""

import asyncio
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, tzinfo
from itertools import chain, zip_longest
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from memory.embeddings.embedder import Embedder
from memory.errors import InvalidInput
from memory.facts.corrections import retired_facts, without_retired
from memory.recall import ranking
from memory.stores.database import Database, Transaction
from memory.stores.vectors import halfvec
from memory.text.pinning import period_asked_about

MAX_RESULTS = 1000
QUESTION_CHARACTERS = 2000
QUESTION_WORDS = 32


@dataclass(frozen=True)
class Item:
    id: str
    kind: Literal["episode", "fact"]
    text: str
    at: datetime
    channel: str | None = None
    record_references: tuple[str, ...] = ()


_LIVE_EPISODES = (
    "episodes WHERE customer_id = %(customer)s AND confirmed AND deleted_at IS NULL AND archived_at IS NULL"
)
_LIVE_FACTS = "facts WHERE customer_id = %(customer)s AND deleted_at IS NULL AND replaced_at IS NULL"
_EPISODE = "id, 'episode' AS kind, text, at, channel, record_references"
_FACT = "id, 'fact' AS kind, text, said_at AS at, NULL::text AS channel, '{}'::text[] AS record_references"

# Packed as bytes, since a long history would take longer to parse as rows than to scan.
_MEASURES = """
    float4send((-(embedding <#> %(vector)s::halfvec))::real) || int4send(length(terms)) || int8send(
        CASE WHEN terms @@ (SELECT string_agg(query::text, '|')::tsquery FROM words)
        THEN (SELECT bit_or(flag) FROM words WHERE terms @@ query) ELSE 0 END
    )
"""
_FACT_LAYOUT = [("cosine", ">f4"), ("length", ">i4"), ("words", ">i8")]
_EPISODE_LAYOUT = [*_FACT_LAYOUT, ("position", ">i8"), ("at_s", ">f8")]
_MEASURE = f"""
    WITH words AS MATERIALIZED (
        SELECT array_to_tsvector(ARRAY[lexeme])::text::tsquery AS query, 1::bigint << (number - 1)::int AS flag
        FROM unnest(tsvector_to_array(to_tsvector('english', %(question)s))) WITH ORDINALITY AS word (lexeme, number)
        LIMIT {QUESTION_WORDS}
    )
    SELECT {_FACT}, {_MEASURES} AS measures FROM {_LIVE_FACTS}
    UNION ALL
    SELECT NULL, 'episode', NULL, NULL, NULL, NULL,
        string_agg({_MEASURES} || int8send(position) || float8send(date_part('epoch', at)), '')
    FROM {_LIVE_EPISODES}
"""


async def search(
    database: Database,
    embedder: Embedder,
    tenant: str,
    customer_id: str,
    question: str,
    channel: str | None = None,
    k: int = 10,
    timezone: tzinfo = UTC,
) -> list[Item]:
    """The best `k` of the customer's confirmed, live episodes and facts, taken in turn from each."""
    if not 1 <= k <= MAX_RESULTS:
        raise InvalidInput(f"k must be from 1 to {MAX_RESULTS}.")
    question = question[:QUESTION_CHARACTERS].replace("\0", " ")
    vector = await embedder.embed_question(f"{question} ({channel})" if channel else question)
    asked = {"customer": customer_id, "question": question, "vector": halfvec(vector)}
    async with database.tenant(tenant) as tx:
        # Not prepared: a plan made for a typical customer is a poor one for a long history.
        rows = await (await tx.execute(_MEASURE, asked, binary=True, prepare=False)).fetchall()
        fact_rows = [row for row in rows if row["kind"] == "fact"]
        packed = next(row["measures"] for row in rows if row["kind"] == "episode")
        measures = np.frombuffer(packed or b"", _EPISODE_LAYOUT)
        chosen = await asyncio.to_thread(_best_episodes, measures, question, timezone, k) if packed else measures
        found = await tx.execute(
            f"""SELECT {_EPISODE} FROM {_LIVE_EPISODES} AND position = ANY(%(positions)s::bigint[])
                ORDER BY array_position(%(positions)s::bigint[], position)""",
            {"customer": customer_id, "positions": chosen["position"].tolist()},
        )
        episodes = await _corrected(tx, customer_id, [_item(row) for row in await found.fetchall()])
    if not fact_rows:
        return episodes
    fact_measures = np.frombuffer(b"".join(row["measures"] for row in fact_rows), _FACT_LAYOUT)
    facts = [_item(fact_rows[index]) for index in ranking.best(_relevance(fact_measures), k)]
    episode_leads = len(chosen) > 0 and chosen["cosine"][0] > fact_measures["cosine"].max()
    pairs = zip_longest(episodes, facts) if episode_leads else zip_longest(facts, episodes)
    return [item for item in chain.from_iterable(pairs) if item][:k]


async def latest(tx: Transaction, customer_id: str, episodes: int = 5, facts: int = 10) -> list[Item]:
    """The newest episodes and then the newest facts, each newest first."""
    found = await tx.execute(
        f"""(SELECT {_EPISODE} FROM {_LIVE_EPISODES} ORDER BY at DESC, position DESC LIMIT %(episodes)s)
            UNION ALL (SELECT {_FACT} FROM {_LIVE_FACTS} ORDER BY said_at DESC, id LIMIT %(facts)s)""",
        {"customer": customer_id, "episodes": episodes, "facts": facts},
    )
    return await _corrected(tx, customer_id, [_item(row) for row in await found.fetchall()])


async def _corrected(tx: Transaction, customer_id: str, items: list[Item]) -> list[Item]:
    if not (retired := await retired_facts(tx, customer_id) if items else []):
        return items

    def corrected(item: Item) -> Item:
        return (
            item if item.kind == "fact" else replace(item, text=without_retired(item.id, item.at, item.text, retired))
        )

    return await asyncio.to_thread(lambda: [item for item in map(corrected, items) if item.text])


def _best_episodes(measures: NDArray[np.void], question: str, timezone: tzinfo, k: int) -> NDArray[np.void]:
    def midnight_s(day: date) -> float:
        return datetime.combine(day, time(), timezone).timestamp()

    ordered = measures[np.lexsort((measures["position"], measures["at_s"]))]
    times_s = ordered["at_s"].astype(np.float64)
    in_period = np.zeros(len(ordered), np.bool_)
    for first, after in period_asked_about(question, datetime.now(timezone).date()):
        in_period |= (times_s >= midnight_s(first)) & (times_s < midnight_s(after))
    return ordered[ranking.best(ranking.in_context(_relevance(ordered), times_s, in_period), k)]


def _relevance(measures: NDArray[np.void]) -> ranking.Scores:
    words = measures["words"].astype(np.int64)
    matches = (words[:, None] >> np.arange(int(words.max()).bit_length()) & 1).astype(np.bool_)
    return ranking.relevance(measures["cosine"].astype(np.float64), matches, measures["length"].astype(np.float64))


def _item(row: dict[str, Any]) -> Item:
    return Item(row["id"], row["kind"], row["text"], row["at"], row["channel"], tuple(row["record_references"]))
