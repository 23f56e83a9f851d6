"""Has a released Sameline write a data folder and a backup, for test_released_data.py. Every customer is fictional.

    python -m tests.deployment.released.record CHECKOUT_OF_THE_RELEASE format-N

The new folder gets `data.tar.xz`, `backup.sql.gz`, and `known.json`, with what the release itself answered on its admin
routes. The gateway is killed with work pending. A folder that has been committed is never written again.
"""

import asyncio
import json
import os
import re
import sys
import tarfile
import tempfile
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import httpx2
import psycopg

from memory.stores.embedded import using
from memory.stores.embedded_postgres import EmbeddedPostgres
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.gateway_process import GatewayProcess, sameline_command
from tests.support.hubspot import TOKEN, FakeHubSpot
from tests.support.phone import serving
from tests.support.providers import Providers, Webhook
from tests.support.waiting import until

HERE = Path(__file__).parent
AGENTS = [HERE / "agents" / "cafe", HERE / "agents" / "clinic"]
ODILE = {"name": "Odile Fictional", "phone": "+447700900113", "email": "odile@example.org", "postcode": "LS1 4AP"}
QUOTE = "£120 for a tasting"
_CHANNELS = ("events_url", "webhook_secret", "webhook_reply_url")
_TEXTS = ("twilio_account_sid", "twilio_auth_token", "twilio_base_url", "twilio_number")
_NAMING_THIS_MACHINE = ("postmaster.opts", "server.log")


@asynccontextmanager
async def outside_world():
    """The providers, the clinic's CRM, and the settings that lead to them."""
    hubspot = FakeHubSpot()
    async with Providers().serving() as providers, serving(hubspot.app) as hubspot_url:
        settings = {name: providers.settings[name] for name in (*_CHANNELS, *_TEXTS)}
        settings |= {"burst_wait_s": "0", "clinic__hubspot_token": TOKEN, "clinic__hubspot_base_url": hubspot_url}
        yield providers, hubspot, {name.upper(): value for name, value in settings.items()}


@asynccontextmanager
async def routes(url, token, providers):
    """A client for paths such as `cafe/admin/keys`, which raises on a refusal; and the cafe's plain webhook."""

    async def refuse(response):
        if response.is_error:
            raise AssertionError(f"{response.url.path}: {response.status_code} {await response.aread()}")

    options = {"headers": {"Authorization": f"Bearer {token}"}, "event_hooks": {"response": [refuse]}, "timeout": 60}
    async with httpx2.AsyncClient(base_url=f"{url}/v1", trust_env=False, **options) as http:
        webhook = Webhook(SimpleNamespace(http=http, providers=providers))
        webhook.path = "cafe/messages"
        yield http, webhook


async def command(gateway, *words):
    words = sameline_command(*map(str, words), "--data", str(gateway.data))
    process = await asyncio.create_subprocess_exec(*words, env=gateway.env, cwd=gateway.data.parent)
    assert await process.wait() == 0


async def write_history(gateway, http, webhook, hubspot):
    odile = "cafe/admin/customers/odile"
    await http.put(odile, json=ODILE)
    await http.put(f"{odile}/consent", json={"words": "Yes, remember me."})
    await http.put(f"{odile}/records/Q1", json={"kind": "quote", "summary": QUOTE, "guests": 6})
    awkward = "Ünï 🙂 a\ttab, a back\\slash,\n\\.\nand COPY sameline.customers (id) FROM stdin;"
    at = datetime.now(UTC).isoformat()
    await http.post(f"{odile}/episodes", json=[{"id": "old", "at": at, "channel": "email", "text": awkward}])
    await http.put(f"{odile}-again", json={"name": "O. Fictional", "email": "o.fictional@example.org"})
    await http.put(f"{odile}-again/records/B7", json={"kind": "booking", "summary": "A table for two"})
    await http.put(f"{odile}/merged/odile-again")
    await http.put("cafe/admin/customers/bruno", json={"name": "Bruno Fictional", "phone": "+447700900114"})
    await http.delete("cafe/admin/customers/bruno/consent")

    async with ChatVisitor(gateway.chat_url("cafe"), (await http.post(f"{odile}/token")).json()["token"]) as chat:
        for line in ("I prefer morning appointments.", "I'd like a large latte", "Do you repair bicycles?"):
            await chat.say(line)

    async def remembered():
        return len((await http.get(f"{odile}/export")).json()["episodes"]) == 2

    await until(remembered)
    await command(gateway, "memory", "promote", "--tenant", "cafe")

    await webhook.ask("linked", f"My name is {ODILE['name']} and my mobile is {ODILE['phone']}")
    await webhook.ask("linked", re.search(r"\d{6}", (await webhook.providers.next(ODILE["phone"])).text)[0])
    assert "90 days" in await webhook.ask("linked", "yes")
    await webhook.ask("linked", "Goodbye")
    await webhook.ask("unproved", "My name is Bruno Fictional and my mobile is +447700900114")
    await webhook.ask("unproved", "Goodbye")

    for id, name, phone in (("odile", "Odile Otherwise", "+447700900115"), ("gone", "Gone Fictional", "+447700900116")):
        contact = await hubspot.add_contact(name, phone)
        await http.put(f"clinic/admin/customers/{id}", json={"name": name, "phone": phone})
        await http.put(f"clinic/admin/customers/{id}/records/V{contact}", json={"kind": "visit", "summary": "Check-up"})

    async def in_the_crm():
        return len(hubspot.objects["deals"]) == 2

    await until(in_the_crm)


