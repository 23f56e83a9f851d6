"""One turn's work, which starts at once and runs on its own, so that it can be held, thrown away or cut short."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace

from agent.dialogue.state import DialogueState
from agent.render import with_attachments
from agent.reply import Action, Reply
from agent.responder import Opening, Responder
from agent.safe_errors import where
from agent.turn_context import TurnContext
from gateway.channel import TranscriptLine

log = logging.getLogger(__name__)

_MOST_BUTTONS = 6


class LiveTurn:
    def __init__(
        self,
        context: TurnContext,
        responder: Responder,
        opening: Opening,
        keep: Callable[["LiveTurn", str | None, Mapping[str, float]], None],
    ) -> None:
        self.context = context
        self.responder = responder
        self.said = context.text
        """The customer's words in this turn. The context's change when an earlier request is taken up again."""
        self.whole = False
        """The reply has been made to its end."""
        self._keep = keep
        self.started_at = time.monotonic()
        self._first_words_ms = 0.0
        self._more = asyncio.Event()
        self._over = False
        responder.on_text = self._grown
        self._task = asyncio.create_task(self._run(opening))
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
    def text(self) -> str:
        return self.responder.text

    @property
    def action(self) -> Action | None:
        return self.context.action

    @property
    def waiting_on_tool(self) -> bool:
        return self.responder.tools.busy and not self.context.awaits_commit

    @property
    def reply(self) -> Reply:
        reply, options = with_attachments(self.text, self.context.attachments), self.responder.expecting.options
        return replace(
            reply,
            links=(*reply.links, *(link for link in self.responder.sources if link.url)),
            choices=reply.choices or (options if len(options) <= _MOST_BUTTONS else ()),
        )

    def transcript_line(self, heard: str | None = None) -> TranscriptLine:
        """The reply as a screen shows it. `heard` is the part that was played, if it was cut short."""
        if heard is None:
            return TranscriptLine("agent", self.reply, self.responder.expecting.answer)
        return TranscriptLine("agent", replace(self.reply, text=heard and f"{heard}…", choices=()))

    def release(self, *, commit: bool = True) -> None:
        self.context.released.set()
        if commit:
            self.context.may_commit.set()

    async def discard(self) -> bool:
        if self.context.committed:
            return False
        self._over = True
        if self._task.cancel():
            await asyncio.wait([self._task])
        self.context.conversation.discards.add(self.context.usage)
        return True

    async def finish(self, heard: str | None = None, timings_ms: Mapping[str, float] | None = None) -> None:
        if self._over or (not self.context.released.is_set() and await self.discard()):
            return
        self._over = True
        self.release()
        try:
            self.responder.interrupt()
            await asyncio.wait([self._task])
        finally:
            self.context.usage.add(self.context.conversation.discards.take())
            total_ms = (time.monotonic() - self.started_at) * 1000
            self._keep(self, heard, timings_ms or {"first_words": self._first_words_ms, "total": total_ms})

    async def _run(self, opening: Opening) -> None:
        context = self.context
        try:
            await self.responder.reply(opening)
            self.whole = not self.responder.interrupted
        except Exception as error:
            log.error("A turn of conversation %s failed: %s", context.conversation.recorder.id, where(error))
            # The task that failed would only fail again.
            context.state = DialogueState(asked=context.state.asked)
            self.responder.text = f"{self.text} {context.conversation.say('fault')}".strip()
            self._grown()

    def _grown(self) -> None:
        self._first_words_ms = self._first_words_ms or (time.monotonic() - self.started_at) * 1000
        self._more.set()
