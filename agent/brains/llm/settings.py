"""Which language model answers, how long it is given, and what it costs."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr

from memory.errors import SetupError

Provider = Literal[
    "openai", "openai-responses", "azure", "anthropic", "google", "mistral", "openrouter", "deepseek", "ollama", "vllm"
]
"""`openai` is Chat Completions, as any compatible server speaks it."""
Thinking = Literal["off", "minimal", "low", "medium", "high"]

_HOSTED: dict[Provider, str] = {
    "openai-responses": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
    "mistral": "https://api.mistral.ai",
    "openrouter": "https://openrouter.ai/api/v1",
    "deepseek": "https://api.deepseek.com",
}
_BY_MODEL: dict[Provider, str] = {
    "anthropic": "claude",
    "google": "gemini",
    "mistral": "(?:mi|mini|magi|code|dev)stral",
    "deepseek": "deepseek",
}
_BY_HOST: dict[Provider, str] = {
    "openai-responses": r"(?:\w+\.)?api\.openai\.com",
    "azure": r".+\.(?:openai|cognitiveservices|services\.ai)\.azure\.(?:com|us)",
    "anthropic": r"api\.anthropic\.com",
    "google": r"generativelanguage\.googleapis\.com",
    "mistral": r"(?:api|codestral)\.mistral\.ai",
    "openrouter": r"(?:\w+\.)?openrouter\.ai",
    "deepseek": r"api\.deepseek\.com",
}
_OLLAMA_PORT = 11434
_LIBRARY_ADDS: dict[Provider, str] = {"anthropic": r"/v1", "mistral": r"/v1", "google": r"/v1\w*(?:/openai)?"}
"""The end of an address that the provider's library puts there itself."""


@dataclass(frozen=True)
class Prices:
    """For a million tokens."""

    input: float
    output: float
    cached: float


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    base_url: str
    model: str
    api_key: SecretStr | None
    query: str = ""
    deployment: str | None = None
    """Azure's name for the model, where the address held one."""
    prices: Prices | None = None

    @property
    def may_load_on_demand(self) -> bool:
        return self.provider in ("ollama", "openai")


