"""OpenTelemetry: a trace for each turn, with a span for each stage and tool.

Spans are made once the turn is over, from its own timings, so a turn that was thrown away leaves none. The provider is
not made global: libraries would then add spans of their own, which hold URLs, prompts and transcripts.
"""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import StatusCode, Tracer, set_span_in_context

from gateway.conversation.observer import Observer, ToolUse, TurnReport

EXPORT_S = 3


@asynccontextmanager
async def tracing(endpoint: str) -> AsyncIterator["Traces"]:
    about = {"service.name": "sameline", "service.version": version("sameline"), "host.name": socket.gethostname()}
    provider = TracerProvider(resource=Resource(about).merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
    url = f"{endpoint.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=EXPORT_S)))
    try:
        yield Traces(provider.get_tracer("sameline"))
    finally:
        await asyncio.to_thread(provider.shutdown)


class Traces(Observer):
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    def turn(self, report: TurnReport) -> None:
        parts = [*report.stages, *report.tools]
        if not parts:
            return
        offset_s = time.time() - time.monotonic()

        def ns(moment: float) -> int:
            return round((moment + offset_s) * 1e9)

        attributes: dict[str, str | float] = {
            "sameline.tenant": report.tenant,
            "sameline.channel": report.channel,
            "sameline.conversation": report.conversation,
            "sameline.turn": report.number,
            "sameline.gate": report.gate,
            "sameline.interrupted": report.interrupted,
            "sameline.unanswered": report.unanswered,
            "sameline.fell_back": report.usage.fell_back,
            **{f"gen_ai.usage.{kind}": count for kind, count in report.usage.counts.items()},
        }
        start = ns(min(part.start for part in parts))
        root = self._tracer.start_span("turn", Context(), attributes=attributes, start_time=start)
        for part in parts:
            span = self._tracer.start_span(part.name, set_span_in_context(root), start_time=ns(part.start))
            if isinstance(part, ToolUse):
                span.update_name(f"tool {part.name}")
                span.set_attribute("sameline.status", part.status)
                span.set_status(StatusCode.ERROR if part.status == "failed" else StatusCode.UNSET)
            span.end(ns(part.end))
        root.end(ns(max(part.end for part in parts)))
