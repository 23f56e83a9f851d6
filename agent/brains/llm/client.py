"""One streamed request to a model, under deadlines."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import dataclass, field

import httpx2
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    SystemPromptPart,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from agent.brains.fallback import BrainFailed
from agent.brains.llm.failures import failure_of
from agent.brains.llm.providers import model_for
from agent.brains.llm.settings import Endpoint, LlmSettings, Thinking
from agent.brains.usage import COST, Usage

LOADING_S = 300
"""How long a request that was given up is left open, in case its server is loading the model."""
_QUEUED_PIECES = 256
_CHARACTERS_PER_TOKEN = 4
"""For a request that ended before its provider had counted it."""
_MAX_CHARACTERS_PER_TOKEN = 20
"""Stops a server that ignores the limit on tokens."""
_THINKING_TOKENS: dict[Thinking, int] = {"off": 2048, "minimal": 2048, "low": 4096, "medium": 12_288, "high": 20_480}
_CUT_SHORT = {"length": "was cut off at its limit of tokens", "content_filter": "was stopped by its provider's filter"}


@dataclass(frozen=True)
class Request:
    messages: Sequence[ModelMessage]
    first_token_s: float
    tools: Sequence[ToolDefinition] = ()
    thinking: Thinking = "off"
    words_only: bool = False
    """The tools are shown, since the messages hold calls of them, and may not be called."""


@dataclass
class _Progress:
    queue: asyncio.Queue[str | ModelResponse | BrainFailed] = field(
        default_factory=lambda: asyncio.Queue(_QUEUED_PIECES)
    )
    usage: RequestUsage = field(default_factory=RequestUsage)
    characters: int = 0
    charged: bool = True
    given_up: bool = False


class LlmClient:
    def __init__(self, endpoint: Endpoint, settings: LlmSettings, http: httpx2.AsyncClient | None = None) -> None:
        """Blocks while the provider's library is imported."""
        self.name = endpoint.model
        self._endpoint = endpoint
        self._settings = settings
        self._model = model_for(endpoint, http)
        self._loading: asyncio.Task[None] | None = None

    @property
    def signs_calls(self) -> bool:
        """A thinking model may refuse, in the current turn, a call that it did not make itself."""
        profile = self._model.profile
        thinks = profile.get("supports_thinking") or profile.get("thinking_always_enabled")
        return bool(thinks or re.search("gemini|deepseek", self.name, re.IGNORECASE))

    async def stream(self, request: Request, usage: Usage) -> AsyncGenerator[str | ModelResponse, None]:
        """The text as it comes, then the whole response. Raises `BrainFailed`, and never retries.

        The request has a task of its own, so the reader may be cancelled or abandoned at any point.
        """
        progress = _Progress()
        sending = asyncio.create_task(self._send(request, progress))
        deadline_s, written = request.first_token_s, 0
        try:
            while True:
                try:
                    async with asyncio.timeout(deadline_s):
                        item = await progress.queue.get()
                except TimeoutError:
                    self._let_it_load(sending, progress)
                    did = "only thought" if progress.characters and not written else "sent nothing"
                    raise BrainFailed(self.name, "timeout", f"{did} for {deadline_s:g} s") from None
                if isinstance(item, BrainFailed):
                    raise item
                if isinstance(item, ModelResponse) and item.finish_reason in _CUT_SHORT:
                    raise BrainFailed(self.name, item.finish_reason, _CUT_SHORT[item.finish_reason])
                yield item
                if isinstance(item, ModelResponse):
                    return
                deadline_s, written = self._settings.llm_stall_s, written + (len(item) or 1)
                if written > self._settings.llm_max_tokens * _MAX_CHARACTERS_PER_TOKEN:
                    raise BrainFailed(self.name, "length", "went on past its limit of tokens")
        finally:
            if not progress.given_up:
                sending.cancel()
            usage.add(self._counts(request, progress))

    def _let_it_load(self, sending: asyncio.Task[None], progress: _Progress) -> None:
        """Ollama stops loading a model when its client leaves, so one that loads slowly would never answer a call."""
        free = self._loading is None or self._loading.done()
        if free and self._endpoint.may_load_on_demand and not progress.characters:
            self._loading, progress.given_up = sending, True
            timer = asyncio.get_running_loop().call_later(LOADING_S, sending.cancel)
            sending.add_done_callback(lambda _: timer.cancel())

    async def _send(self, request: Request, progress: _Progress) -> None:
        try:
            async with model_request_stream(
                self._model,
                request.messages,
                model_settings=self._model_settings(request),
                model_request_parameters=ModelRequestParameters(function_tools=list(request.tools)),
                instrument=False,
            ) as stream:
                async for event in stream:
                    if progress.given_up:
                        return
                    piece, length = _piece(event)
                    progress.usage, progress.characters = stream.usage, progress.characters + length
                    if piece is not None:
                        await progress.queue.put(piece)
            response = stream.get()
            progress.usage = response.usage
            await progress.queue.put(response)
        except Exception as error:
            progress.charged = progress.characters > 0
            key = self._endpoint.api_key.get_secret_value() if self._endpoint.api_key else ""
            private = " ".join([key, *_texts(request.messages, with_system=False)])
            await progress.queue.put(failure_of(error, self.name, private))

    def _model_settings(self, request: Request) -> ModelSettings:
        level, profile = request.thinking, self._model.profile
        thinks = level != "off" or profile.get("thinking_always_enabled")
        settings = ModelSettings(
            max_tokens=self._settings.llm_max_tokens + (_THINKING_TOKENS[level] if thinks else 0),
            thinking=False if level == "off" else level,
        )
        if request.tools:
            # The last message is worded afresh for each turn, so caching the conversation would only pay for writes.
            settings["cache"] = {"messages": False}
        if request.words_only:
            settings["tool_choice"] = "none"
        return settings

    def _counts(self, request: Request, progress: _Progress) -> dict[str, float]:
        if not progress.charged:
            return {}
        sent, cached = progress.usage.input_tokens, progress.usage.cache_read_tokens
        written = progress.usage.output_tokens
        if not sent:
            tools = [f"{tool.name}{tool.description}{tool.parameters_json_schema}" for tool in request.tools]
            sent = sum(map(len, [*tools, *_texts(request.messages, with_system=True)])) // _CHARACTERS_PER_TOKEN
        if written <= 1:
            written = max(written, progress.characters // _CHARACTERS_PER_TOKEN)
        counts: dict[str, float] = {"input_tokens": sent, "output_tokens": written, "cached_tokens": cached}
        if prices := self._endpoint.prices:
            counts[COST] = (
                max(sent - cached, 0) * prices.input + cached * prices.cached + written * prices.output
            ) / 1e6
        return counts


def _piece(event: ModelResponseStreamEvent) -> tuple[str | None, int]:
    """With its length. Empty for progress on a tool call. None for thinking, which a customer gains nothing from."""
    if not isinstance(event, PartStartEvent | PartDeltaEvent):
        return None, 0
    part = event.part if isinstance(event, PartStartEvent) else event.delta
    if isinstance(part, TextPart | ThinkingPart):
        text = part.content
    elif isinstance(part, TextPartDelta | ThinkingPartDelta):
        text = part.content_delta or ""
    else:
        return "", _CHARACTERS_PER_TOKEN
    return (text or None) if isinstance(part, TextPart | TextPartDelta) else None, len(text)


def _texts(messages: Sequence[ModelMessage], *, with_system: bool) -> Iterator[str]:
    for part in (part for message in messages for part in message.parts):
        if with_system or not isinstance(part, SystemPromptPart):
            yield str(getattr(part, "content", None) or getattr(part, "args", ""))