async def leave_work_pending(gateway, http, webhook, hubspot):
    """Returns the conversation whose episode is still to be written."""
    providers = webhook.providers
    hubspot.answering.clear()
    await http.delete("clinic/admin/customers/gone")
    assert (await webhook.ask("mid-task", "Can I order a large coffee?")).endswith("Latte or mocha?")
    for recipient in ("events", "owed a reply"):
        providers.refusals[recipient].extend([(503, {}, {"Retry-After": "60"})] * 100)
    await webhook.say("owed a reply", "When do you open?")
    token = (await http.post("cafe/admin/customers/odile/token")).json()["token"]
    async with ChatVisitor(gateway.chat_url("cafe"), token) as chat:
        await chat.say("I'd like a small mocha")

    async def refused():
        return providers.refused["owed a reply"] and chat.conversation in str(providers.refused["events"])

    await until(refused)
    await asyncio.sleep(3)
    return chat.conversation


async def answers(http):
    """Of the routes whose answers only grow while pending work goes out."""
    paths = ["cafe/admin/keys", "cafe/admin/unanswered?days=366", "clinic/admin/customers/odile/export"]
    paths += [f"{tenant}/admin/{what}?limit=1000" for tenant in ("cafe", "clinic") for what in ("customers", "audit")]
    paths += [f"cafe/admin/customers/{id}/{what}" for id in ("odile", "bruno") for what in ("export", "facts")]
    paths += ["cafe/admin/outbox?status=sent", "cafe/admin/conversations?q=bicycles"]
    return {path: (await http.get(path)).json() for path in paths}


async def require_a_row_in_every_table(data):
    async with using(EmbeddedPostgres(data)) as url, await psycopg.AsyncConnection.connect(url) as owner:
        tables = await (await owner.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'sameline'")).fetchall()
        empty = [table for (table,) in tables if not (await owner.execute(f"SELECT FROM {table}")).rowcount]
        assert not empty, empty


def pack(data, file):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name.endswith(_NAMING_THIS_MACHINE) else member

    with tarfile.open(file, "w:xz", preset=9) as archive:
        archive.add(data, "data", filter=anonymous)


async def record(folder, data):
    known = {}
    async with outside_world() as (providers, hubspot, settings):
        settings |= {"ADMIN_TOKEN": None, "SESSION_SECRET": None}
        async with GatewayProcess(*AGENTS, data=data, settings=settings, sip_port=0) as gateway:
            known |= {name: (data / name).read_text().strip() for name in ("admin_token", "session_secret")}
            async with routes(gateway.url, known["admin_token"], providers) as (http, webhook):
                known["key"] = (await http.post("cafe/admin/keys", json={"name": "The till"})).json()["key"]
                await write_history(gateway, http, webhook, hubspot)

                gateway.settings["RUN_JOBS"] = "off"
                await asyncio.to_thread(gateway.restart)
                known["owed_an_episode"] = await leave_work_pending(gateway, http, webhook, hubspot)
                known["answers"] = await answers(http)
                gateway.kill()

                gateway.settings["BURST_WAIT_S"] = "60"
                await asyncio.to_thread(gateway.start)
                await webhook.post("m1", "owed an answer", "When do you open?")
                gateway.kill()
            known["crm"] = json.loads(json.dumps(hubspot.objects))
            known["events"] = list({each.fields["id"]: each.fields for each in providers.refused["events"]}.values())
            known["written_at"] = datetime.now(UTC).isoformat()
            await command(gateway, "backup", folder / "backup.sql.gz")
        hubspot.answering.set()
    await require_a_row_in_every_table(data)
    pack(data, folder / "data.tar.xz")
    (folder / "known.json").write_text(json.dumps(known, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path(sys.argv[1]).resolve())
    (HERE / sys.argv[2]).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(record((HERE / sys.argv[2]).resolve(), Path(scratch, "data")))
