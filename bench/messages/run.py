"""Posting messages to a gateway at a steady rate: first undisturbed, for timing, and then through faults."""

import asyncio
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.harness.agents import TENANT
from bench.harness.figures import percentile
from bench.harness.report import Report
from bench.messages.agent import write_request_agent
from bench.messages.provider import Provider
from bench.messages.tally import CUT_OFF, REQUEST, Message, message_ids, tally
from sameline.testing.gateway_process import GatewayProcess
from sameline.testing.progress import together

STALLED_S = 90
"""With no new answer for this long, whatever is left counts as unanswered."""
LINGER_S = 3
"""For second copies that come after the last answer."""
LIFE_S = 15
"""The least that a gateway runs for after the last kill: long enough for it to take over all that was left."""


@dataclass(frozen=True)
class MessagePlan:
    count: int
    duplicates: float
    failures: float
    kills: int
    seconds: int
    rate: float
    senders: int
    seed: int


def with_duplicates(messages: Sequence[Message], share: float, chance: random.Random) -> list[Message]:
    """Half of the repeats come straight after their message, and half at any later time."""
    places = [(float(place), message) for place, message in enumerate(messages)]
    for _ in range(round(len(messages) * share / (1 - share))):
        place = chance.randrange(len(messages))
        later = place + 0.5 if chance.random() < 0.5 else chance.uniform(place + 0.5, len(messages))
        places.append((later, messages[place]))
    return [message for _, message in sorted(places, key=lambda each: each[0])]


class _Run:
    def __init__(self, plan: MessagePlan, gateway: GatewayProcess, provider: Provider, tool_log: Path) -> None:
        self._plan = plan
        self._gateway = gateway
        self._provider = provider
        self._tool_log = tool_log
        self._url = f"{gateway.url}/v1/{TENANT}/messages"
        self._random = random.Random(plan.seed)
        self._made = 0

    async def timed(self) -> Report:
        """The clock starts when a post is due, so a slow gateway cannot slow the load down and hide it."""
        plan, messages = self._plan, self._messages(round(self._plan.seconds * self._plan.rate))
        start = time.monotonic()
        due_at: dict[str, float] = {}

        async def post(message: Message) -> float:
            await self._provider.post([self._url], message)
            return (time.monotonic() - due_at[message.id]) * 1000

        posts = []
        for place, message in enumerate(messages):
            due_at[message.id] = start + place / plan.rate
            await asyncio.sleep(due_at[message.id] - time.monotonic())
            posts.append(asyncio.create_task(post(message)))
        acknowledged_ms = await together(posts)
        counts = await self._outcome(messages)
        reply_ms = [(each.at - due_at[each.answers[-1]]) * 1000 for each in self._provider.delivered]
        row = {f"ack_p{rank}_ms": percentile(acknowledged_ms, rank) for rank in (50, 95, 99)}
        row |= {f"reply_p{rank}_ms": percentile(reply_ms, rank) for rank in (50, 95)}
        return Report(
            f"Acknowledging {plan.rate:g} messages a second from {plan.senders:,} senders, while answering them",
            [{name: counts[name] for name in ("messages", "replies", "unanswered", "tool_ran_twice")} | row],
            ["A reply's time runs from its last message, and includes the wait for the burst to end."],
        )

    async def through_faults(self) -> Report:
        plan, messages = self._plan, self._messages(self._plan.count)
        posts = with_duplicates(messages, plan.duplicates, self._random)
        self._provider.failures = plan.failures
        kill_at = [len(posts) * (kill + 1) // (plan.kills + 1) for kill in range(plan.kills)]
        in_order: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

        async def post(message: Message) -> None:
            async with in_order[message.sender]:
                await self._provider.post([self._url], message)

        posting, due_at, started_at = [], time.monotonic(), 0.0
        for place, message in enumerate(posts):
            posting.append(asyncio.create_task(post(message)))
            due_at += 1 / plan.rate
            await asyncio.sleep(due_at - time.monotonic())
            for _ in range(kill_at.count(place)):
                self._gateway.kill()
                await asyncio.to_thread(self._gateway.start)
                due_at = started_at = time.monotonic()
        await together(posting)
        await asyncio.sleep(started_at + LIFE_S - time.monotonic())
        faults = {"posts": len(posts), "kills": plan.kills}
        counts = await self._outcome(messages) | faults | {"sends_refused": self._provider.refused}
        odd_replies = [
            reply
            for reply in self._provider.delivered
            if CUT_OFF not in reply.text and not set(reply.answers) <= set(message_ids(reply.text))
        ]
        return Report(
            "Answering through duplicates, a failing provider and SIGKILL",
            [{"count": name.replace("_", " "), "value": value} for name, value in counts.items()],
            ["A reply that is sent twice has the same id both times."],
            counts | {"odd_replies": odd_replies, "log": self._gateway.log.read_text()},
        )

    def _messages(self, count: int) -> list[Message]:
        first, self._made = self._made, self._made + count
        return [
            Message(number, f"s{self._random.randrange(self._plan.senders)}") for number in range(first, self._made)
        ]

    async def _outcome(self, messages: Sequence[Message]) -> dict[str, int]:
        owed, progress_at = {message.id for message in messages}, time.monotonic()
        while owed and time.monotonic() - progress_at < STALLED_S:
            await asyncio.sleep(0.25)
            if owed & self._provider.answered:
                owed, progress_at = owed - self._provider.answered, time.monotonic()
        await asyncio.sleep(LINGER_S)
        return tally(messages, self._provider.delivered, self._tool_log.read_text())


async def run(plan: MessagePlan, out: Path) -> bool:
    """True if every message was answered, and no tool ran twice."""
    provider, reports = Provider(plan.seed), {}
    with tempfile.TemporaryDirectory(prefix="sameline-") as scratch:
        tool_log = Path(scratch, "requests")
        agent = write_request_agent(Path(scratch, "agent"), REQUEST, tool_log)
        async with provider.running(), GatewayProcess(agent, settings=provider.settings, sip_port=0) as gateway:
            under_way = _Run(plan, gateway, provider, tool_log)
            settings = {name: str(value) for name, value in asdict(plan).items()}
            for name, wanted, part in (
                ("messages-speed", plan.seconds, under_way.timed),
                ("messages-faults", plan.count, under_way.through_faults),
            ):
                if wanted:
                    reports[name] = await part()
                    reports[name].publish(out, name, settings)
    outcomes = [report.details or report.rows[0] for report in reports.values()]
    return not any(outcome["unanswered"] or outcome["tool_ran_twice"] for outcome in outcomes)
