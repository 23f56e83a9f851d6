import pytest

from agent.brains.llm.settings import LlmSettings, Prices
from memory.errors import SetupError
from sameline.settings import load_settings

GOOGLE = "https://generativelanguage.googleapis.com"


def at(url, **others):
    return {"llm_model": "x", "llm_base_url": url, **others}


@pytest.mark.parametrize(
    ("settings", "provider", "base_url"),
    [
        ({"llm_model": "claude-x", "llm_api_key": "k"}, "anthropic", "https://api.anthropic.com"),
        ({"llm_model": "x", "llm_base_url": "https://api.anthropic.com/v1/"}, "anthropic", "https://api.anthropic.com"),
        ({"llm_model": "claude-x", "llm_base_url": "http://llm/v1/chat/completions"}, "openai", "http://llm/v1"),
        ({"llm_model": "gpt-x", "llm_api_key": "k"}, "openai-responses", "https://api.openai.com/v1"),
        (at("https://api.openai.com/v1", llm_provider="openai"), "openai-responses", "https://api.openai.com/v1"),
        (at("http://proxy/v1/responses"), "openai-responses", "http://proxy/v1"),
        (at("http://proxy/v1", llm_provider="openai"), "openai", "http://proxy/v1"),
        ({"llm_model": "gemini-x", "llm_api_key": "k"}, "google", GOOGLE),
        (at(f"{GOOGLE}/v1beta/openai/"), "google", GOOGLE),
        ({"llm_model": "magistral-x", "llm_api_key": "k"}, "mistral", "https://api.mistral.ai"),
        (at("https://api.mistral.ai/v1"), "mistral", "https://api.mistral.ai"),
        (at("https://openrouter.ai/api/v1"), "openrouter", "https://openrouter.ai/api/v1"),
        (at("http://gpu:11434"), "ollama", "http://gpu:11434/v1"),
        (at("https://a.openai.azure.com"), "azure", "https://a.openai.azure.com/openai/v1"),
    ],
)
def test_the_dialect_follows_from_the_settings(settings, provider, base_url):
    (endpoint,) = LlmSettings(**settings).llm_endpoints()
    assert (endpoint.provider, endpoint.base_url) == (provider, base_url)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"llm_base_url": "http://llm/v1"}, "SAMELINE_LLM_MODEL is not set"),
        ({"llm_model": "x"}, "SAMELINE_LLM_BASE_URL"),
        ({"llm_model": "x", "llm_base_url": "localhost:8080"}, "must start with http"),
        (at("http://llm:port/v1"), "must start with http"),
        ({"llm_model": "x", "llm_api_key": "k", "llm_provider": "azure"}, "needs SAMELINE_LLM_BASE_URL"),
        (at("http://llm/v1", llm_input_price=1), "SAMELINE_LLM_OUTPUT_PRICE"),
    ],
)
def test_half_a_setting_is_refused(settings, named):
    with pytest.raises(SetupError, match=named):
        LlmSettings(**settings).llm_endpoints()


HOSTED = {"LLM_MODEL": "gpt-x", "LLM_API_KEY": "node"}
OWN_SERVER = HOSTED | {"LLM_BASE_URL": "http://llm/v1", "LLM_PROVIDER": "anthropic"}
SECOND = {"LLM_FALLBACK_MODEL": "claude-x", "LLM_FALLBACK_API_KEY": "second"}


@pytest.mark.parametrize(
    ("node", "tenant", "expected"),
    [
        (HOSTED, {"LLM_MODEL": "gpt-y"}, [("openai-responses", "node")]),
        (HOSTED, {"LLM_BASE_URL": "http://theirs/v1"}, [("openai", None)]),
        (HOSTED, {"LLM_BASE_URL": "http://theirs/v1", "LLM_API_KEY": "own"}, [("openai", "own")]),
        (OWN_SERVER, {"LLM_BASE_URL": "http://theirs/v1"}, [("openai", None)]),
        (OWN_SERVER, {"LLM_BASE_URL": "http://llm/v1/", "LLM_MODEL": "other"}, [("anthropic", "node")]),
        (
            HOSTED | SECOND,
            {"LLM_FALLBACK_BASE_URL": "http://theirs/v1"},
            [("openai-responses", "node"), ("openai", None)],
        ),
        (HOSTED, {"LLM_MODEL": "claude-x"}, None),
        (HOSTED, {"LLM_MODEL": "gemini-x"}, None),
        (HOSTED, {"LLM_PROVIDER": "anthropic"}, None),
    ],
)
def test_the_nodes_key_goes_only_to_the_api_that_it_was_set_for(node, tenant, expected, monkeypatch):
    for prefix, settings in (("SAMELINE_", node), ("SAMELINE_CAFE__", tenant)):
        for name, value in settings.items():
            monkeypatch.setenv(prefix + name, value)
    endpoints = load_settings().for_tenant("cafe").llm_endpoints
    if expected is None:
        with pytest.raises(SetupError, match="API_KEY"):
            endpoints()
    else:
        assert [(one.provider, one.api_key and one.api_key.get_secret_value()) for one in endpoints()] == expected


def test_a_tenant_with_another_model_does_not_take_the_nodes_prices(monkeypatch):
    for name, value in (HOSTED | {"LLM_INPUT_PRICE": "1", "LLM_OUTPUT_PRICE": "4", "CAFE__LLM_MODEL": "gpt-y"}).items():
        monkeypatch.setenv(f"SAMELINE_{name}", value)
    prices = [load_settings().for_tenant(name).llm_endpoints()[0].prices for name in ("cafe", "clinic")]
    assert prices == [None, Prices(1, 4, 1)]
