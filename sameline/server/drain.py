"""Letting what is live finish, before a node stops."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sameline.system import System

log = logging.getLogger(__name__)

POLL_S = 0.1
LAST_TURN_S = 10


async def drain(system: "System", limit_s: float, hurry: asyncio.Event) -> None:
    """Chats and messages are served for as long as calls are, since there may be no other node for them."""
    system.node.stop_admitting()
    if _calls(system) and not hurry.is_set():
        log.warning(
            "Stopping once the live calls (%d) end, within %g s. A second signal ends them.", _calls(system), limit_s
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(limit_s):
                while _calls(system) and not hurry.is_set():  # noqa: ASYNC110
                    await asyncio.sleep(POLL_S)
    if calls := _calls(system):
        log.warning("Hanging up on the calls that are still live (%d).", calls)
    if not hurry.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(system.node.send_chats_away(), LAST_TURN_S)


def _calls(system: "System") -> int:
    return max(system.node.load().calls, system.sip.calls if system.sip else 0)
