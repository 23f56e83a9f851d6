"""Prometheus metrics. Every label comes from the code or an agent's definition, and none from a customer."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from agent.brains.usage import COST, Usage
from gateway.conversation.observer import ConversationEnded, Load, Observer, TurnReport
from memory.recall.invalidation import ChangeListener
from memory.stores.workers import repeating
from sameline.telemetry.logs import source_of

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30)
LAG_PROBE_S = 0.25


class Metrics(logging.Handler, Observer):
    """It is a log handler too, so that every fault that is logged can raise an alert."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._turns = self._counter("turns", "Finished turns.", "tenant", "channel", "gate")
        self._interrupted = self._counter("interrupted_turns", "Replies that were cut short.", "tenant")
        self._unanswered = self._counter("unanswered_turns", "Questions that the agent could not answer.", "tenant")
        self._missed = self._counter("recall_misses", "Turns that went on without their search of memory.", "tenant")
        self._tools = self._counter("tool_calls", "Tool calls.", "tenant", "tool", "status")
        self._tokens = self._counter("llm_tokens", "Tokens sent to the LLM and written by it.", "tenant", "kind")
        self._cost = self._counter("llm_cost", "What those cost, at the prices that are set.", "tenant")
        self._llm_turns = self._counter("llm_turns", "Turns that were for the LLM.", "tenant", "outcome")
        self._llm_failures = self._counter("llm_failures", "Why a model did not answer.", "tenant", "model", "cause")
        self._ended = self._counter("conversations_ended", "Ended conversations.", "tenant", "channel", "reason")
        self._refused = self._counter("refused", "Calls and chats that found no room.", "tenant", "what")
        self._requests = self._counter("http_requests", "HTTP requests, by the route's pattern.", "route", "status")
        self._logged = self._counter("log_messages", "Warnings and errors.", "level", "logger")
        self._waits = self._histogram("reply_wait", "From a customer's last word to the reply.", "tenant", "channel")
        self._stages = self._histogram("stage", "The stages of a turn.", "channel", "stage")
        self._tool_times = self._histogram("tool", "Tool calls.", "tenant", "tool")
        self._lag = self._histogram("event_loop_lag", "How late a timer fires. Audio is as late.")

    @asynccontextmanager
    async def watching(
        self, load: Callable[[], Load], changes: ChangeListener, max_calls: int, max_chats: int
    ) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        gauges: dict[str, tuple[str, Callable[[], float]]] = {
            "calls": ("Live calls, by phone or in a browser.", lambda: load().calls),
            "chats": ("Open chats, and those that wait to be rejoined.", lambda: load().chats),
            "conversations": ("Conversations of any kind, until each is stored.", lambda: load().conversations),
            "draining": ("1 once the node has been told to stop.", lambda: load().draining),
            "max_calls": ("SAMELINE_MAX_CALLS.", lambda: max_calls),
            "max_chats": ("SAMELINE_MAX_CHATS.", lambda: max_chats),
            "tasks": ("Tasks on the event loop.", lambda: len(asyncio.all_tasks(loop))),
        }
        for name, (meaning, read) in gauges.items():
            Gauge(f"sameline_{name}", meaning, registry=self._registry).set_function(read)
        up = Gauge("sameline_store_up", "1 while the store answers.", ["store"], registry=self._registry)
        up.labels("postgres").set_function(lambda: "Postgres" not in changes.down)
        up.labels("redis").set_function(lambda: "Redis" not in changes.down)
        logging.getLogger().addHandler(self)
        try:
            async with repeating({"lag probe": (self._probe, 0)}):
                yield
        finally:
            logging.getLogger().removeHandler(self)

    def page(self) -> bytes:
        return generate_latest(self._registry)

    def turn(self, report: TurnReport) -> None:
        tenant = report.tenant
        self._turns.labels(tenant, report.channel, report.gate).inc()
        self._interrupted.labels(tenant).inc(report.interrupted)
        self._unanswered.labels(tenant).inc(report.unanswered)
        self._missed.labels(tenant).inc(report.search_missed)
        if report.wait_s is not None:
            self._waits.labels(tenant, report.channel).observe(report.wait_s)
        for stage in report.stages:
            self._stages.labels(report.channel, stage.name).observe(stage.end - stage.start)
        for tool in report.tools:
            self._tools.labels(tenant, tool.name, tool.status).inc()
            self._tool_times.labels(tenant, tool.name).observe(tool.end - tool.start)
        if report.usage.consulted:
            self._llm_turns.labels(tenant, "answered").inc(not report.usage.fell_back)
            self._llm_turns.labels(tenant, "fell_back").inc(report.usage.fell_back)
        self._spend(tenant, report.usage)

    def discarded(self, tenant: str, usage: Usage) -> None:
        self._spend(tenant, usage)

    def ended(self, ending: ConversationEnded) -> None:
        self._ended.labels(ending.tenant, ending.channel, ending.reason).inc()

    def refused(self, tenant: str, what: str) -> None:
        self._refused.labels(tenant, what).inc()

    def request(self, route: str, status: int) -> None:
        self._requests.labels(route, status).inc()

    def emit(self, record: logging.LogRecord) -> None:
        self._logged.labels(record.levelname.lower(), source_of(record)).inc()

    def _spend(self, tenant: str, usage: Usage) -> None:
        for failure in usage.failures:
            self._llm_failures.labels(tenant, failure.model, failure.cause).inc()
        for kind, count in usage.counts.items():
            labelled = (
                self._cost.labels(tenant) if kind == COST else self._tokens.labels(tenant, kind.removesuffix("_tokens"))
            )
            labelled.inc(max(count, 0))

    async def _probe(self) -> None:
        due = time.monotonic() + LAG_PROBE_S
        await asyncio.sleep(LAG_PROBE_S)
        self._lag.observe(max(0, time.monotonic() - due))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"sameline_{name}", meaning, labels, registry=self._registry)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(f"sameline_{name}_seconds", meaning, labels, registry=self._registry, buckets=SECONDS)
