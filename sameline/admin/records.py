"""Records, in the built-in system of record or the tenant's CRM."""

from datetime import date, datetime, time
from typing import Annotated, Any

from fastapi import APIRouter, Path
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from memory.customers.audit import audit
from memory.customers.profiles import get_customer, require_customer
from memory.errors import NotFound
from memory.records import store as records
from memory.records.store import Record
from sameline.admin.access import AdminRoute, Json, Limit, Offset, TheMemory

router = APIRouter(route_class=AdminRoute, tags=["Records"])

MAX_NESTING = 20
CRM_S = 3.0

Reference = Annotated[str, Path(min_length=1, max_length=100)]


class RecordBody(BaseModel):
    """Any other key is kept among the record's fields. A time with no offset is in the agent's time zone."""

    model_config = ConfigDict(extra="allow", str_strip_whitespace=True)

    kind: str = Field(min_length=1, max_length=50)
    summary: str = Field(min_length=1, max_length=4000)
    fields: dict[str, Any] = {}
    created_at: datetime | None = None
    expires_at: datetime | None = None
    """A day with no time lasts to its end."""
    random_reference: bool | None = None
    """Whether the reference cannot be guessed, and so may open the record. Unset: judged from its shape."""

    @model_validator(mode="before")
    @classmethod
    def _not_too_deep(cls, body: object) -> object:
        level = [body]
        for _ in range(MAX_NESTING):
            lists = [
                each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
            ]
            level = [value for each in lists for value in each]
        if any(isinstance(each, dict | list) for each in level):
            raise ValueError(f"lists and objects may be nested {MAX_NESTING} deep at most")
        return body

    @field_validator("expires_at", mode="before")
    @classmethod
    def _to_end_of_day(cls, value: object) -> object:
        whole_day = isinstance(value, str) and len(value) == len("2030-01-31")
        return datetime.combine(date.fromisoformat(str(value)), time(23, 59, 59)) if whole_day else value

    @field_validator("created_at", "expires_at")
    @classmethod
    def _in_range(cls, value: datetime | None) -> datetime | None:
        if value and not 1900 <= value.year <= 2999:
            raise ValueError("the year must be from 1900 to 2999")
        return value


@router.put("/customers/{id}/records/{reference:path}")
async def put_record(memory: TheMemory, id: str, reference: Reference, body: RecordBody) -> Record:
    """Create a record, or replace what it says."""
    now = memory.now()
    created_at, expires_at = (
        at and at.replace(tzinfo=at.tzinfo or now.tzinfo) for at in (body.created_at, body.expires_at)
    )
    given = (body.model_extra or {}).items()
    fields = body.fields | {key: value for key, value in given if key not in Record.__dataclass_fields__}
    record = Record(reference, body.kind, body.summary, created_at or now, expires_at, fields)
    random = records.looks_random(reference) if body.random_reference is None else body.random_reference
    async with memory.transaction() as tx:
        await require_customer(tx, memory.tenant, id)
        await audit(tx, "record_stored", id)
        return await records.put_record(tx, id, record, random_reference=random)


@router.get("/customers/{id}/records")
async def list_records(memory: TheMemory, id: str, kind: str | None = None, limit: Limit = 200) -> Json:
    """A customer's records, newest first."""
    await memory.read_records_live(id, CRM_S)
    async with memory.transaction() as tx:
        await get_customer(tx, id)
        return {"items": await records.records_of(tx, id, kind=kind, limit=limit)}


@router.get("/customers/{id}/records/{reference:path}")
async def get_record(memory: TheMemory, id: str, reference: Reference) -> Record:
    """One record."""
    await memory.read_records_live(id, CRM_S)
    async with memory.transaction() as tx:
        if not (found := await records.records_of(tx, id, reference=reference)):
            raise NotFound("That customer has no such record.")
    return found[0]


@router.delete("/customers/{id}/records/{reference:path}")
async def delete_record(memory: TheMemory, id: str, reference: Reference) -> Json:
    """Remove a record."""
    await memory.read_records_live(id, CRM_S)
    async with memory.transaction() as tx:
        await require_customer(tx, memory.tenant, id)
        if not await records.delete_record(tx, id, reference):
            raise NotFound("That customer has no such record.")
        await audit(tx, "record_deleted", id)
    return {"deleted": True}


@router.get("/records")
async def all_records(memory: TheMemory, kind: str | None = None, limit: Limit = 50, offset: Offset = 0) -> Json:
    """Every customer's records, newest first. `kind=message` gives the messages that callers left."""
    async with memory.transaction() as tx:
        return {"items": await records.records_of_tenant(tx, kind, limit, offset)}
