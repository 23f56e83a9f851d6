"""A customer's episodes and facts."""

from typing import Annotated

from fastapi import APIRouter, Body

from memory.admin.erasure import reset_memory
from memory.admin.timeline import facts_with_sources, retire_fact
from memory.customers.profiles import get_customer, require_customer
from memory.episodes.store import HistoryItem, import_history
from memory.facts import store as facts
from memory.recall.search import latest
from sameline.admin.access import ADMINISTER, AdminRoute, Json, Limit, TheMemory

router = APIRouter(route_class=AdminRoute, tags=["Memory"])


@router.post("/customers/{id}/episodes")
async def import_episodes(memory: TheMemory, id: str, items: list[HistoryItem]) -> Json:
    """Import history, in order, as confirmed episodes. It is searchable on return."""
    database = memory.stores.database
    return {"imported": await import_history(database, memory.embedder, memory.tenant, id, items, memory.settings)}


@router.get("/customers/{id}/memory")
async def search(memory: TheMemory, id: str, q: str = "", k: Limit = 10) -> Json:
    """The agent's own search, best first. With no `q`, the newest episodes and facts."""
    items = await memory.search(id, q, k=k) if q.strip() else []
    if not items:
        async with memory.transaction() as tx:
            await get_customer(tx, id)
            items = [] if q.strip() else (await latest(tx, id, k, k))[:k]
    return {"items": items}


@router.delete("/customers/{id}/memory", **ADMINISTER)
async def reset(memory: TheMemory, id: str) -> Json:
    """Reset: take episodes and facts out of recall and clear stored MEMORY blocks. Records stay."""
    async with memory.transaction() as tx:
        await reset_memory(tx, memory.stores.redis, memory.tenant, id)
    return {"reset": True}


@router.get("/customers/{id}/facts")
async def list_facts(memory: TheMemory, id: str, replaced: bool = False) -> Json:
    """Facts with their source episodes. With `replaced`, also those that a correction has retired."""
    async with memory.transaction() as tx:
        await get_customer(tx, id)
        return {"items": await facts_with_sources(tx, id, replaced)}


@router.put("/customers/{id}/facts/{fact}")
async def correct_fact(
    memory: TheMemory, id: str, fact: str, text: Annotated[str, Body(embed=True, max_length=facts.MAX_CHARACTERS)]
) -> facts.Fact:
    """Replace a fact with your own wording."""
    return await facts.correct(memory.stores.database, memory.embedder, memory.tenant, id, fact, text)


@router.delete("/customers/{id}/facts/{fact}")
async def remove_fact(memory: TheMemory, id: str, fact: str) -> Json:
    """Take a wrong fact out of recall."""
    async with memory.transaction() as tx:
        await require_customer(tx, memory.tenant, id)
        await retire_fact(tx, id, fact)
    return {"deleted": True}
