"""`/metrics`, and the counting of HTTP requests."""

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sameline.addresses import is_private, was_forwarded
from sameline.admin.access import refusal, tenants_by_setting
from sameline.system import System
from sameline.telemetry.metrics import Metrics


def mount_metrics(app: FastAPI, system: System) -> None:
    app.add_middleware(_Counting, system.metrics)

    @app.get("/metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        """For Prometheus. It takes the admin token, unless the request comes straight from a private address."""
        nearby = request.client is not None and is_private(request.client.host) and not was_forwarded(request)
        if not nearby and len(tenants_by_setting(request)) < len(system.tenants):
            raise refusal()
        return Response(system.metrics.page(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Counting:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        status = 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting)
        finally:
            # The pattern, since a path may hold a customer's id.
            self._metrics.request(getattr(scope.get("route"), "path", "other"), status)
