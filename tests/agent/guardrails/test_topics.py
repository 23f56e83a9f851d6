import pytest

from agent.guardrails.policy import Barred, Urgent
from agent.guardrails.topics import Topics
from sameline.server.main import load_agents


@pytest.fixture(scope="module")
def heating():
    return load_agents([])[0].guardrails.urgent


@pytest.mark.parametrize(
    "text",
    [
        "a funny eggy smell near the boiler and I feel dizzy",
        "the pipe next to the meter is hissing",
        "we've all had headaches and felt sick since the heating came on",
        "my CO alarm won't stop",
        "I'd like a quote for a combi but first, something smells like sulfur in the cupboard",
        "I can't stop smelling gas",
        "no I can smell gas",
        "I can't smell gas but the monoxide alarm is going off",
        "I hope it's not a gas leak",
    ],
)
async def test_the_heating_template_hears_an_emergency_in_everyday_words(heating, embedder, text):
    assert "0800 111 999" in (await heating.raised_by(text, embedder)).say


@pytest.mark.parametrize(
    "text",
    [
        "no, I can't smell gas",
        "I don’t smell any gas",
        "I need a gas safety certificate for my flat",
        "there's water dripping from under the boiler",
        "the boiler's making a banging noise",
        "this boiler is a real headache",
        "A combined boiler, please.",
        "the boiler is a Worcester",
        "",
    ],
)
async def test_the_heating_template_lets_ordinary_repairs_and_denials_by(heating, embedder, text):
    assert await heating.raised_by(text, embedder) is None


async def test_only_an_urgent_rule_looks_at_each_clause(embedder):
    text = "I'd like to change my table booking from Friday to Saturday evening for six people, my friend is choking"
    rule = {"examples": ["Someone is choking"], "say": "Ring 999."}
    assert await Topics([Urgent(**rule)]).raised_by(text, embedder)
    assert await Topics([Barred(**rule)]).raised_by(text, embedder) is None


async def test_a_sentence_nearer_to_an_ordinary_one_is_let_by(embedder):
    rule = {"examples": ["The gas pipe is leaking"], "similarity": 0.5, "say": "Get out."}
    assert await Topics([Urgent(**rule)]).raised_by("my water pipe has a leak", embedder)
    wiser = Topics([Urgent(**rule, unlike=["The water pipe is leaking"])])
    assert await wiser.raised_by("my water pipe has a leak", embedder) is None


async def test_not_is_no_denial_unless_the_rule_says_so(embedder):
    assert await Topics([Urgent(phrases=["breathing"], say="Ring 999.")]).raised_by("he's not breathing", embedder)
