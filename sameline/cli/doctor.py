"""`sameline doctor`: all that a gateway needs, tried one thing at a time. Each fault says how to mend it."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import httpx2

from adapters.phone.sip.probe import ping_trunk
from adapters.phone.sip.stack import Stack, address_of, check_ports_and_files
from agent.brains.llm.settings import Endpoint
from agent.definition.model import Definition
from gateway.tenant import VoiceProfile
from gateway.voice.models import SpeechModels
from memory.crm.account import Account
from memory.errors import SetupError, StoreUnavailable
from memory.stores.opening import open_stores
from sameline import settings_checks
from sameline.data_folder import DataFolder
from sameline.server.main import listen
from sameline.settings import Settings
from sameline.small_models import load_small_models

LOW_DISK_BYTES = 2**30


@dataclass(frozen=True)
class Diagnosis:
    verdict: Literal["ok", "warning", "fault"]
    words: str


Check = Callable[[], AsyncIterator[Diagnosis]]


class Doctor:
    def __init__(self, definitions: Sequence[Definition], settings: Settings, data: DataFolder, host: str, port: int):
        self._definitions, self._settings, self._data, self._host, self._port = definitions, settings, data, host, port
        self._own = {each.name: settings.for_tenant(each.name) for each in definitions}
        self._is_running = False

    async def examine(self) -> AsyncIterator[tuple[str, Diagnosis]]:
        checks: dict[str, Check] = {
            "settings": self._names,
            "secrets": self._secrets,
            "ports": self._ports,
            "stores": self._stores,
            "models": self._models,
            "trunk": self._trunk,
            "LLM": self._llms,
        }
        for subject, check in checks.items():
            try:
                async for result in check():
                    yield subject, result
            except (SetupError, StoreUnavailable) as fault:
                yield subject, Diagnosis("fault", str(fault))

    async def _names(self) -> AsyncIterator[Diagnosis]:
        for words in (unknown := settings_checks.unknown_names(list(self._own))):
            yield Diagnosis("warning", words)
        if not unknown:
            yield Diagnosis("ok", f"Every name is known. Agents: {', '.join(self._own)}.")

    async def _secrets(self) -> AsyncIterator[Diagnosis]:
        settings, is_public = self._settings, settings_checks.is_public(self._own, self._host)
        for words in (weak := settings_checks.weak_secrets(settings, self._own)):
            yield Diagnosis("fault" if is_public else "warning", f"{words} {settings_checks.MAKE_ONE}")
        if settings.database_url and not (
            settings.admin_token and all(each.session_secret for each in self._own.values())
        ):
            yield Diagnosis(
                "warning", "With several nodes, give each the same SAMELINE_ADMIN_TOKEN and _SESSION_SECRET."
            )
        elif not weak:
            yield Diagnosis("ok", "None is weak.")

    async def _ports(self) -> AsyncIterator[Diagnosis]:
        try:
            listen(self._host, self._port).close()
        except SetupError:
            self._is_running = await self._gateway_answers()
            if not self._is_running:
                raise
            yield Diagnosis("ok", f"A gateway is running on port {self._port}.")
            return
        if self._settings.sip_port:
            check_ports_and_files(self._settings, await address_of(self._settings.sip_host or self._host))
        if mail_port := self._settings.smtp_listen_port:
            listen(self._settings.smtp_listen_host, mail_port, "SAMELINE_SMTP_LISTEN_PORT").close()
        ports = filter(None, (self._port, self._settings.sip_port, mail_port))
        yield Diagnosis("ok", f"Free: {', '.join(map(str, ports))}.")

    async def _gateway_answers(self) -> bool:
        async with httpx2.AsyncClient(timeout=3, trust_env=False) as client:
            try:
                url = httpx2.URL(scheme="http", host=self._host, port=self._port, path="/openapi.json")
                return bool((await client.get(url)).json()["info"]["title"] == "Sameline")
            except (httpx2.HTTPError, ValueError, LookupError, TypeError):
                return False

    async def _stores(self) -> AsyncIterator[Diagnosis]:
        if (free := shutil.disk_usage(self._data.path).free) < LOW_DISK_BYTES:
            yield Diagnosis(
                "warning", f"{self._data.path} has {free // 2**20} MB free. Make room, or use another --data."
            )
        async with open_stores(self._data.path, self._settings) as stores, httpx2.AsyncClient() as client:
            whose = [
                "your" if url else "the embedded" for url in (self._settings.database_url, self._settings.redis_url)
            ]
            yield Diagnosis("ok", f"{whose[0].capitalize()} Postgres and {whose[1]} Redis answer.")
            if self._settings.database_url and not self._settings.redis_url:
                yield Diagnosis("warning", "With several nodes, set SAMELINE_REDIS_URL too.")
            for name, own in self._own.items():
                if crm := own.connector(client):
                    try:
                        await Account(crm, stores.database, name).checked()
                    except StoreUnavailable as fault:
                        yield Diagnosis("fault", f"{name}: {fault} Check its address and login.")
                    else:
                        yield Diagnosis("ok", f"{name}: {crm.name} answers.")

    async def _models(self) -> AsyncIterator[Diagnosis]:
        await asyncio.to_thread(lambda: load_small_models(self._settings).load_all())
        speech = await SpeechModels.load(self._settings)
        try:
            for definition in self._definitions:
                await speech.prepare(VoiceProfile(definition))
        finally:
            await speech.close()
        yield Diagnosis("ok", f"{self._settings.whisper_model}, the voices and the text models load and run.")

    async def _trunk(self) -> AsyncIterator[Diagnosis]:
        settings = self._settings
        if not (settings.sip_trunk and settings.sip_port):
            yield Diagnosis("ok", "None is set.")
            return
        yield Diagnosis("ok", f"{settings.sip_trunk} answers ({await ping_trunk(settings)}).")
        # A running gateway has the port, and would not have started with a wrong password.
        if settings.sip_trunk_password and settings.sip_trunk_register and not self._is_running:
            stack = Stack(settings, lambda _: None)
            await stack.start(await address_of(settings.sip_host or self._host))
            await stack.stop()
            yield Diagnosis("ok", f"It did not refuse to register {settings.sip_trunk_user}.")

    async def _llms(self) -> AsyncIterator[Diagnosis]:
        users: dict[Endpoint, list[Definition]] = {}
        for definition in self._definitions:
            for endpoint in self._own[definition.name].llm_endpoints():
                users.setdefault(endpoint, []).append(definition)
        if not users:
            yield Diagnosis("ok", "None is set, so the local brain answers.")
            return

        from sameline.cli.llm_trial import try_llm

        for endpoint, definitions in users.items():
            for verdict, words in await try_llm(endpoint, self._own[definitions[0].name], definitions):
                yield Diagnosis(verdict, words)
