"""Keys to one tenant's admin API, which can be made and revoked while the gateway runs. Only a hash is kept."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from typing import Any, Literal, get_args

from memory.customers.audit import audit
from memory.errors import InvalidInput, NotFound
from memory.stores.database import Transaction

MAX_KEYS = 100

_KEY = re.compile(r"slk\.([a-z0-9_-]+)\.[0-9a-f]{48}")
_COLUMNS = "id, name, role, created_at, used_at"

Role = Literal["read", "operate", "administer"]
"""Each may do all that those before it may."""


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    role: Role


def allows(role: Role, needed: Role) -> bool:
    return get_args(Role).index(role) >= get_args(Role).index(needed)


def tenant_of_key(token: str) -> str | None:
    """The tenant that a token claims to be a key to."""
    return match[1] if (match := _KEY.fullmatch(token)) else None


async def make_key(tx: Transaction, tenant: str, name: str, role: Role) -> dict[str, Any]:
    if len(await list_keys(tx)) >= MAX_KEYS:
        raise InvalidInput(f"A tenant can have {MAX_KEYS} keys. Revoke one first.")
    key, key_id = f"slk.{tenant}.{secrets.token_hex(24)}", secrets.token_hex(6)
    made = await tx.execute(
        f"INSERT INTO keys (id, name, role, hash) VALUES (%s, %s, %s, %s) RETURNING {_COLUMNS}",
        (key_id, name, role, _hash(key)),
    )
    await audit(tx, "key_made", key=key_id, role=role)
    return (await made.fetchall())[0] | {"key": key}


async def list_keys(tx: Transaction) -> list[dict[str, Any]]:
    return await (await tx.execute(f"SELECT {_COLUMNS} FROM keys ORDER BY created_at DESC")).fetchall()


async def revoke_key(tx: Transaction, key_id: str) -> None:
    if not (await tx.execute("DELETE FROM keys WHERE id = %s", (key_id,))).rowcount:
        raise NotFound(f"There is no key with the id {key_id}.")
    await audit(tx, "key_revoked", key=key_id)


async def use_key(tx: Transaction, key: str) -> Key | None:
    """None if it is not this tenant's. Its last use is noted to the minute, so that most requests write nothing."""
    found = await tx.execute(
        """WITH noted AS (
               UPDATE keys SET used_at = now()
               WHERE hash = %(hash)s AND (used_at IS NULL OR used_at < now() - interval '1 minute')
           ) SELECT id, name, role FROM keys WHERE hash = %(hash)s""",
        {"hash": _hash(key)},
    )
    row = await found.fetchone()
    return Key(**row) if row else None


def _hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
