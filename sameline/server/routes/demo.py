"""Demo features: acting as a customer, watching the gate, and reading the codes that would have been sent.

An admin may use them with the token. Without it they exist for the starter agent alone, with no `PUBLIC_URL`, and only
for a request that comes straight from this machine. Loopback is not enough, since a proxy or a tunnel brings outsiders
in on it.
"""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, WebSocket

from adapters.web.chat.socket import serve_chat
from gateway.admission.customer_jwt import sign_session
from gateway.channel import PHONE, Arrival, CallerId
from memory.conversation_log.store import get_conversation
from memory.customers.audit import acting_as, audit
from memory.customers.profiles import get_customer, list_customers
from sameline.addresses import is_loopback, was_forwarded
from sameline.system import System


def demo_routes(system: System, authorise: Callable[[Request], Awaitable[str]]) -> APIRouter:
    """`authorise` says which admin makes the request, or raises `HTTPException`."""

    async def admit(request: Request, tenant: str) -> str:
        try:
            local = system.demo and tenant in system.tenants and _from_this_machine(request)
            return "demo page" if local else await authorise(request)
        except HTTPException:
            raise HTTPException(404, "Not Found") from None

    router = APIRouter(prefix="/v1/{tenant}/demo", include_in_schema=False)
    guarded = APIRouter(dependencies=[Depends(admit)])

    @guarded.get("/messages")
    async def messages() -> dict[str, Any]:
        return {"items": list(system.demo.messages) if system.demo else [], "starter": system.demo is not None}

    @guarded.get("/customers")
    async def customers(tenant: str) -> dict[str, Any]:
        async with system.tenants[tenant].memory.transaction() as tx:
            found = await list_customers(tx, 50)
        return {"items": [{key: customer[key] for key in ("id", "name", "phone")} for customer in found]}

    @guarded.post("/tokens")
    async def sign_in(tenant: str, customer: str, actor: Annotated[str, Depends(admit)]) -> dict[str, Any]:
        async with system.tenants[tenant].memory.transaction() as tx:
            await get_customer(tx, customer)
            with acting_as(actor):
                await audit(tx, "token_issued", customer)
        return {"token": sign_session(customer, tenant, system.tenants[tenant].session_secret)}

    @guarded.get("/conversations/{id}")
    async def conversation(tenant: str, id: str) -> dict[str, Any]:
        await system.node.catch_up(tenant, id)
        async with system.tenants[tenant].memory.transaction() as tx:
            return await get_conversation(tx, id)

    @guarded.post("/calls")
    async def book_call(tenant: str, caller_id: Annotated[str, Query(max_length=32)] = "") -> dict[str, Any]:
        """A browser cannot put a header on a socket, so the socket is opened with a ticket."""
        return {"ticket": await system.node.issue_token(f"{tenant}:demo", caller_id)}

    @router.websocket("/calls/{ticket}")
    async def call(socket: WebSocket, tenant: str, ticket: str) -> None:
        """The chat protocol, on the phone channel."""
        if (caller_id := await system.node.redeem_token(f"{tenant}:demo", ticket)) is None:
            return await socket.close()
        arrival = Arrival(tenant, PHONE, (CallerId(caller_id),) if caller_id else (), source=caller_id)
        return await serve_chat(system.node, socket, arrival, system.settings[tenant])

    router.include_router(guarded)
    return router


def _from_this_machine(request: Request) -> bool:
    """The Host header counts too, since a page elsewhere can point its own name at this machine; and so does Origin."""
    own_page = request.headers.get("origin") in (None, f"http://{request.url.netloc}")
    local = request.client is not None and is_loopback(request.client.host) and is_loopback(request.url.hostname)
    return own_page and local and not was_forwarded(request)
