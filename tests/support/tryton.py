"""A real Tryton on SQLite, and what its staff would do by hand."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from sameline.testing.processes import Server, accepts
from tests.support.programs import free_port

PASSWORD = "a password for tests"


@contextlib.contextmanager
def tryton_server(folder):
    """Gives the database's URL."""
    port, programs = free_port(), Path(sys.executable).parent
    (folder / "conf").write_text(f"[database]\nuri = sqlite://\npath = {folder}\n[web]\nlisten = 127.0.0.1:{port}\n")
    (folder / "password").write_text(PASSWORD)
    (folder / "crm.sqlite").touch()
    options = ["-c", str(folder / "conf"), "-d", "crm"]
    env = os.environ | {"TRYTONPASSFILE": str(folder / "password"), "TZ": "UTC"}
    set_up = [
        programs / "trytond-admin",
        *options,
        "-u",
        "party",
        "--activate-dependencies",
        "--email",
        "admin@example.com",
    ]
    subprocess.run(set_up, env=env, check=True, timeout=400)
    server = Server("Tryton", [str(programs / "trytond"), *options], folder / "log", env)
    server.wait_until(lambda: accepts(port), 120)
    try:
        yield f"http://127.0.0.1:{port}/crm"
    finally:
        server.kill()


class TrytonStaff:
    def __init__(self, call):
        self._call = call

    async def clear(self):
        await self._call(
            "model.party.party.delete",
            await self._call("model.party.party.search", [], 0, None, None, active_test=False),
        )

    async def add_contact(self, name, mobile):
        party = {"name": name, "contact_mechanisms": [["create", [{"type": "mobile", "value": mobile}]]]}
        return str((await self._call("model.party.party.create", [party]))[0])

    async def set_mobile(self, contact, mobile):
        domain = [["party", "=", int(contact)], ["type", "!=", "email"]]
        ids = await self._call("model.party.contact_mechanism.search", domain, 0, None, None)
        await self._call("model.party.contact_mechanism.write", ids, {"type": "mobile", "value": mobile})

    async def add_record(self, contact, kind, summary):
        message = f"Sameline: record\nKind: {kind}\n\n{summary}" if kind else summary
        await self._call("model.ir.note.create", [{"resource": f"party.party,{contact}", "message": message}])

    async def delete_contact(self, contact):
        await self._call("model.party.party.delete", [int(contact)])

    async def everything(self):
        fields = {
            "party.party": "name",
            "party.contact_mechanism": "value",
            "party.address": "postal_code",
            "ir.note": "message",
        }
        return str(
            [
                await self._call(f"model.{model}.search_read", [], 0, None, None, [field], active_test=False)
                for model, field in fields.items()
            ]
        )
