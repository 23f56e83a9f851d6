"""What points a conversation to customers, when a store's failure kept it from being looked up.

A forget finds conversations by the customers whom they point to, so these are looked up before the log is written.
"""

from dataclasses import dataclass, field
from datetime import datetime

from memory.customers.identifiers import Identifier
from memory.customers.profiles import holders_of, names_at
from memory.stores.database import Transaction
from memory.text.name_matching import is_name


@dataclass(frozen=True)
class Lead:
    at: datetime
    identifiers: list[Identifier] = field(default_factory=list)
    logins: list[str] = field(default_factory=list)
    name_and_postcode: tuple[str, str] | None = None

    async def customers(self, tx: Transaction) -> set[str]:
        known = await tx.execute("SELECT id FROM customers WHERE id = ANY(%s)", (self.logins,))
        found = {row["id"] for row in await known.fetchall()}
        for identifier in self.identifiers:
            found |= {holder.customer_id for holder in await holders_of(tx, identifier)}
        if self.name_and_postcode:
            given, postcode = self.name_and_postcode
            found |= {who for who, name in (await names_at(tx, postcode)).items() if is_name(given, name)}
        return found

    async def may_be_to_someone_forgotten(self, tx: Transaction) -> bool:
        """Nothing is kept of whom an erasure was for, so any since then may have been."""
        erased = await tx.execute("SELECT FROM audit WHERE event = 'erased' AND at >= %s LIMIT 1", (self.at,))
        return bool(erased.rowcount)
