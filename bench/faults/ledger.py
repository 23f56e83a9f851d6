"""What the traffic was told, and how much of that turns out to be untrue."""

import asyncio
import itertools
import time
from collections import Counter
from dataclasses import dataclass, field

import httpx2

from bench.faults.agent import LLM_SAYS
from bench.faults.cluster import Cluster
from bench.harness.agents import TENANT
from bench.messages.tally import Message, tally
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.gateway_process import GatewayProcess

LAST_REPLIES_S = 120
WRITE_BEHIND_S = 2.0
"""A turn is stored just after its reply, so those of a node's last moments die with it. They are counted apart."""


@dataclass
class LedgerChat:
    visitor: ChatVisitor
    node: GatewayProcess
    answered_at: list[float] = field(default_factory=list)
    left_message: bool = False

    def last_moments(self, cluster: Cluster) -> int:
        """How many of its turns were answered just before its node was killed."""
        kills = cluster.killed_at if self.node is cluster.doomed else []
        return sum(any(abs(killed_at - at) < WRITE_BEHIND_S for killed_at in kills) for at in self.answered_at)

    def events_owed(self, cluster: Cluster) -> list[tuple[str, str]]:
        stored = len(self.answered_at) > self.last_moments(cluster)
        kinds = {"conversation_ended": stored, "message": self.left_message}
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
        events = {event for chat in self.chats for event in chat.events_owed(cluster)}
        messages, give_up_at = {each.id for each in self.messages}, time.monotonic() + LAST_REPLIES_S
        while time.monotonic() < give_up_at:
            if messages <= cluster.provider.answered and events <= cluster.events.ids.keys():
                break
            await asyncio.sleep(0.5)
        counted = tally(self.messages, cluster.provider.delivered, cluster.tool_log.read_text(), LLM_SAYS)
        async with cluster.survivor.admin(TENANT) as admin:
            stored, turns = await _stored_references(admin), await self._turn_losses(cluster, admin)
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

    async def _turn_losses(self, cluster: Cluster, admin: httpx2.AsyncClient) -> dict[str, int]:
        losses = dict.fromkeys(("turns_lost", "turns_lost_in_a_killed_nodes_last_moments", "turns_stored_twice"), 0)
        for chat in self.chats:
            found = await admin.get(f"/conversations/{chat.visitor.conversation}")
            turns = [] if found.status_code == 404 else found.raise_for_status().json()["turns"]
            missing = len(chat.answered_at) - sum(bool(turn["customer"]) for turn in turns)
            excused = min(max(missing, 0), chat.last_moments(cluster))
            losses["turns_lost"] += max(missing, 0) - excused
            losses["turns_lost_in_a_killed_nodes_last_moments"] += excused
            # One more than was answered is a turn whose reply was on its way when the chat was stopped.
            losses["turns_stored_twice"] += max(-missing - 1, 0)
        return losses


async def _stored_references(admin: httpx2.AsyncClient) -> set[str]:
    stored: set[str] = set()
    for offset in itertools.count(0, 1000):
        page = (await admin.get("/records", params={"limit": 1000, "offset": offset})).raise_for_status()
        if not (items := page.json()["items"]):
            break
        stored |= {item["reference"] for item in items}
    return stored
