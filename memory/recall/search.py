"""Finding what is relevant in one customer's memory.

Postgres measures every live episode and fact of that customer against the question, and `ranking` orders them.
The cost follows the size of one customer's history and not the tenant's, and no approximate index can miss a row.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import chain, zip_longest
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from memory.embeddings.embedder import Embedder
from memory.embeddings.word_vectors import WordVectors
from memory.errors import InvalidInput
from memory.facts.corrections import Retired, retired_facts, without_retired
from memory.recall import ranking
from memory.stores.database import Database, Transaction
from memory.stores.vectors import halfvec
from memory.text.pinning import days_asked_about, period_asked_about

MAX_RESULTS = 1000
QUESTION_CHARACTERS = 2000
QUESTION_WORDS = 32
READ_CHARACTERS = 1000
"""Of each episode on the shortlist."""
_PLANNED_AHEAD, _TOLD_WITHIN = timedelta(days=1), timedelta(days=4)
"""How long before and after a day it is likely to be spoken of."""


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
        shortlist = await asyncio.to_thread(_Shortlist, packed, question, timezone, k) if packed else None
        found = await tx.execute(
            f"SELECT position, {_EPISODE} FROM {_LIVE_EPISODES} AND position = ANY(%(positions)s::bigint[])",
            {"customer": customer_id, "positions": shortlist.positions if shortlist else []},
            binary=True,
        )
        by_position = {row["position"]: _item(row) for row in await found.fetchall()}
        retired = await retired_facts(tx, customer_id)
    chosen = await asyncio.to_thread(shortlist.best, by_position, embedder.words) if shortlist else []
    episodes = await _corrected([item for item, _ in chosen], retired)
    if not fact_rows:
        return episodes
    measures = np.frombuffer(b"".join(row["measures"] for row in fact_rows), _FACT_LAYOUT)
    scores = ranking.relevance(measures["cosine"].astype(np.float64), _matches(measures))
    facts = [_item(fact_rows[index]) for index in ranking.best(scores, k)]
    episode_leads = bool(chosen) and chosen[0][1] > measures["cosine"].max()
    pairs = zip_longest(episodes, facts) if episode_leads else zip_longest(facts, episodes)
    return [item for item in chain.from_iterable(pairs) if item][:k]


async def latest(tx: Transaction, customer_id: str, episodes: int = 5, facts: int = 10) -> list[Item]:
    """The newest episodes and then the newest facts, each newest first."""
    found = await tx.execute(
        f"""(SELECT {_EPISODE} FROM {_LIVE_EPISODES} ORDER BY at DESC, position DESC LIMIT %(episodes)s)
            UNION ALL (SELECT {_FACT} FROM {_LIVE_FACTS} ORDER BY said_at DESC, id LIMIT %(facts)s)""",
        {"customer": customer_id, "episodes": episodes, "facts": facts},
    )
    items = [_item(row) for row in await found.fetchall()]
    return await _corrected(items, await retired_facts(tx, customer_id) if items else [])


async def _corrected(items: list[Item], retired: list[Retired]) -> list[Item]:
    if not retired:
        return items

    def corrected(item: Item) -> Item:
        return (
            item if item.kind == "fact" else replace(item, text=without_retired(item.id, item.at, item.text, retired))
        )

    return await asyncio.to_thread(lambda: [item for item in map(corrected, items) if item.text])


class _Shortlist:
    """The episodes that are worth reading, by what Postgres measured. Making one blocks."""

    def __init__(self, packed: bytes, question: str, timezone: tzinfo, k: int) -> None:
        measures = np.frombuffer(packed, _EPISODE_LAYOUT)
        ordered = measures[np.lexsort((measures["position"], measures["at_s"]))]
        times_s, today = ordered["at_s"].astype(np.float64), datetime.now(timezone).date()
        days = [(day - _PLANNED_AHEAD, day + _TOLD_WITHIN) for day in days_asked_about(question, today)]
        self._question, self._k = question, k
        self._episodes = ranking.Measured(
            cosines=ordered["cosine"].astype(np.float64),
            matches=_matches(ordered),
            lengths=ordered["length"].astype(np.float64),
            times_s=times_s,
            in_period=_within(times_s, period_asked_about(question, today), timezone),
            on_day=_within(times_s, days, timezone),
        )
        self._scores = ranking.weighed(ranking.first_signs(self._episodes))
        self._places = ranking.shortlist(self._scores, self._episodes.sessions, k)
        self.positions: list[int] = ordered["position"][self._places].tolist()

    def best(self, by_position: Mapping[int, Item], words: WordVectors) -> list[tuple[Item, float]]:
        """Blocks. Each with its cosine. One that has been deleted since it was measured is left out."""
        places = self._places[[position in by_position for position in self.positions]]
        if not (items := [by_position[position] for position in self.positions if position in by_position]):
            return []
        texts = [item.text[:READ_CHARACTERS] for item in items]
        signs = ranking.text_signs(self._question, texts, words.match(self._question, texts), places, self._episodes)
        order = ranking.best(self._scores[places] + ranking.weighed(signs), self._k)
        return [(items[index], float(self._episodes.cosines[places[index]])) for index in order]


def _within(times_s: ranking.Scores, spans: list[tuple[date, date]], timezone: tzinfo) -> ranking.Flags:
    inside = np.zeros(len(times_s), np.bool_)
    for span in spans:
        start_s, end_s = (datetime.combine(day, time(), timezone).timestamp() for day in span)
        inside |= (times_s >= start_s) & (times_s < end_s)
    return inside


def _matches(measures: NDArray[np.void]) -> ranking.Flags:
    words = measures["words"].astype(np.int64)
    return (words[:, None] >> np.arange(int(words.max()).bit_length()) & 1).astype(np.bool_)


def _item(row: dict[str, Any]) -> Item:
    return Item(row["id"], row["kind"], row["text"], row["at"], row["channel"], tuple(row["record_references"]))
