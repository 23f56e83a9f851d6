"""Customers who may be one person: they share a number or an address, and their names fit."""

from collections.abc import Mapping
from typing import Any

from memory.stores.database import Transaction
from memory.text.name_matching import could_be_name, fits_name, is_name, is_part_of_name, sounds_the_same

MAX_PAIRS = 20_000
"""Of customers with a number or an address in common, to look through."""

_SHARING = """identifiers mine JOIN identifiers theirs USING (tenant, kind, value)
    JOIN customers me ON (me.tenant, me.id) = (mine.tenant, mine.customer_id)
    JOIN customers them ON (them.tenant, them.id) = (theirs.tenant, theirs.customer_id)
    WHERE kind IN ('phone', 'email') AND me.id <> them.id AND NOT EXISTS (
        SELECT FROM distinct_customers WHERE one = least(me.id, them.id) AND other = greatest(me.id, them.id)
    )"""


async def provisional_duplicates(tx: Transaction, customer_id: str) -> list[str]:
    """Provisional customers with this one's whole name, at a number or an address that they are known to hold."""
    found = await tx.execute(
        f"""SELECT DISTINCT them.id, them.name, them.name_heard, me.name AS own_name FROM {_SHARING}
            AND mine.customer_id = %s AND them.provisional AND them.name IS NOT NULL
            AND (NOT mine.provisional OR me.provisional) ORDER BY them.id""",
        (customer_id,),
    )
    return [
        row["id"]
        for row in await found.fetchall()
        if is_name(row["name"], row["own_name"])
        or (row["name_heard"] and sounds_the_same(row["name"], row["own_name"]))
    ]


async def provisional_fits(tx: Transaction, customer_id: str) -> list[str]:
    """Provisional customers who have used a number of theirs under a name that fits, as John Smith fits "J Smith"."""
    found = await tx.execute(
        f"""SELECT them.id, them.name, me.name AS own_name FROM {_SHARING}
                AND mine.customer_id = %(id)s AND NOT mine.provisional AND them.provisional
            UNION SELECT them.id, them.name, me.name FROM conversations
                JOIN customers them ON them.id = customer_id JOIN customers me ON me.id = maybe_customer_id
                WHERE maybe_customer_id = %(id)s AND them.provisional
            ORDER BY 1""",
        {"id": customer_id},
    )
    return [row["id"] for row in await found.fetchall() if fits_name(row["name"] or "", row["own_name"])]


async def sharing_pairs(tx: Transaction) -> list[dict[str, Any]]:
    """Newest first. The `customer` of a pair is the one to keep: the one that is not provisional, or else the older."""
    found = await tx.execute(
        f"""SELECT me.id AS customer_id, me.name, them.id AS duplicate_id, them.name AS duplicate_name,
                   them.provisional, them.created_at, min(value) AS shared,
                   bool_or(me.name_heard OR them.name_heard) AS heard, bool_and(theirs.proved) AS proved
            FROM {_SHARING} AND (me.provisional, me.created_at, me.id) < (them.provisional, them.created_at, them.id)
                AND me.birth_date <> them.birth_date IS NOT TRUE
            GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY them.created_at DESC, 3, 1 LIMIT %s""",
        (MAX_PAIRS,),
    )
    return await found.fetchall()


def likely_duplicates(pairs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Blocks, for a long list."""
    return [{key: pair[key] for key in pair if key not in ("heard", "proved")} for pair in pairs if _is_likely(pair)]


async def mark_distinct(tx: Transaction, one: str, other: str) -> None:
    await tx.execute(
        """INSERT INTO distinct_customers (one, other)
           SELECT a.id, b.id FROM customers a, customers b
           WHERE a.id = ANY(%(both)s) AND b.id = ANY(%(both)s) AND a.id < b.id ON CONFLICT DO NOTHING""",
        {"both": [one, other]},
    )


def _is_likely(pair: Mapping[str, Any]) -> bool:
    """Two whom the business itself has put on a number are housemates, unless their whole names are the same."""
    given, kept = pair["duplicate_name"], pair["name"]
    if given is None or kept is None:
        return not pair["proved"]
    alike = fits_name(given, kept) or is_part_of_name(given, kept) or (pair["heard"] and could_be_name(given, kept))
    return is_name(given, kept) or (alike and not pair["proved"])
