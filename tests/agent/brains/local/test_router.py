from datetime import UTC, date, datetime, time
from types import SimpleNamespace

import pytest

from agent.brains.local.router import Router
from agent.knowledge.index import KnowledgeIndex
from agent.knowledge.passage import Passage
from agent.knowledge.vectors import VectorCache
from agent.language.en.small_talk import Talk
from agent.tools.decorator import Tool, tool
from agent.understanding.values import ValueReader
from sameline.evaluation.scenarios import tools_of
from sameline.server.main import load_agents
from tests.support.models import small_models

NOW = datetime(2026, 3, 3, 10, tzinfo=UTC)


@tool(examples=["I'd like to book a court", "Can I reserve a court?", "Is a court free on Friday?"], confirm=True)
async def book_court(day: date, at: time) -> str:
    """Book a tennis court."""


def make_router(tools, passages, models, file=None):
    vectors = VectorCache(models.embedder, file)
    readers = {each.name: ValueReader(each, "GB", models) for each in tools}
    router = Router(readers, KnowledgeIndex(passages, vectors), vectors, models)
    vectors.save()
    return router


@pytest.fixture(scope="module")
def heating(embedder):
    (definition,) = load_agents([])
    return make_router(tools_of(definition).values(), definition.knowledge, small_models(embedder))


@pytest.fixture
def watched(embedder):
    """The small models, and the texts that the slower one was given."""
    models, seen = small_models(embedder), []

    def encode(texts):
        seen.extend(texts)
        return models.routing.encode(texts)

    async def embed_question(text):
        seen.append(text)
        return await models.routing.embed_question(text)

    routing = SimpleNamespace(encode=encode, embed_question=embed_question)
    return SimpleNamespace(embedder=embedder, spans=models.spans, routing=routing), seen


async def sure_of(router, text):
    route = await router.route(text, NOW)
    if not (route and route.sure):
        return ""
    target = route.target
    return target.name if isinstance(target, Tool) else target.text if isinstance(target, Passage) else target


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("How much to fix my boiler?", "£75"),
        ("what would it cost to get my boiler mended", "£75"),
        ("a quote for a heat pump", "only fit gas"),
        ("Does the quote include VAT?", "includes VAT"),
        ("I want a price on a replacement boiler", "quote_boiler"),
        ("what do new boilers cost these days", "quote_boiler"),
        ("cancel the repair", "cancel_visit"),
        ("please cancel the service", "cancel_visit"),
        ("cancel that", Talk.CANCEL),
        ("what time is my visit", "look_up_records"),
        ("what did we say about the boiler?", "recall_conversations"),
        ("please delete everything you have on me", "forget_me"),
        ("remove me from your system", "forget_me"),
        ("I want to see everything you hold about me", "export_my_data"),
        ("stop saving my conversations", "withdraw_consent"),
        ("I want the manager", "hand_off"),
        ("why are you asking that", Talk.EXPLAIN),
    ],
)
async def test_other_words_lead_to_what_was_meant(heating, text, wanted):
    assert wanted in await sure_of(heating, text)


@pytest.mark.parametrize(
    "text",
    ["is your quote negotiable", "can I get a quote for solar panels", "I need a new thermostat", "are boilers noisy"],
)
async def test_a_near_miss_is_not_sure_of_a_tool_that_writes(heating, text):
    assert await sure_of(heating, text) != "quote_boiler"


@pytest.mark.parametrize("text", ["who is the prime minister", "do you sell carpets", "", "?!"])
async def test_what_the_agent_has_nothing_for_is_declined(heating, text):
    assert await sure_of(heating, text) in ("", Talk.REPEAT)


@pytest.mark.parametrize("text", ["Lovely, thanks. Let's get a court booked.", "Yes, please book it for 3 pm"])
async def test_small_talk_beside_a_request_is_passed_over(embedder, text):
    assert await sure_of(make_router([book_court], [], small_models(embedder)), text) == "book_court"


async def test_the_slower_model_is_asked_only_in_doubt_and_only_once(watched):
    models, seen = watched
    router = make_router([book_court], [], models)
    seen.clear()
    await router.route("Hello. I'd like to book a court.", NOW)
    assert seen == []
    await router.route("My knee is better. The rain has stopped. Shall we play?", NOW)
    assert len(seen) == 1


def test_a_second_start_reuses_both_models_vectors(watched, tmp_path):
    models, seen = watched
    passages = [Passage("Can I hire a racket?", "Yes, for £2.", "faq.csv")]
    make_router([book_court], passages, models, tmp_path / "club.npz")
    assert "Can I hire a racket?" in seen
    seen.clear()
    make_router([book_court], passages, models, tmp_path / "club.npz")
    assert len(seen) == 1  # The sentence that tells one model from another.
