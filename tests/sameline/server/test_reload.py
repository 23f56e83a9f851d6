"""Which edits are loaded. tests/end_to_end/test_two_nodes.py has one made under a live conversation."""

import pytest

from agent.definition.model import load_definition
from gateway.tenant import Tenant
from sameline.server import reload
from tests.support.phone import until

TOOL = 'from sameline import tool\n@tool(examples=["hello"])\ndef {}() -> str:\n    """Do it."""\n    return "Done."\n'


@pytest.fixture
async def served(tmp_path, monkeypatch):
    """Gives the definition that a new conversation would get."""

    async def make(definition):
        return Tenant(definition, None, None, None, "")

    monkeypatch.setattr(reload, "LOOK_EVERY_S", 0.05)
    (tmp_path / "agent.yaml").write_text("name: cafe\nknowledge: faq.csv\n")
    (tmp_path / "faq.csv").write_text("question,answer\nWhen do you open?,At nine.\n")
    (tmp_path / "tools.py").write_text(TOOL.format("first"))
    reloader = reload.Reloader(make)
    await reloader.start([load_definition(tmp_path)])
    async with reloader.following(list, edits=True):
        yield lambda: reloader.tenants["cafe"].definition
    await reloader.close()


async def test_knowledge_and_tools_are_loaded_again(served, tmp_path):
    (tmp_path / "faq.csv").write_text("question,answer\nWhen do you open?,At ten.\n")
    await until(lambda: "At ten." in str(served().knowledge))
    (tmp_path / "tools.py").write_text(TOOL.format("other"))
    await until(lambda: [tool.name for tool in served().tools] == ["other"])


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("agent.yaml", "name: cafe\ngreting: Hi\n", "Did you mean `greeting`"),
        ("agent.yaml", "name: bistro\n", "needs a restart"),
        ("tools.py", "def (", "tools.py, line 1"),
        ("tools.py", "raise SystemExit", "tools.py"),
    ],
)
async def test_a_broken_edit_keeps_the_old_definition_until_it_is_mended(served, tmp_path, caplog, file, text, said):
    before, whole = served(), (tmp_path / file).read_text()
    (tmp_path / file).write_text(text)
    await until(lambda: "was not loaded" in caplog.text)
    assert said in caplog.text
    assert served() is before
    (tmp_path / file).write_text(whole)
    await until(lambda: served() is not before)
