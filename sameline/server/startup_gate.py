"""What stands before the application: it answers while that loads or drains, and counts each source's sockets."""

from collections import Counter

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

SOCKETS_FROM_A_SOURCE = 200


class StartupGate:
    def __init__(self, *, limit_sources: bool) -> None:
        self.app: ASGIApp | None = None
        self.draining = False
        self._limit_sources = limit_sources
        self._sockets: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_socket = scope["type"] == "websocket"
        if self.app is None or (self.draining and (is_socket or scope["path"] == "/readyz")):
            status = {"status": "draining" if self.draining else "starting"}
            await JSONResponse(status, 200 if scope["path"] == "/healthz" else 503)(scope, receive, send)
        elif is_socket and self._limit_sources:
            await self._counted(self.app, scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _counted(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        source = (scope.get("client") or ("",))[0]
        if self._sockets[source] >= SOCKETS_FROM_A_SOURCE:
            detail = {"detail": f"Too many sockets: the limit is {SOCKETS_FROM_A_SOURCE} from one address."}
            await JSONResponse(detail, 429)(scope, receive, send)
            return
        self._sockets[source] += 1
        try:
            await app(scope, receive, send)
        finally:
            self._sockets[source] -= 1
            if not self._sockets[source]:
                del self._sockets[source]
