"""Telegram's Bot API. Only private chats are answered: in a group, others would read what is recalled."""

from datetime import datetime
from typing import Any, ClassVar

import httpx2
from fastapi import Request, Response
from pydantic import AliasPath, BaseModel, ConfigDict, Field, SecretStr

from adapters import provider_http
from adapters.messaging.routes import parsed
from adapters.request_body import read_body
from adapters.signatures import require_header
from gateway.channel import AccountHandle, Channel, SetupError
from gateway.channel.messaging import MAX_STORED_CHARACTERS, Incoming, Mailbox, Outgoing, Rules

MAX_BODY_BYTES = 256 * 1024
_ATTACHMENTS = frozenset(
    {"animation", "audio", "dice", "document", "location", "photo", "poll", "sticker", "story", "video", "video_note"}
)


class TelegramSettings(BaseModel):
    telegram_secret_token: SecretStr | None = None
    """The `secret_token` that was given to setWebhook. Unset, Telegram is off."""
    telegram_bot_token: SecretStr | None = None
    telegram_base_url: str = "https://api.telegram.org"


class _Message(BaseModel):
    model_config = ConfigDict(extra="allow")

    chat_id: int = Field(validation_alias=AliasPath("chat", "id"))
    chat_type: str = Field(validation_alias=AliasPath("chat", "type"))
    from_bot: bool = Field(False, validation_alias=AliasPath("from", "is_bot"))
    date: datetime | None = None
    text: str | None = Field(None, max_length=MAX_STORED_CHARACTERS)
    caption: str = Field("", max_length=MAX_STORED_CHARACTERS)
    voice_id: str | None = Field(None, validation_alias=AliasPath("voice", "file_id"))
    contact_id: int | None = Field(None, validation_alias=AliasPath("contact", "user_id"))
    contact_number: str = Field("", validation_alias=AliasPath("contact", "phone_number"))

    def incoming(self, update_id: int) -> Incoming | None:
        text, attachment = self.text or self.caption, bool(self.contact_number or _ATTACHMENTS & self.model_fields_set)
        if self.chat_type != "private" or self.from_bot or not (self.text is not None or self.voice_id or attachment):
            return None
        command = text.partition(" ")[0]
        if self.contact_id == self.chat_id:
            text, attachment = f"+{self.contact_number.lstrip('+')}", False
        sender, stops = str(self.chat_id), command == "/stop"
        return Incoming(
            *(str(update_id), sender, "Hello" if command == "/start" else text, (AccountHandle("telegram", sender),)),
            *(self.date, self.voice_id, attachment),
            opts_out=stops,
            answer=not stops,
        )


class _Update(BaseModel):
    update_id: int
    message: _Message | None = None


class Telegram:
    """A Telegram bot's webhook."""

    rules = Rules(Channel("telegram", links=True), max_length=4096)
    path: ClassVar[str] = "/telegram"
    methods: ClassVar[tuple[str, ...]] = ("POST",)
    secret_setting: ClassVar[str] = "telegram_secret_token"

    def __init__(self, settings: TelegramSettings, client: httpx2.AsyncClient) -> None:
        if not (settings.telegram_secret_token and settings.telegram_bot_token):
            raise SetupError("Telegram needs SAMELINE_TELEGRAM_BOT_TOKEN too.")
        self._client = client
        self._secret = settings.telegram_secret_token.get_secret_value()
        self._bot = f"bot{settings.telegram_bot_token.get_secret_value()}"
        self._base_url = provider_http.checked_url("TELEGRAM_BASE_URL", settings.telegram_base_url).rstrip("/")

    async def handle(self, request: Request, mailbox: Mailbox) -> Response:
        require_header(request, "X-Telegram-Bot-Api-Secret-Token", self._secret, self.secret_setting)
        update = parsed(_Update, await read_body(request, MAX_BODY_BYTES))
        if update.message and (incoming := update.message.incoming(update.update_id)):
            await mailbox.receive([incoming])
        return Response()

    async def send(self, reply: Outgoing) -> None:
        await self._call("sendMessage", chat_id=int(reply.to), text=reply.text)

    async def fetch(self, voice_note: str) -> bytes:
        path = provider_http.field(await self._call("getFile", file_id=voice_note), "result", "file_path")
        url = f"{self._base_url}/file/{self._bot}/{path}"
        return await provider_http.download(self._client, "Telegram", url, self._base_url)

    async def _call(self, method: str, **parameters: Any) -> httpx2.Response:
        url = f"{self._base_url}/{self._bot}/{method}"
        response = await provider_http.call(self._client, "Telegram", "POST", url, json=parameters)
        if response.is_success:
            return response
        refusal = provider_http.refusal("Telegram", response)
        if isinstance(wait_s := provider_http.field(response, "parameters", "retry_after"), int):
            refusal.retry_after_s = wait_s
        raise refusal
