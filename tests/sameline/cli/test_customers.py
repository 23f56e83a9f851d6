import json
from asyncio import to_thread

import pytest
from typer.testing import CliRunner

from agent.definition.model import Definition
from memory.errors import NotFound, SetupError
from memory.gate_policy import RecallPolicy
from sameline.cli.main import app
from sameline.data_folder import DataFolder
from tests.support.conversations import turn


@pytest.fixture
def run(stores, tmp_path, monkeypatch):
    """A command, in an empty working directory, on stores that another process has open."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SAMELINE_DATA", raising=False)
    monkeypatch.setenv("SAMELINE_DATABASE_URL", stores.database_url)
    monkeypatch.setenv("SAMELINE_REDIS_URL", stores.redis_url)
    return lambda command: to_thread(CliRunner().invoke, app, command, catch_exceptions=False)


def serve_once(tmp_path, name, **settings):
    DataFolder(tmp_path / ".sameline").note_served(Definition(name, **settings))


async def test_a_customer_is_imported_promoted_reset_exported_and_forgotten(run, business, tmp_path):
    serve_once(tmp_path, business.tenant, country="US", recall=RecallPolicy(consent="not_required"))
    (tmp_path / "crm.csv").write_text("id,name,phone\nc1,Al,(202) 555-0143\nc2,Bo,12\n")
    imported = await run("customers import crm.csv")
    assert (imported.exit_code, imported.stdout) == (1, "1 created, 0 updated, 0 unchanged, 1 bad.\n")
    assert "crm.csv, line 3: '12'" in imported.stderr
    assert "no row gave a customer's email" in imported.stderr

    await business.episode(turn("I prefer mornings."))
    assert "1 facts added" in (await run("memory promote")).stdout
    exported = json.loads((await run("customers export c1")).stdout)
    assert (exported["customer"]["phone"], exported["facts"][0]["text"]) == ("+12025550143", "You prefer mornings.")

    await run("memory reset --user c1")
    assert await business.search("mornings") == []
    await run("customers forget c1")
    with pytest.raises(NotFound, match=f"no customer with the id c1. The tenant is {business.tenant}"):
        await run("customers export c1")


@pytest.mark.parametrize("option", ["", "--tenant bakery"])
async def test_the_tenant_is_not_guessed_among_several(run, tmp_path, option):
    for name in ("cafe", "garage"):
        serve_once(tmp_path, name)
    with pytest.raises(SetupError, match="Choose --tenant from cafe, garage"):
        await run(f"customers forget c1 {option}")


async def test_before_the_first_start_the_tenant_is_the_given_agent_or_is_announced(run, business, tmp_path):
    (tmp_path / "agent.yaml").write_text(f"name: {business.tenant}\ncountry: FR\n")
    (tmp_path / "crm.csv").write_text("id,phone\nc1,06 39 98 00 01\n")
    await run("customers import crm.csv --agent .")
    assert await business.column("SELECT value FROM identifiers") == ["+33639980001"]
    (tmp_path / "crm.csv").write_text("id,phone\n")
    assert "this is for the starter agent, heating" in (await run("customers import crm.csv")).stderr


async def test_a_command_in_the_wrong_directory_says_so_and_makes_nothing(run, tmp_path, monkeypatch):
    monkeypatch.delenv("SAMELINE_DATABASE_URL")
    with pytest.raises(SetupError, match="There is no data folder"):
        await run("customers forget c1")
    assert list(tmp_path.iterdir()) == []
