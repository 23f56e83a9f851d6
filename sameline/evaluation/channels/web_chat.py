"""A visit on the chat socket."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from websockets.exceptions import ConnectionClosedOK

from sameline.evaluation.channels.base import ENDED, REPLY_S, ChannelConversation
from sameline.evaluation.transcript import ObservedTurn
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.errors import BenchError


class WebChatConversation(ChannelConversation):
    _chat: ChatVisitor

    @asynccontextmanager
    async def connected(self, lines: Sequence[str]) -> AsyncIterator[None]:
        gateway, tenant, evidence = self._stage.gateway, self._stage.plan.tenant, self._scenario.evidence
        url, token = gateway.chat_url(tenant), gateway.session_token(tenant, self._person.id)
        device = secrets.token_hex(16) if evidence == "recognised" else None
        if device:
            # A device becomes known by being signed in on.
            async with ChatVisitor(url, token, device=device) as earlier:
                await self._stage.admin.conversation(earlier.conversation)
        self._chat = ChatVisitor(url, token if evidence == "signed_in" else None, timeout_s=REPLY_S, device=device)
        async with self._chat:
            self.conversation, self.greeting = self._chat.conversation, self._chat.greeting
            yield

    async def say(self, text: str) -> ObservedTurn:
        try:
            answer = await self._chat.say(text)
        except ConnectionClosedOK:
            raise BenchError(ENDED) from None
        reply = self._chat.received[-1]
        parts = [part for kind in ("links", "cards", "files") for part in reply.get(kind, ())]
        attached = [*(value for part in parts for value in part.values() if value), *reply.get("choices", ())]
        return self._exchange(text, answer, await self._new_turns(), attached)
