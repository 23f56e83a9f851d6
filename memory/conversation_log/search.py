"""Finding conversations for an operator: by what was said, by who said it, and by how they went."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from memory.customers.profiles import matching_customers
from memory.errors import InvalidInput
from memory.stores.database import Transaction

GateOutcome = Literal["verified", "withheld", "unknown", "conflict", "store_down"]
Status = Literal["live", "taken_over", "unanswered", "handed_off"]

MAX_CUSTOMERS_MATCHED = 200


@dataclass(frozen=True)
class Wanted:
    words: str = ""
    """As in a web search, with "phrases", `or` and `-not`. Or a customer's name, number or address, or an id."""
    customer: str | None = None
    channel: str | None = None
    status: Status | None = None
    gate: GateOutcome | None = None
    since: datetime | None = None
    until: datetime | None = None
    cursor: str | None = None
    """The `next` of the page before."""


_AMONG = "conversation_id = ANY(ARRAY(SELECT id FROM conversations WHERE {}))"
_STATUSES = {
    "live": _AMONG.format("summarised_at IS NULL AND ended_at IS NULL"),
    "taken_over": _AMONG.format("taken_over"),
    "unanswered": "unanswered > 0",
    "handed_off": "hand_off IS NOT NULL",
}
_FILTERS = {
    "customer": _AMONG.format("customer_id = %(customer)s"),
    "channel": "channel = %(channel)s",
    "gate": "gate = %(gate)s",
    "since": "started_at >= %(since)s",
    "until": "started_at <= %(until)s",
    "cursor": "(started_at, conversation_id) < (%(last_at)s, %(last_id)s)",
}
_SAID = "terms @@ %(query)s::tsquery"
_NAMED = _AMONG.format("customer_id = ANY(%(customers)s) OR id = %(words)s")
_NEWEST = "ORDER BY started_at DESC, conversation_id DESC"


async def find_conversations(
    tx: Transaction, wanted: Wanted, country: str, limit: int, offset: int = 0
) -> dict[str, Any]:
    """A page of `items`, newest first, and the cursor of the `next` page if there is one."""
    values = vars(wanted) | _position(wanted.cursor) | {"limit": limit + 1, "offset": offset}
    conditions = [condition for name, condition in _FILTERS.items() if values[name]]
    conditions += [_STATUSES[wanted.status]] if wanted.status else []
    if wanted.words:
        # Parsed first, since a prepared statement would parse it again for each row.
        parsed = await tx.execute("SELECT websearch_to_tsquery('english', %s)::text AS query", (wanted.words,))
        values |= (await parsed.fetchall())[0]
        values["customers"] = await matching_customers(tx, wanted.words, country, MAX_CUSTOMERS_MATCHED)
    pages = " UNION ".join(
        f"""(SELECT conversation_id, started_at, turns, unanswered, gate, hand_off, opening FROM digests
             WHERE {" AND ".join([match, *conditions])} {_NEWEST} LIMIT %(limit)s::bigint + %(offset)s)"""
        for match in ((_SAID, _NAMED) if wanted.words else ("true",))
    )
    excerpt = """(SELECT left(CASE WHEN to_tsvector('english', customer_text) @@ %(query)s::tsquery
                                   THEN customer_text ELSE agent_text END, 300)
                  FROM turns WHERE conversation_id = id
                   AND to_tsvector('english', customer_text || ' ' || left(agent_text, 2000)) @@ %(query)s::tsquery
                  ORDER BY number, operator_reply LIMIT 1)"""
    found = await tx.execute(
        f"""SELECT id, channel, customer_id, confirmed, page.started_at, ended_at, end_reason, taken_over,
                   (SELECT name FROM customers WHERE customers.id = customer_id) AS customer_name,
                   turns AS turn_count, unanswered, gate, hand_off, opening,
                   {excerpt if wanted.words else "NULL"} AS excerpt
            FROM (SELECT * FROM ({pages}) AS pages {_NEWEST} LIMIT %(limit)s OFFSET %(offset)s) AS page
            JOIN conversations ON id = conversation_id ORDER BY page.started_at DESC, id DESC""",
        values,
        # How best to run it depends on the values.
        prepare=False,
    )
    items = await found.fetchall()
    last = items[limit - 1] if len(items) > limit else None
    return {"items": items[:limit], "next": last and f"{last['started_at']:%Y%m%dT%H%M%S.%fZ}_{last['id']}"}


def _position(cursor: str | None) -> dict[str, Any]:
    if not cursor:
        return {}
    at, _, conversation_id = cursor.partition("_")
    try:
        return {"last_at": datetime.fromisoformat(at), "last_id": conversation_id}
    except ValueError:
        raise InvalidInput("cursor is not the `next` of an earlier page.") from None
