"""The gateway's own account of a benchmark's calls, from its admin API."""

import asyncio
import time
from typing import Any

from bench.harness.agents import TENANT
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess

LoggedTurn = dict[str, Any]

WRITES_SETTLE_S = 1
WRITES_TIMEOUT_S = 30


async def logged_calls(gateway: GatewayProcess, expected: int) -> list[list[LoggedTurn]]:
    """For each call, oldest first, the turns in which the caller spoke. They are written in the background."""
    deadline_s = time.monotonic() + WRITES_TIMEOUT_S
    async with gateway.admin(TENANT) as admin:

        async def get(path: str, **query: int) -> Any:
            response = await admin.get(path, params=query)
            if not response.is_success:
                raise BenchError(f"The admin API answered {response.status_code} to {path}: {response.text[:200]}")
            return response.json()

        while True:
            await asyncio.sleep(WRITES_SETTLE_S)
            items = (await get("/conversations", limit=max(expected, 50)))["items"]
            if len(items) >= expected:
                break
            if time.monotonic() > deadline_s:
                raise BenchError(f"The gateway logged {len(items)} of {expected} calls.")
        conversations = [await get(f"/conversations/{item['id']}") for item in reversed(items)]
    return [[turn for turn in conversation["turns"] if turn["customer"]] for conversation in conversations]
