"""Visits in which the customer writes first and the answer comes by itself: the plain webhook, and e-mail."""

import asyncio
import hmac
import json
import re
import secrets
from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from functools import partial

import aiosmtplib

from sameline.evaluation.channels.base import REPLY_S, ChannelConversation
from sameline.evaluation.fake_providers import AGENT_ADDRESS, MAIL_SERVER
from sameline.evaluation.normalise import words_of
from sameline.evaluation.transcript import ObservedTurn
from sameline.testing.errors import BenchError


class _Thread(ChannelConversation):
    _logged_as: str

    @asynccontextmanager
    async def connected(self, lines: Sequence[str]) -> AsyncIterator[None]:
        yield

    async def say(self, text: str) -> ObservedTurn:
        first = not self.conversation
        if first:
            self.conversation = await self._stage.admin.arrival(self._logged_as, partial(self._send, text))
        else:
            await self._check_still_open()
            await self._send(text)
        answer = await asyncio.wait_for(self._stage.carriers.replies[self._sender].get(), REPLY_S)
        return self._exchange(text, self._less_greeting(answer) if first else answer, await self._new_turns())

    def _less_greeting(self, answer: str) -> str:
        """The first reply opens with the greeting, less its questions. Anything else there is part of the answer."""
        opening, _, rest = answer.partition("\n\n")
        if rest and words_of(opening) == words_of(re.sub(r"[^.!?]*\?", "", self._stage.plan.greeting)):
            self.greeting = opening
            return rest
        return answer

    @property
    @abstractmethod
    def _sender(self) -> str: ...

    @abstractmethod
    async def _send(self, text: str) -> None: ...


class MessagingConversation(_Thread):
    _logged_as = "webhook"

    @property
    def _sender(self) -> str:
        return self._person.mobile if self._known else f"handle-of-{self._person.id}"

    async def _send(self, text: str) -> None:
        stage = self._stage
        body = json.dumps({"id": secrets.token_hex(16), "from": self._sender, "text": text}).encode()
        signature = hmac.new(stage.carriers.webhook_secret.encode(), body, "sha256").hexdigest()
        headers = {"X-Sameline-Signature": f"sha256={signature}", "Content-Type": "application/json"}
        url = f"{stage.gateway.url}/v1/{stage.plan.tenant}/messages"
        if not (response := await stage.http.post(url, content=body, headers=headers)).is_success:
            raise BenchError(f"The webhook answered {response.status_code}: {response.text[:300]}")


class EmailConversation(_Thread):
    _logged_as = "email"
    _first_id: str | None = None

    @property
    def _sender(self) -> str:
        return self._person.email

    async def _send(self, text: str) -> None:
        message, domain = EmailMessage(), self._sender.partition("@")[2]
        if self._known:
            message["Authentication-Results"] = f"{MAIL_SERVER}; dmarc=pass header.from={domain}"
        message["From"], message["To"], message["Date"] = self._sender, AGENT_ADDRESS, formatdate()
        message["Message-ID"] = make_msgid(domain=domain)
        message["Subject"] = "Re: A question" if self._first_id else "A question"
        if self._first_id:
            message["References"] = self._first_id
        self._first_id = self._first_id or message["Message-ID"]
        message.set_content(text)
        port = self._stage.carriers.mail_port
        try:
            await aiosmtplib.send(message, hostname="127.0.0.1", port=port, local_hostname="localhost", start_tls=False)
        except aiosmtplib.SMTPException as error:
            raise BenchError(f"The gateway did not take the mail: {error}") from error
