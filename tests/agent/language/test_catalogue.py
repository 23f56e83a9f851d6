import ast
import re

import pytest

from agent.definition.model import load_definition
from agent.language.catalogue import Catalogue
from memory.errors import SetupError
from tests.support.firm import MOBILE, NAME, QUOTE
from tests.support.manual import ROOT, example

MADE_OF_SEVERAL = {"ask_value", "hint"}


def calls_in_source():
    for package in ("agent", "gateway"):
        for file in (ROOT / package).rglob("*.py"):
            yield from (node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Call))


def test_every_line_that_the_code_names_is_in_the_catalogue():
    named = {
        call.args[0].value
        for call in calls_in_source()
        if re.search(r"(?:^|\.)(?:say|line|messages)$", ast.unparse(call.func))
        and call.args
        and isinstance(call.args[0], ast.Constant)
        and re.fullmatch(r"[a-z]+(?:_[a-z]+)*", str(call.args[0].value))
    }
    assert len(named) > 100
    assert named - Catalogue().lines.keys() == MADE_OF_SEVERAL


def test_a_value_is_never_read_as_a_template():
    assert Catalogue()("greeting_by_name", name="{name} {0.__class__}") == "Welcome back, {name} {0.__class__}."


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("ask_nam: Who?", "line 3.*no line called ask_nam.*ask_name"),
        ("ask_name: Who are you, {name}?", "line 3.*no {name} to fill in"),
        ("read_back: So, {detail}?", "Use {details}"),
        ("thanks: ' '", "it is empty"),
    ],
)
def test_a_mistake_in_an_override_is_refused(tmp_path, lines, problem):
    (tmp_path / "agent.yaml").write_text(f"name: cafe\nmessages:\n  {lines}\n")
    with pytest.raises(SetupError, match=problem):
        load_definition(tmp_path)


async def test_the_manuals_overrides_are_said(make_firm):
    firm = await make_firm(example("yaml", "dialogue.md"))
    async with firm.talk() as talk:
        assert await talk.say("I'd like a quote for an oak door") == "Who shall I put it down for?"


async def test_no_wording_steers_the_dialogue(make_firm):
    """Every line is replaced by its own key, and the conversation goes as before."""
    lines = {key: key for key, text in Catalogue().lines.items() if key not in ("code_text", "record", "read_back")}
    firm = await make_firm(f"messages: {lines | {'read_back': 'read_back'}}")
    await firm.add()
    async with firm.talk() as talk:
        assert await talk.say("What was my quote?") == "must_verify full_name"
        assert await talk.say("Do you deliver?") == "We deliver in Leeds. full_name"
        assert await talk.say(NAME, MOBILE) == "code_sent"
        assert QUOTE in await talk.say(await firm.code())
        assert await talk.say("I accept the offer") == "read_back"
        assert await talk.say("yes") == "It is accepted."
        assert await talk.say("thank you", "no") == "goodbye"
        assert talk.chat.ended
