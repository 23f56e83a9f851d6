"""Which nodes are alive. Postgres's clock alone decides, so theirs need not agree."""

from datetime import timedelta

from memory.stores.database import Transaction

LEASE = timedelta(seconds=10)


def is_alive(column: str) -> str:
    """A condition, in SQL, on a column that names a node."""
    return f"EXISTS (SELECT FROM nodes WHERE nodes.id = {column} AND alive_until > now())"


async def renew(tx: Transaction, node: str) -> None:
    await tx.execute(
        """WITH gone AS (DELETE FROM nodes WHERE alive_until < now() - interval '1 day' AND id <> %(node)s)
           INSERT INTO nodes (id, alive_until) VALUES (%(node)s, now() + %(lease)s)
           ON CONFLICT (tenant, id) DO UPDATE SET alive_until = excluded.alive_until""",
        {"node": node, "lease": LEASE},
    )


async def retire(tx: Transaction, node: str) -> None:
    await tx.execute("DELETE FROM nodes WHERE id = %s", (node,))
