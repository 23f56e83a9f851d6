"""Who may use the admin API, and how much they may send. Both are settled before a body is read."""

import hmac
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException as StarletteException
from starlette.requests import HTTPConnection
from starlette.types import Message

from gateway.tenant import Tenant
from memory.admin.api_keys import Role, allows, tenant_of_key, use_key
from memory.customers.audit import acting_as
from memory.tenant import TenantMemory
from sameline.admin.slashes import with_slashes
from sameline.system import System

MAX_BODY_BYTES = 1024 * 1024
MAX_HISTORY_BYTES = 32 * 1024 * 1024
NO_STORE = {"Cache-Control": "no-store"}


ADMINISTER: dict[str, Any] = {"openapi_extra": {"x-role": "administer"}}
"""Options for a route that erases, joins or exports customers, or acts as one."""


@dataclass(frozen=True)
class Access:
    """What a bearer token opens."""

    tenants: list[str]
    role: Role = "administer"
    actor: str = "admin token"


class AdminRoute(APIRoute):
    """A GET needs the role `read` and any other method `operate`, unless the route says otherwise."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        limit = MAX_HISTORY_BYTES if self.path.endswith("/episodes") else MAX_BODY_BYTES

        role = (self.openapi_extra or {}).get("x-role", "read" if self.methods == {"GET"} else "operate")

        async def guarded(request: Request) -> Response:
            access = await authorise(request, role)
            # Every body is JSON, whatever `curl -d` calls it. No other site's form can send a bearer token.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            request.scope["path_params"] = with_slashes(request.path_params)
            received = 0

            async def receive() -> Message:
                nonlocal received
                message = await request.receive()
                received += len(message.get("body", b""))
                if received > limit:
                    raise HTTPException(413, f"The body is over the limit of {limit // 2**20} MiB.")
                return message

            try:
                with acting_as(access.actor):
                    response = await handle(Request(request.scope, receive))
            except StarletteException as error:
                if isinstance(error.__cause__, UnicodeError | RecursionError):
                    raise HTTPException(422, "The body is not JSON in UTF-8, or is nested too deep.") from None
                raise
            response.headers.update(NO_STORE)
            return response

        return guarded


async def authorise(request: HTTPConnection, role: Role) -> Access:
    """Only a token that opens every tenant learns which names are not tenants."""
    tenant, tenants, access = request.path_params["tenant"], system_of(request).tenants, await access_of(request)
    if tenant not in access.tenants:
        raise HTTPException(404, "There is no such tenant.") if len(access.tenants) == len(tenants) else refusal()
    if not allows(access.role, role):
        raise HTTPException(403, f"That needs a key with the role {role}, and this key's role is {access.role}.")
    return access


async def access_of(request: HTTPConnection) -> Access:
    """By the request's bearer token: an admin token from the settings, or a tenant's key."""
    if opened := tenants_by_setting(request):
        return Access(opened)
    token = _bearer(request)
    if (tenant := system_of(request).tenants.get(tenant_of_key(token) or "")) is None:
        return Access([])
    async with tenant.memory.transaction() as tx:
        key = await use_key(tx, token)
    return Access([tenant.memory.tenant], key.role, f"key {key.id} ({key.name})") if key else Access([])


def tenants_by_setting(request: HTTPConnection) -> list[str]:
    given = _bearer(request).encode()
    return [
        tenant
        for tenant, tokens in system_of(request).admin_tokens.items()
        if any(hmac.compare_digest(given, token.encode()) for token in tokens)
    ]


def refusal() -> HTTPException:
    message = "Send the admin token, or a key to this tenant, as `Authorization: Bearer <token>`."
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _bearer(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def system_of(request: HTTPConnection) -> System:
    system: System = request.app.state.system
    return system


async def _tenant(request: Request, tenant: str) -> Tenant:
    return system_of(request).tenants[tenant]


TheTenant = Annotated[Tenant, Depends(_tenant)]


async def _memory(tenant: TheTenant) -> TenantMemory:
    return tenant.memory


TheMemory = Annotated[TenantMemory, Depends(_memory)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Search = Annotated[str, Query(max_length=200)]
Json = dict[str, Any]
