"""Importing a file of customers, in time that grows with its length and no faster."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory.admin.customer_file import BadRow, Entry, read_customers
from memory.customers.audit import audit
from memory.customers.identifiers import normalise_postcode
from memory.customers.profiles import Profile, merged_away, put_customer, survivors_of
from memory.errors import InvalidInput
from memory.stores.database import Database, Transaction

BATCH = 1000

Details = dict[str, Any]
"""A `Profile` as plain data."""


@dataclass
class ImportReport:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)
    absent: list[str] = field(default_factory=list, compare=False)
    """The details that no good row has, perhaps because their column's header is not a known one."""


async def import_customers(
    database: Database, tenant: str, country: str, path: Path, progress: Callable[[int, int], None] = lambda *_: None
) -> ImportReport:
    """Good rows are stored and bad ones reported. An empty cell leaves what is already stored.

    `progress` is given the rows done and the rows in all. Raises InvalidInput if the file as a whole cannot be read.
    """
    entries, bad_rows = await asyncio.to_thread(read_customers, path, country)
    report = ImportReport(bad_rows=bad_rows)
    if entries:
        usual = [name for name in Profile.model_fields if name != "birth_date"]
        report.absent = [name for name in usual if not any(getattr(entry.profile, name) for entry in entries)]
    lines: dict[str, int] = {}
    for start in range(0, len(entries), BATCH):
        progress(start, len(entries))
        async with database.tenant(tenant) as tx:
            # A plan that was made while the tables were small reads every row of them.
            await tx.execute("DISCARD PLANS; SET LOCAL enable_seqscan = off", prepare=False)
            batch = _Batch(lines, report)
            await batch.plan(tx, entries[start : start + BATCH])
            await batch.store(tx, tenant, country)
    progress(len(entries), len(entries))
    report.bad_rows.sort(key=lambda row: row.line)
    return report


class _Batch:
    """Rows are compared with what is stored in a few queries, and the new customers are written in two."""

    def __init__(self, lines: dict[str, int], report: ImportReport) -> None:
        self._lines = lines
        """By customer id: the first line of the file that was about them."""
        self._report = report
        self._details: dict[str, Details] = {}
        self._holders: defaultdict[str, list[str]] = defaultdict(list)
        """By proved phone or e-mail: whose it is, oldest customer first."""
        self._new: dict[str, None] = {}
        self._changed: dict[str, None] = {}

    async def plan(self, tx: Transaction, entries: Sequence[Entry]) -> None:
        ids = {entry.id or _repeatable_id(entry.profile) for entry in entries}
        await self._load(tx, ids, [entry.profile for entry in entries if not entry.id])
        merged = await survivors_of(tx, ids)
        for entry in entries:
            customer_id = entry.id or self._id_for(entry.profile)
            try:
                if customer_id in merged:
                    raise merged_away(customer_id, merged[customer_id])
                self._add(customer_id, entry)
            except InvalidInput as error:
                self._report.bad_rows.append(BadRow(entry.line, str(error)))

    async def store(self, tx: Transaction, tenant: str, country: str) -> None:
        new = {name: [self._details[each][name] for each in self._new] for name in Profile.model_fields}
        await tx.execute(
            """WITH made AS (
                   INSERT INTO customers (id, name, postcode, birth_date)
                   SELECT * FROM unnest(%(id)s::text[], %(name)s::text[], %(postcode)s::text[], %(birth_date)s::date[])
                   ON CONFLICT DO NOTHING
               )
               INSERT INTO identifiers (customer_id, kind, value, proved)
               SELECT id, kind, value, true
               FROM unnest(%(id)s::text[], %(phone)s::text[], %(email)s::text[]) AS given (id, phone, email),
                    LATERAL (VALUES ('phone', phone), ('email', email)) AS contact (kind, value)
               WHERE value IS NOT NULL ON CONFLICT DO NOTHING""",
            new | {"id": list(self._new)},
            binary=True,
        )
        for customer_id in self._changed:
            await put_customer(tx, tenant, customer_id, Profile(**self._details[customer_id]), country)
        if self._new or self._changed:
            await audit(tx, "customers_imported", created=len(self._new), updated=len(self._changed))

    async def _load(self, tx: Transaction, ids: set[str], without_ids: Sequence[Profile]) -> None:
        held = await tx.execute(
            """SELECT customer_id, value FROM identifiers
               WHERE kind IN ('phone', 'email') AND value = ANY(%s) AND proved ORDER BY created_at, customer_id""",
            ([value for profile in without_ids for value in (profile.phone, profile.email) if value],),
        )
        for row in await held.fetchall():
            self._holders[row["value"]].append(row["customer_id"])
        shown = """(SELECT value FROM identifiers WHERE customer_id = customers.id AND proved AND kind = '{0}'
                    ORDER BY merged_from IS NOT NULL, created_at LIMIT 1) AS {0}"""
        found = await tx.execute(
            f"SELECT id, name, postcode, birth_date, {shown.format('phone')}, {shown.format('email')} "
            "FROM customers WHERE id = ANY(%s)",
            (list(ids.union(*self._holders.values())),),
        )
        self._details = {row.pop("id"): row for row in await found.fetchall()}

    def _id_for(self, profile: Profile) -> str:
        """For a row with no id: the customer who has its name and its phone or e-mail, or else a new one.

        The name must match as well, because a household shares a number. What a caller merely claimed matches nothing,
        or anyone could have a real customer's details added to their own record.
        """
        name = (profile.name or "").casefold()
        holders = [each for value in (profile.phone, profile.email) if value for each in self._holders.get(value, ())]
        named = (each for each in holders if (self._details[each]["name"] or "").casefold() == name)
        return next(named, None) or _repeatable_id(profile)

    def _add(self, customer_id: str, entry: Entry) -> None:
        stored, given = self._details.get(customer_id), entry.profile.model_dump(exclude_none=True)
        if stored is None:
            self._details[customer_id], self._new[customer_id] = entry.profile.model_dump(), None
            self._report.created += 1
        elif stored | given == stored:
            self._report.unchanged += 1
        elif customer_id in self._lines and any(stored[name] not in (None, value) for name, value in given.items()):
            first = self._lines[customer_id]
            raise InvalidInput(f"it is the same customer as line {first}, with other details. Keep one row.")
        else:
            self._details[customer_id], self._changed[customer_id] = stored | given, None
            self._report.updated += 1
        self._lines.setdefault(customer_id, entry.line)
        for value in filter(None, (entry.profile.phone, entry.profile.email)):
            self._holders[value].append(customer_id)


def _repeatable_id(profile: Profile) -> str:
    contact = profile.phone or profile.email or normalise_postcode(profile.postcode or "")
    key = f"{(profile.name or '').casefold()}\n{contact}"
    return f"c_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
