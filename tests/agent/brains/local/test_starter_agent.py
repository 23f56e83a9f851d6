from pathlib import Path

import pytest

import sameline
from agent.brains.local.brain import LocalBrain
from agent.definition.model import load_definition
from agent.flows.built_ins import built_in_tools
from tests.support.brains import Chat, built_in
from tests.support.models import small_models


@pytest.fixture(scope="module")
def definition():
    return load_definition(Path(sameline.__file__).parent / "starter/heating")


@pytest.fixture(scope="module")
def brain(definition, embedder):
    desk = [built_in(tool.name, tool.description, tool.examples) for tool in built_in_tools()]
    return LocalBrain(definition, (*definition.tools, *desk), small_models(embedder))


@pytest.fixture
def chat(brain, definition, embedder):
    return Chat(brain, definition=definition, embedder=embedder)


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        ("what time do you open tomorrow", "8 am to 6 pm"),
        ("how much to service my boiler", "£89"),
        ("do you come to Harrogate", "We cover Leeds"),
        ("what's a combi", "needs no tank"),
        ("I think I can smell gas", "Leave the house"),
        ("quote please", "Which type of boiler"),
        ("how much is a boiler", "Which type of boiler"),
        ("Hi. Our boiler is twenty years old and we're thinking of replacing it.", "Which type of boiler"),
        ("How much would a system boiler be for a house with 5 bedrooms", "£2,750"),
        ("there's no hot water", "repair or a service"),
        ("what was my quote?", "<look_up_records>"),
        ("is my quote still valid", "<look_up_records>"),
        ("when is the engineer coming?", "<look_up_records>"),
        ("what did we talk about?", "<recall_conversations>"),
        ("What did we discuss about the periscope?", "<recall_conversations>"),
        ("remind me what you said about the radiators", "<recall_conversations>"),
        ("when is the office open?", "8 am to 6 pm"),
        ("do you sell solar panels", "only work on gas"),
    ],
)
async def test_first_words(chat, said, heard):
    assert heard in await chat.say(said)


async def test_a_quote_is_stored_and_read_out(chat):
    reply = await chat.say("I need a new boiler", "Comby.", "it's a three bed semi")
    assert reply == "That comes to £2,150 for a new combi boiler, fitted in a 3-bedroom home. Your reference is R1."
    assert [(record.kind, record.expires_at.month) for record in chat.records.made] == [("quote", 4)]


async def test_a_visit_is_booked_moved_and_cancelled(chat):
    assert "closed on Sundays" in await chat.say("book a service", "Sunday")
    assert "Monday 16 March, in the morning" in await chat.say("Monday", "10am", "yes")
    assert "Friday 20 March, in the afternoon" in await chat.say("can I move my appointment to Friday afternoon", "yes")
    await chat.say("cancel my appointment", "yes")
    assert [record.summary for record in chat.records.made] == [
        "a service on Friday 20 March, in the afternoon (cancelled)"
    ]
