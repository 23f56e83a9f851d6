"""One source or tenant that is busy leaves room for the rest."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.admission.capacity import has_room
from gateway.admission.rate_limits import SOURCES_WORTH, Rate
from gateway.channel import WEB_CHAT, Arrival, Refused
from gateway.messaging.scheduler import Schedule
from tests.support.firm import signed_in


def filled(arrivals, places, tenants):
    holders = []
    for tenant in arrivals:
        holders += [tenant] * has_room(tenant, holders, places, tenants)
    return holders


@pytest.mark.parametrize(
    ("tenants", "places", "most"), [("a", 8, 8), ("ab", 8, 6), ("abcdefghijkl", 8, 4), ("ab", 1, 1)]
)
def test_how_many_places_a_busy_tenant_gets(tenants, places, most):
    assert len(filled("a" * 20, places, tenants)) == most


@settings(derandomize=True, deadline=None)
@given(st.text("abc", max_size=60), st.integers(8, 40))
def test_whatever_the_others_do_a_quiet_tenant_finds_a_place(arrivals, places):
    holders = filled(arrivals + "d", places, "abcd")
    assert holders[-1] == "d"
    assert len(holders) <= places


@pytest.mark.parametrize("redis_is_up", [True, False])
async def test_a_source_cannot_use_up_its_tenants_rate_nor_a_tenant_anothers(firm, redis_is_up, monkeypatch):
    monkeypatch.setattr("gateway.admission.rate_limits.time", type("Clock", (), {"monotonic": lambda: 0}))
    memory = replace(firm.memory, changes=SimpleNamespace(down=[] if redis_is_up else ["Redis"]))
    nodes, admitted = [Rate("messages", 2) for _ in range(2 if redis_is_up else 1)], []
    for source, node in zip(["flood"] * 100 + [f"s{number}" for number in range(100)], cycle(nodes)):
        with suppress(Refused):
            await node.check(memory, source)
            admitted.append(source)
    assert (admitted.count("flood"), len(admitted)) == (2, 2 * SOURCES_WORTH)
    await nodes[0].check(replace(memory, tenant=f"{firm.tenant}b"), "flood")


async def test_a_burst_of_chats_does_not_pass_the_limit(firm, monkeypatch):
    monkeypatch.setattr(firm.node, "_max_chats", 3)
    opening = (firm.node.open_chat(Arrival(firm.tenant, WEB_CHAT, (signed_in(),))) for _ in range(10))
    outcomes = await asyncio.gather(*opening, return_exceptions=True)
    assert sum(isinstance(each, Refused) for each in outcomes) == 7


async def test_a_message_does_not_wait_behind_another_tenants_backlog():
    turns, done = [], asyncio.Event()

    async def take_turn(key):
        turns.append(key[0])
        await asyncio.sleep(0)
        if key[0] == "quiet":
            done.set()
        return False

    schedule = Schedule(take_turn, 2, lambda: asyncio.sleep(0), lambda: False)
    for thread in range(100):
        schedule.wake(("busy", str(thread)), 0)
    schedule.wake(("quiet", "1"), 0)
    await done.wait()
    await schedule.stop(1)
    assert turns.index("quiet") <= 3
