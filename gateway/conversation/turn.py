"""One turn's work, which starts at once and runs on its own, so that it can be held, thrown away or cut short."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from agent.language.en import messages
from agent.reply import Action, Reply
from agent.responder import Responder
from agent.safe_errors import where
from agent.state import Outcome, TurnContext
from gateway.channel import TranscriptLine

log = logging.getLogger(__name__)

MAX_REPLY_CHARACTERS = 50_000


class LiveTurn:
    def __init__(
        self,
        context: TurnContext,
        responder: Responder,
        decide: Callable[[], Awaitable[Outcome]],
        keep: Callable[["LiveTurn", str | None, Mapping[str, float]], None],
    ) -> None:
        self.context = context
        self.responder = responder
        self.said = context.text
        """The customer's words in this turn. The context's change when an earlier request is taken up again."""
        self.text = ""
        self.whole = False
        """The reply has been made to its end."""
        self._keep = keep
        self.started_at = time.monotonic()
        self._first_words_ms = 0.0
        self._more = asyncio.Event()
        self._over = False
        self._deciding = asyncio.ensure_future(decide())
        self._task = asyncio.create_task(self._run())
        self._task.add_done_callback(lambda _: self._more.set())

    async def __aiter__(self) -> AsyncIterator[str]:
        given = 0
        while given < len(self.text) or not self._task.done():
            if given == len(self.text):
                self._more.clear()
                await self._more.wait()
            else:
                piece, given = self.text[given:], len(self.text)
                yield piece

    @property
    def action(self) -> Action | None:
        return self.context.action

    @property
    def waiting_on_tool(self) -> bool:
        return self.responder.runner.running is not None and not self.responder.runner.running.done()

    @property
    def reply(self) -> Reply:
        parts, turn = self.context.attachments, self.responder.turn
        sources = tuple(link for link in (turn.sources if turn else ()) if link.url)
        options = self.responder.expecting.options
        return Reply(
            self.text,
            links=(*(link for part in parts for link in part.links), *sources),
            cards=tuple(card for part in parts for card in part.cards),
            files=tuple(file for part in parts for file in part.files),
            choices=tuple(choice for part in parts for choice in part.choices)
            or (options if len(options) <= 6 else ()),
        )

    def transcript_line(self, heard: str | None = None) -> TranscriptLine:
        """The reply as a screen shows it. `heard` is the part that was played, if it was cut short."""
        if heard is None:
            return TranscriptLine("agent", self.reply, self.responder.expecting.answer)
        return TranscriptLine("agent", replace(self.reply, text=heard and f"{heard}…", choices=()))

    def release(self) -> None:
        self.context.released.set()

    async def discard(self) -> bool:
        if self.context.committed:
            return False
        self._over = True
        await self._stop(self._task, self._deciding, self.responder.runner.running)
        return True

    async def finish(self, heard: str | None = None, timings_ms: Mapping[str, float] | None = None) -> None:
        if self._over or (not self.context.released.is_set() and await self.discard()):
            return
        self._over = True
        try:
            await self._stop(self._task)
            if under_way := [work for work in (self._deciding, self.responder.runner.running) if work]:
                await asyncio.wait(under_way)
        finally:
            total_ms = (time.monotonic() - self.started_at) * 1000
            self._keep(self, heard, timings_ms or {"first_words": self._first_words_ms, "total": total_ms})

    async def _run(self) -> None:
        try:
            async for piece in self.responder.reply(await asyncio.shield(self._deciding)):
                self._add(piece)
                if len(self.text) > MAX_REPLY_CHARACTERS:
                    break
            self.whole = True
        except Exception as error:
            log.error("A turn of conversation %s failed: %s", self.context.conversation.recorder.id, where(error))
            self._add(f" {messages.FAULT}" if self.text else messages.FAULT)

    def _add(self, piece: str) -> None:
        self._first_words_ms = self._first_words_ms or (time.monotonic() - self.started_at) * 1000
        self.text += piece
        self._more.set()

    @staticmethod
    async def _stop(*work: asyncio.Future[Any] | None) -> None:
        if unfinished := [each for each in work if each and each.cancel()]:
            await asyncio.wait(unfinished)
