"""What a released Sameline stored opens whole. `released/record.py` wrote the fixtures, with the release's own code."""

import asyncio
import json
import tarfile
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import psycopg
import pytest
from typer.testing import CliRunner

from gateway.admission.customer_jwt import sign_session
from memory.customers import duplicates
from memory.stores.embedded import using
from memory.stores.embedded_postgres import EmbeddedPostgres
from memory.stores.migrations.upgrade import migrating
from memory.stores.opening import open_stores
from memory.stores.settings import StoreSettings
from sameline.cli.main import app
from sameline.data_folder import DataFolder
from sameline.server import wiring
from sameline.server.app import make_app
from sameline.server.main import load_agents
from sameline.settings import load_settings
from sameline.testing.callers.chat import ChatVisitor
from tests.deployment.released.record import AGENTS, HERE, QUOTE, outside_world, routes
from tests.support.messaging import no_speech
from tests.support.models import small_models
from tests.support.phone import serving
from tests.support.waiting import until

STOPPED_FOR = timedelta(minutes=5)
"""Longer than any lease or pause between tries, and shorter than anything is kept."""


async def move_in_time(url, by):
    """So that the fixture is as old on every day that this runs, and neither retention nor a timeout takes from it."""
    async with await psycopg.AsyncConnection.connect(url) as owner:
        await owner.execute("SET session_replication_role = replica")
        columns = await owner.execute(
            """SELECT table_name, column_name FROM information_schema.columns
               WHERE table_schema = 'sameline' AND udt_name = 'timestamptz' AND is_generated = 'NEVER'"""
        )
        for table, column in await columns.fetchall():
            await owner.execute(f'UPDATE {table} SET "{column}" = "{column}" + %s', (by,))


