"""The local brain ahead of another, for the turns that it is sure of."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from agent.brains.local.brain import LocalBrain
from agent.brains.protocol import Brain, BrainTurn


class LocalFirst:
    has_llm = True

    def __init__(self, local: LocalBrain, other: Brain) -> None:
        self.tools, self.hear, self.pick = local.tools, local.hear, local.pick
        self._local = local
        self._other = other

    async def respond(self, turn: BrainTurn) -> AsyncGenerator[str, None]:
        brain = self._local if await self._local.is_sure(turn) else self._other
        async with aclosing(brain.respond(turn)) as pieces:
            async for piece in pieces:
                yield piece
