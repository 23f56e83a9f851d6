import asyncio
from contextlib import AsyncExitStack

import pytest

from gateway.messaging.intake import BACKLOG, Intake


@pytest.fixture
def intake(stores):
    return Intake(stores.database)


async def test_a_turn_waits_while_acknowledgements_are_behind(intake, monkeypatch):
    monkeypatch.setattr("gateway.messaging.intake.LONGEST_WAIT_S", 60)
    async with asyncio.timeout(30), AsyncExitStack() as pending:
        for _ in range(BACKLOG):
            await pending.enter_async_context(intake.transaction("acme"))
        async with intake.transaction("acme"):
            turn = asyncio.create_task(intake.caught_up())
            await asyncio.sleep(0.05)
            assert not turn.done()
        await turn


async def test_a_backlog_that_never_ends_does_not_stop_turns(intake, monkeypatch):
    monkeypatch.setattr("gateway.messaging.intake.LONGEST_WAIT_S", 0.05)
    async with AsyncExitStack() as pending:
        for _ in range(BACKLOG + 1):
            await pending.enter_async_context(intake.transaction("acme"))
        done, _ = await asyncio.wait([asyncio.create_task(intake.caught_up())], timeout=30)
    assert done
