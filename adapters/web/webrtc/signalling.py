"""Pipecat's SmallWebRTC signalling: an offer is posted and answered, and later candidates are patched in."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse, Response
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from adapters.web.chat_messages import Credentials
from adapters.web.origins import check_origin
from adapters.web.settings import BrowserSettings
from adapters.web.webrtc.ice import ice_servers
from adapters.web.webrtc.peer import Peer
from adapters.web.webrtc.rtvi import RtviCall
from gateway.channel import WEB_VOICE, Arrival, Full, Gateway, InvalidInput, Refused

MAX_BODY_BYTES = 128 * 1024
BODY_S = 10
CLOSE_S = 5

_Body = TypeVar("_Body", bound=BaseModel)


class _Offer(BaseModel):
    sdp: str
    type: Literal["offer"]
    pc_id: str | None = None
    restart_pc: bool | None = None
    request_data: Credentials | None = Field(None, validation_alias=AliasChoices("request_data", "requestData"))


class _Candidate(BaseModel):
    candidate: str = Field(max_length=1000)


class _Patch(BaseModel):
    pc_id: str
    candidates: list[_Candidate] = Field(max_length=200)


class Signalling:
    def __init__(self, gateway: Gateway, settings_for: Callable[[str], BrowserSettings]) -> None:
        self._gateway = gateway
        self._settings_for = settings_for
        self._calls: dict[tuple[str, str], tuple[RtviCall, asyncio.Task[None]]] = {}

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/v1/{tenant}/webrtc", tags=["WebRTC"])

        @router.post("/offer")
        async def offer(request: Request, tenant: str) -> Response:
            """Start a call. Body: sdp, type, and optionally request_data with the customer's token and device."""
            return await self._respond(request, tenant, self._answer)

        @router.patch("/offer")
        async def add_candidates(request: Request, tenant: str) -> Response:
            """Add ICE candidates to a call. Body: pc_id and candidates."""
            return await self._respond(request, tenant, self._add_candidates)

        @router.options("/offer", include_in_schema=False)
        @router.get("/ice")
        async def ice(request: Request, tenant: str) -> Response:
            """The STUN and TURN servers, as a client's `iceConfig`."""
            return await self._respond(request, tenant, self._ice_config)

        return router

    async def close(self) -> None:
        """Hang up on every call."""
        if calls := list(self._calls.values()):
            for call, _ in calls:
                call.peer.gone.set()
            await asyncio.wait([task for _, task in calls], timeout=CLOSE_S)
            await asyncio.gather(*(call.peer.close() for call, _ in calls))

    async def _respond(
        self, request: Request, tenant: str, handle: Callable[[Request, str], Awaitable[dict[str, Any]]]
    ) -> Response:
        """A page on an allowed site may read the answer, and a refusal too."""
        if tenant not in self._gateway.tenants:
            raise HTTPException(404, "There is no such tenant.")
        try:
            check_origin(request, self._settings_for(tenant))
        except Refused as refusal:
            raise HTTPException(403, str(refusal)) from None
        headers = {"Vary": "Origin", "Cache-Control": "no-store"}
        if origin := request.headers.get("origin"):
            headers |= {
                "Access-Control-Allow-Origin": origin,
                "Access-Control-Allow-Methods": "POST, PATCH",
                "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers", "content-type"),
            }
        try:
            return JSONResponse({} if request.method == "OPTIONS" else await handle(request, tenant), headers=headers)
        except HTTPException as error:
            raise HTTPException(error.status_code, error.detail, headers) from None
        except InvalidInput as error:
            raise HTTPException(422, str(error), headers) from None
        except Refused as refusal:
            raise HTTPException(503 if isinstance(refusal, Full) else 429, str(refusal), headers) from None

    async def _ice_config(self, request: Request, tenant: str) -> dict[str, Any]:
        return {"iceServers": ice_servers(self._settings_for(tenant))}

    async def _answer(self, request: Request, tenant: str) -> dict[str, Any]:
        offer = await _read(request, _Offer)
        pc_id = offer.pc_id or ""
        if (tenant, pc_id) not in self._calls:
            pc_id, sdp = await self._start(request, tenant, offer)
        elif offer.restart_pc:
            peer, sdp = await self._connect(tenant, offer)
            if (tenant, pc_id) not in self._calls:
                await peer.close()
                raise HTTPException(409, "That call has ended. Send the offer without its pc_id to start another.")
            await self._calls[tenant, pc_id][0].move_to(peer)
        else:
            sdp = await self._calls[tenant, pc_id][0].peer.answer(offer.sdp)
        return {"sdp": sdp, "type": "answer", "pc_id": pc_id}

    async def _start(self, request: Request, tenant: str, offer: _Offer) -> tuple[str, str]:
        try:
            clues = (offer.request_data or Credentials()).clues(self._gateway, tenant)
        except Refused as refusal:
            raise HTTPException(401, str(refusal)) from None
        self._gateway.check_room(tenant)
        peer, sdp = await self._connect(tenant, offer)
        try:
            chat = await self._gateway.open_chat(
                Arrival(tenant, WEB_VOICE, clues, source=request.client.host if request.client else "")
            )
        except BaseException:
            await peer.close()
            raise
        call, pc_id = RtviCall(chat, peer), secrets.token_urlsafe(24)
        running = asyncio.create_task(call.run())
        running.add_done_callback(lambda _: self._calls.pop((tenant, pc_id)))
        self._calls[tenant, pc_id] = call, running
        return pc_id, sdp

    async def _connect(self, tenant: str, offer: _Offer) -> tuple[Peer, str]:
        peer = Peer(self._settings_for(tenant))
        try:
            return peer, await peer.answer(offer.sdp)
        except BaseException:
            await peer.close()
            raise

    async def _add_candidates(self, request: Request, tenant: str) -> dict[str, Any]:
        patch = await _read(request, _Patch)
        if (found := self._calls.get((tenant, patch.pc_id))) is None:
            raise HTTPException(404, "This node has no call with that pc_id.")
        for each in patch.candidates:
            await found[0].peer.add_candidate(each.candidate)
        return {"status": "success"}


async def _read(request: Request, model: type[_Body]) -> _Body:
    body = b""
    try:
        async with asyncio.timeout(BODY_S):
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES // 1024} KiB.")
        return model.model_validate_json(body)
    except TimeoutError:
        raise HTTPException(408, f"The body did not arrive within {BODY_S} seconds.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}.") from None