class LlmSettings(BaseModel):
    llm_base_url: str | None = None
    """The API's address, such as http://127.0.0.1:11434/v1. Unset, with a model and a key: the provider's own."""
    llm_model: str | None = None
    """The model's name. With neither this nor an address, the local brain answers."""
    llm_api_key: SecretStr | None = None
    llm_provider: Provider | None = None
    """Unset: known from the address or, with no address, from the model's name."""
    llm_input_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    """For a million tokens, in `llm_currency`. With no prices, no cost is shown."""
    llm_output_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    llm_cached_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    """Of input that the provider had cached. Unset: as other input."""
    llm_currency: str = Field("USD", pattern="^[A-Z]{3}$")
    llm_fallback_base_url: str | None = None
    """A second model, tried when the first fails, before the local brain."""
    llm_fallback_model: str | None = None
    llm_fallback_api_key: SecretStr | None = None
    llm_fallback_provider: Provider | None = None
    llm_fallback_input_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    llm_fallback_output_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    llm_fallback_cached_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    llm_customer_base_url: str | None = None
    """The model that plays simulated customers in `sameline eval`."""
    llm_customer_model: str | None = None
    llm_customer_api_key: SecretStr | None = None
    llm_customer_provider: Provider | None = None
    llm_thinking: Thinking = "off"
    """On calls. A model that cannot stop thinking does the least that it can."""
    llm_text_thinking: Thinking = "off"
    """The same on text channels."""
    llm_first_token_s: float = Field(4.0, gt=0)
    """How long a caller waits for the model to begin."""
    llm_text_first_token_s: float = Field(15.0, gt=0)
    """The same on text channels."""
    llm_stall_s: float = Field(4.0, gt=0)
    """The longest gap allowed once it has begun."""
    llm_max_tokens: int = Field(1024, ge=1)
    """The most that one request may produce, apart from thinking."""
    llm_history_turns: int = Field(20, ge=2)
    """The most earlier turns that the model is shown."""
    llm_tool_rounds: int = Field(4, ge=1)
    """How many times in one turn the model may call tools and read their results."""
    llm_discarded_tokens: int = Field(20_000, ge=0)
    """Once a call has thrown this many away, its requests wait until the caller has finished."""
    llm_local_first: bool = False
    """Let the local brain answer when it is sure, which is quicker and costs nothing."""

    def llm_endpoints(self) -> list[Endpoint]:
        """In the order that they are tried."""
        return [endpoint for prefix in ("llm", "llm_fallback") if (endpoint := self._endpoint(prefix))]

    def llm_customer_endpoint(self) -> Endpoint | None:
        return self._endpoint("llm_customer")

    def llm_not_inherited(self, own: "LlmSettings") -> dict[str, None]:
        """The fields that a tenant with `own` does not take from these.

        A key goes only to the API that it was set for, and prices hold only for their model.
        """
        withheld: dict[str, None] = {}
        for prefix in ("llm", "llm_fallback"):
            fields = [f"{prefix}_{name}" for name in ("base_url", "model", "provider")]
            ours = [getattr(self, field) for field in fields]
            theirs = [getattr(own, field) or getattr(self, field) for field in fields]
            if moved := _address(*theirs) != _address(*ours):
                withheld |= dict.fromkeys([f"{prefix}_api_key", f"{prefix}_provider"])
            if moved or theirs[1] != ours[1]:
                withheld |= dict.fromkeys(f"{prefix}_{kind}_price" for kind in ("input", "output", "cached"))
        return withheld

    def _endpoint(self, prefix: str) -> Endpoint | None:
        base_url, model, key, provider = (
            getattr(self, f"{prefix}_{field}") for field in ("base_url", "model", "api_key", "provider")
        )
        name = f"SAMELINE_{prefix.upper()}"
        if not (base_url or model or key):
            return None
        if not model:
            raise SetupError(f"{name}_MODEL is not set. Name the model, or unset {name}_BASE_URL and {name}_API_KEY.")
        if not (base_url or key):
            raise SetupError(f"{name}_MODEL needs {name}_BASE_URL for your own server, or {name}_API_KEY.")
        if not (base_url := _address(base_url, model, provider)):
            raise SetupError(f"{name}_PROVIDER is {provider}, which needs {name}_BASE_URL.")
        try:
            url = urlsplit(base_url)
            host, port = url.hostname, url.port
        except ValueError:
            host = None
        if not (host and base_url.startswith(("http://", "https://"))):
            raise SetupError(f"{name}_BASE_URL must start with http:// or https://, as in http://127.0.0.1:11434/v1.")
        provider = _provider_at(host, port, url.path, provider)
        path = re.sub(r"/(?:chat/completions|messages|responses)$", "", url.path.rstrip("/"))
        deployment = re.search(r"/openai/deployments/([^/]+)", path)
        if provider == "azure":
            path, url = f"{path.partition('/openai')[0].removesuffix('/models')}/openai/v1", url._replace(query="")
        elif provider in _LIBRARY_ADDS:
            path = re.sub(f"{_LIBRARY_ADDS[provider]}$", "", path)
        elif provider == "ollama":
            path = path or "/v1"
        return Endpoint(
            *(provider, f"{url.scheme}://{url.netloc}{path}", model, key, url.query),
            deployment=deployment[1] if deployment and provider == "azure" else None,
            prices=self._prices(prefix),
        )

    def _prices(self, prefix: str) -> Prices | None:
        sent, written, cached = (
            getattr(self, f"{prefix}_{kind}_price", None) for kind in ("input", "output", "cached")
        )
        if sent is None and written is None and cached is None:
            return None
        if sent is None or written is None:
            name = f"SAMELINE_{prefix.upper()}"
            raise SetupError(f"Set both {name}_INPUT_PRICE and {name}_OUTPUT_PRICE, or no price.")
        return Prices(sent, written, sent if cached is None else cached)


def _address(base_url: str | None, model: str | None, provider: Provider | None) -> str:
    maker = provider or next((each for each, start in _BY_MODEL.items() if re.match(start, model or "")), "openai")
    return (base_url or _HOSTED.get("openai-responses" if maker == "openai" else maker, "")).rstrip("/")


def _provider_at(host: str, port: int | None, path: str, named: Provider | None) -> Provider:
    known = next((provider for provider, pattern in _BY_HOST.items() if re.fullmatch(pattern, host)), None)
    if named and not (named == "openai" and known == "openai-responses"):
        return named
    if known:
        return known
    return "openai-responses" if path.endswith("/responses") else "ollama" if port == _OLLAMA_PORT else "openai"
