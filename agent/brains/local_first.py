"""The local brain ahead of another, for the turns that it is sure of."""

from collections.abc import AsyncIterator

from agent.brains.local.brain import LocalBrain
from agent.brains.protocol import Brain, BrainTurn


class LocalFirst:
    def __init__(self, local: LocalBrain, other: Brain) -> None:
        self.tools, self.hear, self.pick = local.tools, local.hear, local.pick
        self._local = local
        self._other = other

    async def respond(self, turn: BrainTurn) -> AsyncIterator[str]:
        async for piece in (self._local if await self._local.is_sure(turn) else self._other).respond(turn):
            yield piece
