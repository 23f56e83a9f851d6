"""Each request that the console's pages make, timed at an HTTP client."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx2

from bench.console.history import RARE_WORD, conversation_id, fill
from bench.harness.agents import TENANT
from bench.harness.figures import percentile
from bench.harness.report import Report
from bench.recall.gateway import memory_of_a_gateway
from sameline.testing.errors import BenchError


@dataclass(frozen=True)
class TimedRequest:
    name: str
    path: str
    """`{n}` is the number of the request, and `{id}` a conversation from somewhere in the log."""
    is_right: Callable[[Any], object] = lambda answer: answer["items"]
    method: str = "GET"


def _cases(conversations: int) -> list[TimedRequest]:
    def finds(*numbers: int) -> Callable[[Any], bool]:
        return lambda answer: [item["id"] for item in answer["items"]] == list(map(conversation_id, numbers))

    def counts_all(answer: Any) -> bool:
        return bool(answer["total"]["conversations"] == conversations)

    return [
        TimedRequest(
            "Newest conversations", "/conversations", finds(*range(conversations - 1, conversations - 51, -1))
        ),
        TimedRequest("Live conversations", "/conversations?status=live", finds()),
        TimedRequest("Filtered by channel and hand-off", "/conversations?channel=phone&status=handed_off"),
        TimedRequest("A filter that matches nothing", "/conversations?gate=conflict", finds()),
        TimedRequest("Search: a common word", "/conversations?q=boiler"),
        TimedRequest("Search: a phrase", '/conversations?q="underfloor heating"'),
        TimedRequest("Search: a word said once, long ago", f"/conversations?q={RARE_WORD}", finds(0)),
        TimedRequest("Search: a customer's name", "/conversations?q=Okafor"),
        TimedRequest("One conversation", "/conversations/{id}", lambda answer: answer["turns"][0]["gate"]),
        TimedRequest("Customers", "/customers"),
        TimedRequest("Customers: search by e-mail", "/customers?q=amara.okafor0@example.com"),
        TimedRequest("A customer's timeline", "/customers/c{n}/timeline", lambda answer: "items" in answer),
        TimedRequest("Charts: 30 days", "/stats?days=30", lambda answer: answer["total"]["conversations"]),
        TimedRequest("Charts: 90 days", "/stats?days=90", counts_all),
        TimedRequest("Charts across tenants: 90 days", "/../../admin/stats?days=90", counts_all),
        TimedRequest("Unanswered questions: 90 days", "/unanswered?days=90"),
        TimedRequest("Audit trail", "/audit?gate=false"),
        TimedRequest("Forget a customer", "/customers/c{n}", lambda answer: answer["forgotten"], "DELETE"),
    ]


async def measure(conversations: int, requests: int) -> Report:
    async with memory_of_a_gateway() as memory:
        await fill(memory.postgres, TENANT, conversations)
        sizes = await memory.postgres.execute(
            """SELECT (SELECT count(*) FROM turns), (SELECT count(*) FROM customers),
                      pg_database_size(current_database()) / 1000000, pg_total_relation_size('digests') / 1000000"""
        )
        [(turns, customers, database_mb, digests_mb)] = await sizes.fetchall()
        requests = min(requests, customers)
        rows = [await _timed(memory.admin, case, conversations, requests) for case in _cases(conversations)]
    notes = [
        f"{turns:,} turns and {customers:,} customers, all of one tenant. The database is {database_mb:,} MB, of which "
        f"{digests_mb:,} MB is for searches and charts.",
        f"Each request was made {requests} times, one at a time, with no warm-up, and each answer was checked.",
    ]
    return Report(f"The console's requests among {conversations:,} conversations", rows, notes)


async def _timed(admin: httpx2.AsyncClient, case: TimedRequest, conversations: int, requests: int) -> dict[str, Any]:
    times_ms = []
    for number in range(requests):
        path = case.path.format(n=number, id=conversation_id(number * conversations // requests))
        started = time.perf_counter()
        try:
            response = await admin.request(case.method, path)
        except httpx2.HTTPError as error:
            raise BenchError(f"{case.method} {path} failed ({type(error).__name__}).") from error
        times_ms.append((time.perf_counter() - started) * 1000)
        if not (response.is_success and case.is_right(response.json())):
            raise BenchError(f"{case.method} {path} gave a wrong answer: {response.status_code} {response.text[:200]}")
    return {"request": case.name, "p50_ms": percentile(times_ms, 50), "slowest_ms": round(max(times_ms), 1)}
