"""What the traffic was told, and how much of that turns out to be untrue."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

import httpx2

from bench.faults.agent import LLM_SAYS
from bench.faults.cluster import Cluster
from bench.harness.agents import TENANT
from bench.messages.tally import Message, message_ids, tally
from sameline.testing.callers.chat import ChatVisitor

LAST_REPLIES_S = 120
PAGE = 1000


@dataclass
class LedgerChat:
    visitor: ChatVisitor
    answered: int = 0
    left_message: bool = False

    def events_owed(self) -> list[tuple[str, str]]:
        kinds = {"conversation_ended": self.answered > 0, "message": self.left_message}
        return [(kind, self.visitor.conversation) for kind, owed in kinds.items() if owed]


@dataclass
class Ledger:
    counts: Counter[str] = field(default_factory=Counter)
    references: set[str] = field(default_factory=set)
    """Of records that a customer was told are stored."""
    messages: list[Message] = field(default_factory=list)
    """Those acknowledged."""
    chats: list[LedgerChat] = field(default_factory=list)
    stock_ms: list[float] = field(default_factory=list)
    worked_at: dict[str, float] = field(default_factory=dict)
    """When the last attempt that succeeded began, for each thing on each node."""

    async def losses(self, cluster: Cluster) -> dict[str, int]:
        """Once the traffic has stopped."""
        events = {event for chat in self.chats for event in chat.events_owed()}
        messages, give_up_at = {each.id for each in self.messages}, time.monotonic() + LAST_REPLIES_S
        while time.monotonic() < give_up_at:
            if messages <= cluster.provider.answered and events <= cluster.events.ids.keys():
                break
            await asyncio.sleep(0.5)
        counted = tally(self.messages, cluster.provider.delivered, cluster.tool_log.read_text(), LLM_SAYS)
        async with cluster.survivor.admin(TENANT) as admin:
            stored = {record["reference"] async for record in _items(admin, "/records")}
            turns = await self._turn_losses(admin)
        return {
            "messages_acknowledged": len(self.messages),
            "messages_unanswered": counted["unanswered"],
            "tool_ran_twice": counted["tool_ran_twice"],
            "told_of_cut_off": counted["told_of_cut_off"],
            "records_promised": len(self.references),
            "records_lost": len(self.references - stored),
            **turns,
            "events_owed": len(events),
            "events_lost": len(events - cluster.events.ids.keys()),
            "events_made_twice": sum(len(cluster.events.ids.get(event, ())) > 1 for event in events),
        }

    async def _turn_losses(self, admin: httpx2.AsyncClient) -> dict[str, int]:
        """Each chat turn that was answered, and each message that was acknowledged, belongs in the log once."""
        said: dict[str, list[str]] = {}
        async for conversation in _items(admin, "/conversations"):
            found = (await admin.get(f"/conversations/{conversation['id']}")).raise_for_status()
            said[conversation["id"]] = [turn["customer"] for turn in found.json()["turns"] if turn["customer"]]
        missing = [chat.answered - len(said.get(chat.visitor.conversation, ())) for chat in self.chats]
        logged = Counter(each for turns in said.values() for text in turns for each in message_ids(text))
        times = [logged[message.id] for message in self.messages]
        return {
            "turns_lost": sum(max(each, 0) for each in missing) + times.count(0),
            # One more than was answered is a turn whose reply was on its way when the chat was stopped.
            "turns_stored_twice": sum(max(-each - 1, 0) for each in missing) + sum(each > 1 for each in times),
        }


async def _items(admin: httpx2.AsyncClient, path: str) -> AsyncIterator[dict[str, Any]]:
    for offset in itertools.count(0, PAGE):
        page = (await admin.get(path, params={"limit": PAGE, "offset": offset})).raise_for_status()
        if not (items := page.json()["items"]):
            return
        for item in items:
            yield item
