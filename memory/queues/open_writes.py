"""The idempotency keys of writes whose outcome the customer has not been told, so that asking again repeats nothing."""

from collections.abc import Collection
from datetime import timedelta

from memory.stores.database import Transaction

LIFE = timedelta(hours=24)
"""As long as payment providers keep a key."""


async def key_for(tx: Transaction, digest: bytes, fresh: str, settled: Collection[str]) -> str:
    """The key that this write is open under, or else `fresh`. `settled` are keys whose closing is still queued."""
    found = await tx.execute(
        """INSERT INTO open_writes AS old (digest, key) VALUES (%(digest)s, %(fresh)s)
           ON CONFLICT (digest, tenant) DO UPDATE SET at = now(), key = CASE
               WHEN old.at > now() - %(life)s AND old.key <> ALL(%(settled)s) THEN old.key ELSE excluded.key END
           RETURNING key""",
        {"digest": digest, "fresh": fresh, "life": LIFE, "settled": list(settled)},
    )
    return str((await found.fetchall())[0]["key"])


async def close(tx: Transaction, digest: bytes, key: str) -> None:
    await tx.execute("DELETE FROM open_writes WHERE digest = %s AND key = %s", (digest, key))
