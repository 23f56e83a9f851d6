"""Loading what a customer has given before: the details on file, and the values and wishes in their memory."""

from memory.disclosure import EarlierCall, Given, Preference
from memory.stores.database import Transaction

MAX_CALLS = 20
MAX_PREFERENCES = 400


async def load_given(tx: Transaction, customer_id: str) -> Given:
    return Given(await _on_file(tx, customer_id), await _calls(tx, customer_id), await _preferences(tx, customer_id))


async def _on_file(tx: Transaction, customer_id: str) -> dict[str, str]:
    found = await tx.execute(
        """(SELECT DISTINCT ON (kind) kind, value FROM identifiers
            WHERE customer_id = %(customer)s AND proved AND kind IN ('phone', 'email')
            ORDER BY kind, merged_from IS NOT NULL, created_at)
           UNION ALL SELECT 'name', name FROM customers WHERE id = %(customer)s
           UNION ALL SELECT 'postcode', postcode FROM customers WHERE id = %(customer)s""",
        {"customer": customer_id},
    )
    return {row["kind"]: row["value"] for row in await found.fetchall() if row["value"]}


async def _calls(tx: Transaction, customer_id: str) -> tuple[EarlierCall, ...]:
    found = await tx.execute(
        """SELECT at, calls, record_references FROM episodes
           WHERE customer_id = %s AND confirmed AND deleted_at IS NULL AND archived_at IS NULL AND calls <> '[]'
           ORDER BY at DESC, position DESC LIMIT %s""",
        (customer_id, MAX_CALLS),
    )
    calls = [
        EarlierCall(
            call["name"],
            {name: value for name, value in call["arguments"].items() if value not in row["record_references"]},
            row["at"],
        )
        for row in await found.fetchall()
        for call in reversed(row["calls"])
        if call["status"] == "done" and call["arguments"]
    ]
    return tuple(calls[:MAX_CALLS])


async def _preferences(tx: Transaction, customer_id: str) -> tuple[Preference, ...]:
    found = await tx.execute(
        """SELECT text, replaced_at AS retired_at FROM facts WHERE customer_id = %s AND deleted_at IS NULL
           ORDER BY said_at DESC, id LIMIT %s""",
        (customer_id, MAX_PREFERENCES),
    )
    return tuple(Preference(**row) for row in await found.fetchall())
