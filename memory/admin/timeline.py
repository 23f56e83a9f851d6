"""One customer's history as an operator reads it: across channels, in order, and with what each fact rests on."""

from typing import Any

from memory.customers.audit import audit
from memory.errors import NotFound
from memory.facts.store import list_facts
from memory.stores.database import Transaction

_ENTRIES = """
    SELECT 'conversation' AS kind, id, conversations.started_at AS at, conversations.channel,
           coalesce((SELECT string_agg(text, ' ' ORDER BY at) FROM episodes
                     WHERE conversation_id = conversations.id AND deleted_at IS NULL), opening) AS text,
           jsonb_build_object('confirmed', confirmed, 'live', ended_at IS NULL, 'gate', gate, 'hand_off', hand_off)
               AS detail
    FROM conversations JOIN digests ON conversation_id = id WHERE customer_id = %(customer)s
    UNION ALL
    SELECT 'episode', id, at, channel, text, jsonb_build_object('confirmed', confirmed) FROM episodes
    WHERE customer_id = %(customer)s AND deleted_at IS NULL
      AND NOT EXISTS (SELECT FROM conversations WHERE conversations.id = conversation_id)
    UNION ALL
    SELECT 'record', reference, created_at, channel, summary, jsonb_build_object('kind', kind) FROM records
    WHERE customer_id = %(customer)s
    UNION ALL
    SELECT 'consent', id::text, at, channel, words, jsonb_build_object('granted', granted, 'effective', effective)
    FROM consents WHERE customer_id = %(customer)s
    UNION ALL
    SELECT 'event', id::text, at, NULL, event, detail || jsonb_build_object('actor', actor) FROM audit
    WHERE customer_id = %(customer)s
      AND event NOT IN ('consent', 'customer_added', 'record_stored', 'episodes_imported')
"""


async def timeline(tx: Transaction, customer_id: str, limit: int, offset: int) -> list[dict[str, Any]]:
    """Newest first. An episode stands alone if it was imported, or has outlived its conversation's log."""
    found = await tx.execute(
        f"{_ENTRIES} ORDER BY at DESC, kind, id LIMIT %(limit)s OFFSET %(offset)s",
        {"customer": customer_id, "limit": limit, "offset": offset},
    )
    return await found.fetchall()


async def facts_with_sources(tx: Transaction, customer_id: str, replaced: bool) -> list[dict[str, Any]]:
    """A source that has expired is left out. One whose episode is yet to be written has no text."""
    facts = await list_facts(tx, customer_id, replaced)
    found = await tx.execute(
        """SELECT source AS id, coalesce(at, started_at) AS at, text, conversations.id AS conversation_id,
                  coalesce(episodes.channel, conversations.channel) AS channel
           FROM unnest(%(sources)s::text[]) AS source
           LEFT JOIN episodes ON (episodes.customer_id, episodes.id) = (%(customer)s, source) AND deleted_at IS NULL
           LEFT JOIN conversations
               ON (conversations.customer_id, conversations.id) = (%(customer)s, coalesce(conversation_id, source))
           WHERE coalesce(at, started_at) IS NOT NULL""",
        {"customer": customer_id, "sources": list({source for fact in facts for source in fact.source_episodes})},
    )
    sources = {row["id"]: row for row in await found.fetchall()}
    return [
        vars(fact) | {"sources": [sources[each] for each in fact.source_episodes if each in sources]} for fact in facts
    ]


async def retire_fact(tx: Transaction, customer_id: str, fact_id: str) -> None:
    """As if replaced by nothing, so that promotion does not bring it back from the same episodes."""
    retired = await tx.execute(
        """UPDATE facts SET replaced_at = now()
           WHERE customer_id = %s AND id = %s AND replaced_at IS NULL AND deleted_at IS NULL""",
        (customer_id, fact_id),
    )
    if not retired.rowcount:
        raise NotFound(f"The customer {customer_id!r} has no current fact {fact_id!r}.")
    await audit(tx, "fact_removed", customer_id, fact=fact_id)
