"""Wiring for tenants' CRMs."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import combinations

import httpx2

from gateway.tenant import Tenant
from memory.crm.account import Account
from memory.errors import SetupError, StoreUnavailable
from memory.jobs.crm_sync import STEP_EVERY_S, Sync
from memory.stores.database import Database
from memory.stores.workers import repeating
from sameline.settings import Settings, tenant_prefix


def accounts_of(own: Mapping[str, Settings], client: httpx2.AsyncClient, database: Database) -> dict[str, Account]:
    """By tenant. Nothing is asked of a CRM yet."""
    for one, other in combinations(own, 2):
        if own[one].shares_crm_with(own[other]):
            raise SetupError(
                f"{one} and {other} would share one CRM, and so their customers. "
                f"Set it for one tenant, as in {tenant_prefix(one)}HUBSPOT_TOKEN or {tenant_prefix(one)}TRYTON_URL."
            )
    return {name: Account(crm, database, name) for name, each in own.items() if (crm := each.connector(client))}


@asynccontextmanager
async def syncing(tenants: Mapping[str, Tenant], own: Mapping[str, Settings]) -> AsyncIterator[None]:
    syncs = {name: Sync(each.memory.crm, own[name].crm_poll_s) for name, each in tenants.items() if each.memory.crm}

    async def attempt(name: str) -> None:
        await syncs[name].attempt(tenants[name].memory)

    try:
        async with repeating({f"CRM sync of {name}": (partial(attempt, name), STEP_EVERY_S) for name in syncs}):
            yield
    finally:
        for sync in syncs.values():
            with suppress(StoreUnavailable):
                await sync.release()
