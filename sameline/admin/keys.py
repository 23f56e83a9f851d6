"""A tenant's keys."""

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field

from memory.admin import api_keys
from sameline.admin.access import AdminRoute, Json, TheMemory, tenants_by_setting


async def _not_a_key(request: Request, tenant: str) -> None:
    """A key that could make keys would outlive its own revocation."""
    if tenant not in tenants_by_setting(request):
        raise HTTPException(403, "A key cannot list, make or revoke keys. Use the admin token.")


router = APIRouter(route_class=AdminRoute, tags=["Keys"], dependencies=[Depends(_not_a_key)])


class KeyBody(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=100)
    """Who or what it is for. The audit trail shows this beside each change that the key makes."""
    role: api_keys.Role = "administer"


@router.post("/keys", status_code=201)
async def make_key(memory: TheMemory, body: KeyBody) -> Json:
    """Make a key to this tenant's admin API and console. The answer is the only place where it is shown."""
    async with memory.transaction() as tx:
        return await api_keys.make_key(tx, memory.tenant, body.name, body.role)


@router.get("/keys")
async def list_keys(memory: TheMemory) -> Json:
    """Newest first."""
    async with memory.transaction() as tx:
        return {"items": await api_keys.list_keys(tx)}


@router.delete("/keys/{id}")
async def revoke_key(memory: TheMemory, id: str) -> Json:
    """Revoke a key, at once and on every node."""
    async with memory.transaction() as tx:
        await api_keys.revoke_key(tx, id)
    return {"revoked": True}
