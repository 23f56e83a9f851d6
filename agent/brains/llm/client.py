"""One streamed request to a model, under deadlines."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import cast

import httpx2
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from agent.brains.fallback import BrainFailed
from agent.brains.llm.settings import Endpoint, LlmSettings

_KEEP_ALIVE_S = 120
"""Longer than a caller's turn, so that no reply waits for a new TLS handshake."""
_QUEUED_PIECES = 256
_MAX_CHARACTERS_PER_TOKEN = 20
"""Stops a server that ignores the limit on tokens."""


class LlmClient:
    def __init__(self, endpoint: Endpoint, settings: LlmSettings) -> None:
        """Blocks while the provider's library is imported."""
        self.name = endpoint.model
        self._settings = settings
        self._model = _model(endpoint, ModelSettings(max_tokens=settings.llm_max_tokens))

    async def stream(
        self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition], first_token_s: float
    ) -> AsyncGenerator[str | ModelResponse, None]:
        """The text as it comes, then the whole response. Raises `BrainFailed`, and never retries.

        The request has a task of its own, so the reader may be cancelled or abandoned at any point.
        """
        queue: asyncio.Queue[str | ModelResponse | BrainFailed] = asyncio.Queue(_QUEUED_PIECES)
        request = asyncio.create_task(self._request(messages, tools, queue))
        deadline_s, written = first_token_s, 0
        try:
            while True:
                try:
                    async with asyncio.timeout(deadline_s):
                        item = await queue.get()
                except TimeoutError:
                    raise BrainFailed(f"{self.name} sent nothing for {deadline_s:g} s") from None
                if isinstance(item, BrainFailed):
                    raise item
                yield item
                if isinstance(item, ModelResponse):
                    return
                deadline_s, written = self._settings.llm_stall_s, written + (len(item) or 1)
                if written > self._settings.llm_max_tokens * _MAX_CHARACTERS_PER_TOKEN:
                    raise BrainFailed(f"{self.name} went on past its limit of tokens")
        finally:
            request.cancel()

    async def _request(
        self,
        messages: Sequence[ModelMessage],
        tools: Sequence[ToolDefinition],
        queue: asyncio.Queue[str | ModelResponse | BrainFailed],
    ) -> None:
        parameters = ModelRequestParameters(function_tools=list(tools))
        try:
            async with model_request_stream(
                self._model, messages, model_request_parameters=parameters, instrument=False
            ) as stream:
                async for event in stream:
                    if (piece := _piece(event)) is not None:
                        await queue.put(piece)
            await queue.put(stream.get())
        except Exception as error:  # a provider's own message can quote the prompt, so it goes no further
            cause = f"HTTP {error.status_code}" if isinstance(error, ModelHTTPError) else type(error).__name__
            await queue.put(BrainFailed(f"{self.name} failed ({cause})"))


def _piece(event: ModelResponseStreamEvent) -> str | None:
    """Empty for progress on a tool call. None for thinking, which a waiting customer gains nothing from."""
    if not isinstance(event, PartStartEvent | PartDeltaEvent):
        return None
    part = event.part if isinstance(event, PartStartEvent) else event.delta
    if isinstance(part, TextPart):
        return part.content or None
    if isinstance(part, TextPartDelta):
        return part.content_delta or None
    return None if isinstance(part, ThinkingPart | ThinkingPartDelta) else ""


def _model(endpoint: Endpoint, settings: ModelSettings) -> Model:
    # Never None: the libraries would then read a key from the environment, and send it to this address.
    key = endpoint.api_key.get_secret_value() if endpoint.api_key else "none"
    http = httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(max_connections=500, keepalive_expiry=_KEEP_ALIVE_S))
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=endpoint.base_url, max_retries=0, http_client=http)
        cached = cast(AnthropicModelSettings, {**settings, "anthropic_cache_instructions": True})
        return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=anthropic), settings=cached)

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(api_key=key, base_url=endpoint.base_url, max_retries=0, http_client=http)
    return OpenAIChatModel(endpoint.model, provider=OpenAIProvider(openai_client=openai), settings=settings)
