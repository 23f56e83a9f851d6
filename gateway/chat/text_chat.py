"""A text conversation, as an adapter drives it."""

from collections.abc import Awaitable, Callable

from agent.reply import End, Reply
from gateway.channel import Refused, Request
from gateway.conversation.conversation import Conversation
from gateway.conversation.turn import LiveTurn

MAX_TEXT_CHARACTERS = 4000


class TextChat:
    def __init__(self, conversation: Conversation, check_rate: Callable[[], Awaitable[None]]) -> None:
        self.id = conversation.id
        self.ended = False
        self._conversation = conversation
        self._check_rate = check_rate

    async def greet(self, on_delta: Callable[[str], Awaitable[None]]) -> Reply:
        return await self._deliver(self._conversation.cue("greeting"), on_delta)

    async def answer(
        self, text: str, on_delta: Callable[[str], Awaitable[None]], request: Request | None = None
    ) -> Reply:
        """The words go out as they are made. The whole reply acknowledges the turn, so it waits for the log."""
        reply = await self._deliver(self._conversation.begin(await self._accept(text), request=request), on_delta)
        await self._conversation.stored()
        return reply

    async def close(self, reason: str) -> None:
        await self._conversation.close(reason)

    async def _accept(self, text: str) -> str:
        if len(text) > MAX_TEXT_CHARACTERS:
            raise Refused(f"That message is too long: the limit is {MAX_TEXT_CHARACTERS:,} characters.")
        if not (text := text.replace("\0", " ").strip()):
            raise Refused("That message is empty.")
        await self._check_open()
        return text

    async def _check_open(self) -> None:
        await self._check_rate()
        if self._conversation.recorder.ended:
            self.ended = True
            raise Refused("This conversation has ended, or has been taken up somewhere else.")

    async def _deliver(self, turn: LiveTurn, on_delta: Callable[[str], Awaitable[None]]) -> Reply:
        try:
            async for piece in turn:
                await on_delta(piece)
        finally:
            await turn.finish()
        self.ended = isinstance(turn.action, End)
        return turn.reply
