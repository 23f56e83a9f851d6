"""The manual's links lead somewhere, and the examples that no other test uses run as they are printed."""

import json
import re

import pytest

from agent.definition.model import AgentFile, agent_file
from sameline.settings import Settings
from tests.support.manual import DOCS, ROOT, example

PAGES = sorted([*DOCS.glob("*.md"), *ROOT.glob("*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_paths_and_settings_exist(page):
    text, missing = page.read_text(), []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        missing += [f"{path}#{anchor}"] * (not target.exists() or bool(anchor and anchor not in anchors(target)))
    paths = re.findall(r"`((?:sameline|adapters|gateway|agent|memory|bench|tests)/[\w/]*(?:\.py|/))`", text)
    missing += [path for path in paths if not (ROOT / path).exists()]
    known = {*Settings.model_fields, "data", "admin_tokn"}
    missing += [name for name in re.findall(r"SAMELINE_(?:CAFE__)?([A-Z_]+)", text) if name.lower() not in known]
    assert missing == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_json_examples_are_json(page):
    for block in re.findall(r"^```json\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        assert json.loads(block)


@pytest.mark.parametrize(
    ("page", "key"), [("identity.md", "recall"), ("phone-line.md", "phone"), ("remote-tools.md", "mcp_servers")]
)
def test_a_section_of_agent_yaml_is_valid(page, key, tmp_path):
    (tmp_path / "agent.yaml").write_text("name: cafe\n" + example("yaml", page, f"{key}:"))
    assert agent_file(tmp_path).parse(AgentFile).model_fields_set == {"name", key}


async def test_the_sample_verification_goes_as_printed(firm):
    turns = re.findall(r"^> (.+)\n(.+)", example("text", "identity.md"), re.MULTILINE)
    async with firm.talk() as talk:
        for said, printed in turns:
            reply = await talk.say(await firm.code() if said.isdigit() else said)
            assert reply.startswith(printed.removesuffix("..."))
    assert "£2,345" in reply


async def test_the_readmes_tool_takes_an_order(make_firm):
    firm = await make_firm(tools=example("python", "../README.md"))
    async with firm.talk() as talk:
        assert (await talk.say("A mocha, please")).startswith("One mocha coming up.")
