"""An operator's rehearsal of a phone call, in text: the chat protocol, with the caller ID of their choice."""

from fastapi import APIRouter, HTTPException, WebSocket

from adapters.web.chat.socket import serve_chat
from gateway.channel import PHONE, Arrival, CallerId
from memory.errors import StoreUnavailable
from sameline.admin.access import authorise, system_of

router = APIRouter()


@router.websocket("/v1/{tenant}/admin/rehearsal")
async def rehearse(socket: WebSocket, tenant: str, caller_id: str | None = None, attested: bool = False) -> None:
    """It is a real conversation: records are stored and codes are sent."""
    try:
        await authorise(socket, "operate")
    except (HTTPException, StoreUnavailable):
        return await socket.close()
    clues = (CallerId(caller_id, attested),) if caller_id else ()
    return await serve_chat(system_of(socket).node, socket, Arrival(tenant, PHONE, clues, source=caller_id or ""))
