"""pydantic-ai's model for an endpoint. Its providers and profiles know each vendor's ways, and none is repeated here.

A vendor's library is imported only when it is used.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

import httpx2
from pydantic_ai.models import Model

from agent.brains.llm.settings import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_KEEP_ALIVE_S = 120
"""Longer than a caller's turn, so that no reply waits for a new TLS handshake."""
_NOT_OPENAIS = re.compile("llama|stral|deepseek|phi-|grok|kimi|cohere|qwen", re.IGNORECASE)
"""Azure serves other makers' models too, over Chat Completions."""


def model_for(endpoint: Endpoint, http: httpx2.AsyncClient | None = None) -> Model:
    """Blocks."""
    # Never None: the libraries would then read a key from the environment, and send it to this address.
    key = endpoint.api_key.get_secret_value() if endpoint.api_key else "none"
    limits = httpx2.Limits(max_connections=500, keepalive_expiry=_KEEP_ALIVE_S)
    http, name, url = http or httpx2.AsyncClient(timeout=None, limits=limits), endpoint.model, endpoint.base_url
    query = dict(parse_qsl(endpoint.query))
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=url, default_query=query, max_retries=0, http_client=http)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))
    if endpoint.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url, http_client=http))
    if endpoint.provider == "mistral":
        from pydantic_ai.models.mistral import MistralModel
        from pydantic_ai.providers.mistral import MistralProvider

        return MistralModel(name, provider=MistralProvider(api_key=key, base_url=url, http_client=http))

    from openai import AsyncOpenAI

    client = AsyncOpenAI(api_key=key, base_url=url, default_query=query, max_retries=0, http_client=http)
    return _through_openais_library(endpoint, client)


def _through_openais_library(endpoint: Endpoint, client: "AsyncOpenAI") -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings

    name, unstored = endpoint.model, OpenAIResponsesModelSettings(openai_store=False)
    match endpoint.provider:
        case "openai-responses":
            from pydantic_ai.providers.openai import OpenAIProvider

            return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client), settings=unstored)
        case "azure":
            from pydantic_ai.providers.azure import AzureProvider

            azure = AzureProvider(openai_client=client)  # type: ignore[call-overload]  # /openai/v1 takes a plain one
            deployment, profile = endpoint.deployment or name, azure.model_profile(name)
            if _NOT_OPENAIS.search(name):
                return OpenAIChatModel(deployment, provider=azure, profile=profile)
            return OpenAIResponsesModel(deployment, provider=azure, profile=profile, settings=unstored)
        case "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client))
        case "deepseek":
            from pydantic_ai.models.deepseek import DeepSeekChatModel
            from pydantic_ai.providers.deepseek import DeepSeekProvider

            return DeepSeekChatModel(name, provider=DeepSeekProvider(openai_client=client))
        case "ollama":
            from pydantic_ai.models.ollama import OllamaModel
            from pydantic_ai.providers.ollama import OllamaProvider

            return OllamaModel(name, provider=OllamaProvider(openai_client=client))
        case "vllm":
            from pydantic_ai.providers.vllm import VLLMProvider

            return OpenAIChatModel(name, provider=VLLMProvider(openai_client=client))

    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # Every server takes `max_tokens`, unless it passes requests on to one of OpenAI's reasoning models.
    reasons = bool((OpenAICompatibleProvider.model_profile(name) or {}).get("openai_supports_reasoning"))
    limit = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=reasons)
    return OpenAIChatModel(name, provider=OpenAICompatibleProvider("compatible", openai_client=client, profile=limit))