def differences(old, new, moved, path=""):
    """What the release answered and today's code does not. New fields and new items are welcome."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in differences(old[key], new.get(key), moved, f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list):
        nearest = (min((differences(a, b, moved, path) for b in new or [None]), key=len) for a in old)
        return [each for found in nearest for each in found]
    with suppress(TypeError, ValueError):
        if abs(datetime.fromisoformat(new) - datetime.fromisoformat(old) - moved) < timedelta(seconds=1):
            return []
    return [] if old == new else [f"{path}: {old!r} is now {new!r}"]


@asynccontextmanager
async def gateway_on(data, embedder):
    """As `sameline serve` wires it, but for speech."""
    async with AsyncExitStack() as stack:
        with mock.patch.multiple(
            wiring,
            load_small_models=lambda *_: small_models(embedder),
        ):
            running = wiring.running(
                load_agents(AGENTS), load_settings(), DataFolder(data), "127.0.0.1", no_speech(), demo=False
            )
            system = await stack.enter_async_context(running)
        yield await stack.enter_async_context(serving(make_app(system)))


@pytest.mark.parametrize("kind", ["data folder", "backup"])
@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*")), ids=lambda folder: folder.name)
async def test_all_is_there_and_pending_work_goes_out(folder: Path, kind, tmp_path, embedder, monkeypatch):
    known, data = json.loads((folder / "known.json").read_text("utf-8")), tmp_path / "data"
    moved = datetime.now(UTC) - STOPPED_FOR - datetime.fromisoformat(known["written_at"])
    monkeypatch.chdir(tmp_path)
    async with AsyncExitStack() as stack:
        providers, hubspot, settings = await stack.enter_async_context(outside_world())
        hubspot.take_up(known["crm"])
        if kind == "backup":
            settings |= {name.upper(): known[name] for name in ("admin_token", "session_secret")}
        else:
            with tarfile.open(folder / "data.tar.xz") as archive:
                archive.extractall(tmp_path, filter="tar")
        for name, value in (settings | {"SIP_PORT": "0"}).items():
            monkeypatch.setenv(f"SAMELINE_{name}", value)
        database_url = await stack.enter_async_context(using(EmbeddedPostgres(data)))
        if kind == "backup":
            words = ["restore", str(folder / "backup.sql.gz"), "--data", str(data)]
            await asyncio.to_thread(CliRunner().invoke, app, words, catch_exceptions=False)
        await move_in_time(database_url, moved)
        url = await stack.enter_async_context(gateway_on(data, embedder))
        http, webhook = await stack.enter_async_context(routes(url, known["admin_token"], providers))

        answers = {path: (await http.get(path)).json() for path in known["answers"]}
        assert differences(known["answers"], answers, moved) == []
        await check_pending_work(known, http, webhook, hubspot, moved)
        await check_ways_in(known, url, http, webhook)


async def test_a_duplicate_that_format_1_made_is_provisional_and_is_offered_for_merging(tmp_path):
    def store_and_migrate(url):
        with migrating(url) as (owner, migrate):
            migrate("0007")
            owner.execute(
                """INSERT INTO customers (tenant, id, name) VALUES ('cafe', 'c_0123456789abcdef', 'Odile Fictional'),
                       ('cafe', 'c_fedcba9876543210', 'Odile Fictional');
                   INSERT INTO identifiers (tenant, customer_id, kind, value, proved)
                   SELECT tenant, id, 'phone', '+447700900123', id LIKE 'c_f%' FROM customers"""
            )

    async with using(EmbeddedPostgres(tmp_path)) as url:
        await asyncio.to_thread(store_and_migrate, url)
        async with open_stores(tmp_path, StoreSettings()) as stores, stores.database.tenant("cafe") as tx:
            [pair] = duplicates.likely_duplicates(await duplicates.sharing_pairs(tx))
            assert await duplicates.provisional_duplicates(tx, pair["customer_id"]) == ["c_0123456789abcdef"]


async def check_pending_work(known, http, webhook, hubspot, moved):
    providers = webhook.providers
    for sender in ("owed a reply", "owed an answer"):
        assert (await providers.next(sender)).text.endswith("We open at nine.")
    assert await webhook.ask("mid-task", "mocha") == "One large mocha coming up."

    async def events_posted():
        return {each["id"] for each in known["events"]} <= {each.fields["id"] for each in providers.sent["events"]}

    async def episode_written():
        episodes = (await http.get("cafe/admin/customers/odile/export")).json()["episodes"]
        return known["owed_an_episode"] in [each["id"] for each in episodes]

    async def removed_from_the_crm():
        linked = {each["properties"].get("sameline_customer_id") for each in hubspot.objects["contacts"].values()}
        return "odile" in linked and "gone" not in linked

    for condition in (events_posted, episode_written, removed_from_the_crm):
        await until(condition)
    assert differences(known["events"], [each.fields for each in providers.sent["events"]], moved) == []

    assert await webhook.post("m1", "owed an answer", "When do you open?") == webhook.stored
    assert (await webhook.ask("owed an answer", "Goodbye")).startswith("Thanks")
    assert (len(providers.sent["owed a reply"]), len(providers.sent["owed an answer"])) == (1, 2)


async def check_ways_in(known, url, http, webhook):
    odile = "cafe/admin/customers/odile"
    token = sign_session("odile", "cafe", known["session_secret"])
    async with ChatVisitor(f"{url.replace('http', 'ws')}/v1/cafe/chat", token) as chat:
        assert QUOTE in await chat.say("What was my quote?")
    assert QUOTE in await webhook.ask("linked", "What was my quote?")

    http.headers["Authorization"] = f"Bearer {known['key']}"
    best = (await http.get(f"{odile}/memory", params={"q": "early in the day", "k": 1})).json()["items"]
    assert "morning" in best[0]["text"]
    assert (await http.delete(f"{odile}/merged/odile-again")).json()["name"] == "O. Fictional"
    assert (await http.get(f"{odile}-again/records/B7")).json()["summary"] == "A table for two"
    assert (await http.delete(odile)).json() == {"forgotten": True}
    with pytest.raises(AssertionError, match="401"):
        await http.get("clinic/admin/customers")
