"""Our requests, as each vendor's own library puts them on the wire. The other end refuses them all."""

import json
from dataclasses import replace
from datetime import date

import httpx2
import pytest
from pydantic import BaseModel
from pydantic_ai.models import known_model_names
from tokenizers import Tokenizer

from agent.brains.fallback import BrainFailed
from agent.brains.llm.client import LlmClient, Request
from agent.brains.llm.prompt import Prompt
from agent.brains.llm.settings import LlmSettings
from agent.brains.llm.tools import ToolList
from agent.brains.protocol import BrainTurn, Exchange, ToolCall
from agent.brains.usage import Usage
from agent.definition.model import Definition
from agent.flows.built_ins import built_in_tools
from agent.tools.decorator import tool
from memory.disclosure import Disclosure
from memory.embeddings.download import fetch_model
from tests.support.brains import NOW
from tests.support.llama import MODEL

pytestmark = pytest.mark.xdist_group("llm providers")

PATHS = {"openai": "/v1/responses", "anthropic": "/v1/messages", "google": ":streamGenerateContent"}
PATHS["mistral"] = "/v1/chat/completions"
CHAT_MODELS = [
    name.split(":")
    for name in known_model_names()
    if name.partition(":")[0] in PATHS and "image" not in name and "banana" not in name
]


class Guest(BaseModel):
    name: str
    age: int | None = None


@tool(confirm=True)
def book(day: date, guests: list[Guest]) -> str:
    """Book a table."""
    return "Booked."


AGENT = Definition("cafe", tools=(book,))
TOOLS = ToolList([*built_in_tools(), book])
FIRST = BrainTurn("A table on Friday", (), Disclosure(), "phone", True, NOW, None, AGENT.messages)
DONE = ToolCall("book", {"day": "2026-03-13", "guests": [{"name": "Jo"}]}, "Booked.")
ASKED = Exchange(FIRST.text, "Is that right?", (replace(DONE, status="deferred", final=True, result="Is that right?"),))
AFTER_READ_BACK = replace(FIRST, said="Yes", history=[ASKED], calls=[DONE], resumed=DONE)


async def sent(turns=(FIRST,), *, thinking="off", words_only=False, **chosen):
    requests = []

    def refuse(request):
        requests.append(request)
        return httpx2.Response(500, json={"error": {"message": "Reached.", "code": 500}})

    settings = LlmSettings(llm_api_key="key", **chosen)
    client = LlmClient(
        settings.llm_endpoints()[0], settings, httpx2.AsyncClient(transport=httpx2.MockTransport(refuse), timeout=None)
    )
    prompt = Prompt(AGENT, TOOLS, (), 20, signs_calls=client.signs_calls)
    for turn in turns:
        request = Request(prompt.messages(turn, ()), 60, TOOLS.shown("phone", verified=False), thinking, words_only)
        with pytest.raises(BrainFailed, match="HTTP 500: Reached"):
            await anext(client.stream(request, Usage()))
    assert len(requests) == len(turns)
    return [(request.url, json.loads(request.content)) for request in requests]


def test_every_vendor_has_models_to_try():
    assert {vendor for vendor, _ in CHAT_MODELS} == set(PATHS)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("vendor", "model"), CHAT_MODELS)
async def test_the_library_accepts_our_requests_for_every_chat_model_that_it_knows(vendor, model):
    (url, first), (_, after) = await sent([FIRST, AFTER_READ_BACK], llm_model=model)
    assert url.path.endswith(PATHS[vendor])
    assert "Book a table." in json.dumps(first["tools"])
    assert "Booked." in json.dumps(after)
    await sent([AFTER_READ_BACK], llm_model=model, thinking="high", words_only=True)


@pytest.mark.parametrize(
    ("model", "level", "words"),
    [
        ("gpt-5.6-luna", "off", '"effort": "none"'),
        ("gpt-6-astra", "off", '"effort": "low"'),
        ("gpt-5.6-luna", "medium", '"effort": "medium"'),
        ("gpt-5.6-luna", "off", '"store": false'),
        ("claude-haiku-5-5", "off", '"thinking": {"type": "disabled"}'),
        ("claude-haiku-5-5", "off", '"cache_control"'),
        ("gemini-3.5-flash-lite", "off", '"MINIMAL"'),
    ],
)
async def test_thinking_is_off_or_lowest_unless_it_is_set_and_nothing_is_stored(model, level, words):
    [(_, body)] = await sent(llm_model=model, thinking=level)
    assert words in json.dumps(body)


@pytest.mark.parametrize(
    ("url", "provider", "model", "field"),
    [
        ("http://llm/v1", None, "granite", "max_tokens"),
        ("http://llm/v1", None, "gpt-5.5", "max_completion_tokens"),
        ("http://llm:11434/v1", None, "qwen3", "max_tokens"),
        ("http://llm/v1", "vllm", "Qwen/Qwen3-8B", "max_completion_tokens"),
        ("https://openrouter.ai/api/v1", None, "google/gemini-3.8-flash", "max_tokens"),
        ("https://api.deepseek.com", None, "deepseek-chat", "max_tokens"),
        ("https://api.mistral.ai/v1", None, "mistral-small-latest", "max_tokens"),
    ],
)
async def test_each_server_gets_the_limit_under_the_name_that_it_takes(url, provider, model, field):
    for _, body in await sent([FIRST, AFTER_READ_BACK], llm_base_url=url, llm_provider=provider, llm_model=model):
        assert [name for name in body if name.startswith("max_")] == [field]


@pytest.mark.parametrize("url", ["https://openrouter.ai/api/v1", "http://proxy/v1"])
async def test_gemini_is_shown_no_call_in_the_current_turn_that_it_did_not_sign(url):
    [(_, body)] = await sent([AFTER_READ_BACK], llm_base_url=url, llm_model="google/gemini-3.8-flash")
    assert body["messages"][-1]["role"] == "user"
    assert "Booked." in json.dumps(body["messages"][-1])


async def test_azures_deployment_address_is_understood():
    given = "https://a.openai.azure.com/openai/deployments/desk/chat/completions?api-version=2024-10-21"
    [(url, body)] = await sent(llm_base_url=given, llm_model="gpt-5.6-luna")
    assert (str(url), body["model"]) == ("https://a.openai.azure.com/openai/v1/responses", "desk")
    assert body["reasoning"]["effort"] == "none"


async def test_any_other_address_keeps_its_query():
    [(url, _)] = await sent(llm_base_url="http://llm/v1/chat/completions?team=a", llm_model="x")
    assert str(url) == "http://llm/v1/chat/completions?team=a"


async def test_an_unverified_caller_costs_at_most_400_tokens_of_built_in_tools():
    [(_, body)] = await sent(llm_base_url="http://llm/v1", llm_model="x")
    own, *built_in = body["tools"]
    tokenizer = Tokenizer.from_file(str(fetch_model(MODEL, ["tokenizer.json"]) / "tokenizer.json"))
    assert own["function"]["name"] == "book"
    assert len(tokenizer.encode(json.dumps(built_in))) <= 400
    assert all(each.name in json.dumps(built_in) for each in built_in_tools() if each.name != "link_device")
