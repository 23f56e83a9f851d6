"""The outbox routes."""

from fastapi import APIRouter, Request

from memory.customers.audit import audit
from memory.queues.outbox import Status, list_replies, queue_again
from sameline.admin.access import AdminRoute, Json, Limit, Offset, TheMemory, system_of

router = APIRouter(route_class=AdminRoute, tags=["Messages"])


@router.get("/outbox")
async def get_outbox(memory: TheMemory, status: Status | None = None, limit: Limit = 100, offset: Offset = 0) -> Json:
    """Replies by messaging and e-mail, newest first."""
    async with memory.transaction() as tx:
        return {"items": await list_replies(tx, status, limit, offset)}


@router.post("/outbox/{reply_id}/retry", status_code=202)
async def retry_reply(request: Request, memory: TheMemory, reply_id: str) -> Json:
    """Send again a reply that has failed."""
    async with memory.transaction() as tx:
        thread_id = await queue_again(tx, reply_id)
        await audit(tx, "reply_retried", reply=reply_id)
        await system_of(request).messaging.outbox.hasten(tx, memory.tenant, thread_id)
    return {"id": reply_id, "status": "queued"}
