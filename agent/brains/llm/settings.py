"""Which language model answers, and how long it is given."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr

from memory.errors import SetupError

Provider = Literal["openai", "anthropic"]
_HOSTED = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    base_url: str
    model: str
    api_key: SecretStr | None


class LlmSettings(BaseModel):
    llm_base_url: str | None = None
    """The API's address, such as http://127.0.0.1:11434/v1. Unset, with a model and a key: the provider's own."""
    llm_model: str | None = None
    """The model's name. With neither this nor an address, the local brain answers."""
    llm_api_key: SecretStr | None = None
    llm_provider: Provider | None = None
    """The API's dialect. Unset: `anthropic` for Anthropic's address or, with no address, a Claude model."""
    llm_fallback_base_url: str | None = None
    """A second model, tried when the first fails, before the local brain."""
    llm_fallback_model: str | None = None
    llm_fallback_api_key: SecretStr | None = None
    llm_fallback_provider: Provider | None = None
    llm_first_token_s: float = Field(4.0, gt=0)
    """How long a caller waits for the model to begin."""
    llm_text_first_token_s: float = Field(15.0, gt=0)
    """The same on text channels."""
    llm_stall_s: float = Field(4.0, gt=0)
    """The longest gap allowed once it has begun."""
    llm_max_tokens: int = Field(1024, ge=1)
    """The most that one request may produce."""
    llm_history_turns: int = Field(20, ge=2)
    """The most earlier turns that the model is shown."""
    llm_tool_rounds: int = Field(4, ge=1)
    """How many times in one turn the model may call tools and read their results."""
    llm_local_first: bool = False
    """Let the local brain answer when it is sure, which is quicker and costs nothing."""

    def llm_endpoints(self) -> list[Endpoint]:
        """In the order that they are tried."""
        endpoints = (
            _endpoint("LLM", self.llm_base_url, self.llm_model, self.llm_api_key, self.llm_provider),
            _endpoint(
                "LLM_FALLBACK",
                self.llm_fallback_base_url,
                self.llm_fallback_model,
                self.llm_fallback_api_key,
                self.llm_fallback_provider,
            ),
        )
        return [endpoint for endpoint in endpoints if endpoint]

    def llm_not_inherited(self, own: "LlmSettings") -> dict[str, None]:
        """The fields that a tenant with `own` does not take from these: a key goes only to the API it was set for."""
        withheld: dict[str, None] = {}
        for prefix in ("llm", "llm_fallback"):
            fields = [f"{prefix}_{name}" for name in ("base_url", "model", "provider")]
            theirs = [getattr(own, field) or getattr(self, field) for field in fields]
            if _address(*theirs) != _address(*(getattr(self, field) for field in fields)):
                withheld |= dict.fromkeys([f"{prefix}_api_key", f"{prefix}_provider"])
        return withheld


def _address(base_url: str | None, model: str | None, provider: Provider | None) -> str:
    return (base_url or _HOSTED[provider or _maker_of(model or "")]).rstrip("/")


def _maker_of(model: str) -> Provider:
    return "anthropic" if model.startswith("claude") else "openai"


def _endpoint(
    prefix: str, base_url: str | None, model: str | None, key: SecretStr | None, provider: Provider | None
) -> Endpoint | None:
    name = f"SAMELINE_{prefix}"
    if not (base_url or model or key):
        return None
    if not model:
        raise SetupError(f"{name}_MODEL is not set. Name the model, or unset {name}_BASE_URL and {name}_API_KEY.")
    if not base_url:
        if not key:
            raise SetupError(f"{name}_MODEL needs {name}_BASE_URL for your own server, or {name}_API_KEY.")
        provider = provider or _maker_of(model)
        return Endpoint(provider, _HOSTED[provider], model, key)
    if not base_url.startswith(("http://", "https://")):
        raise SetupError(f"{name}_BASE_URL must start with http:// or https://, as in http://127.0.0.1:11434/v1.")
    provider = provider or ("anthropic" if urlsplit(base_url).hostname == "api.anthropic.com" else "openai")
    base_url = base_url.rstrip("/").removesuffix("/chat/completions").removesuffix("/messages")
    return Endpoint(provider, base_url.removesuffix("/v1") if provider == "anthropic" else base_url, model, key)
