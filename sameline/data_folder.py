"""What the gateway keeps in its data folder besides the stores: secrets that it made, and what it last served."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import BaseModel, SecretStr

from agent.definition.model import Definition
from memory.errors import SetupError
from memory.settings import MemoryPolicy, MemorySettings


class Served(BaseModel):
    """What commands need of a tenant's agent.yaml when they run without its folder."""

    country: str = "GB"
    timezone: str = "Europe/London"
    consent_required: bool = True
    memory: MemoryPolicy = MemoryPolicy()

    @classmethod
    def of(cls, definition: Definition) -> "Served":
        return cls(
            country=definition.country,
            timezone=definition.timezone.key,
            consent_required=definition.recall.consent == "required",
            memory=definition.memory,
        )

    def memory_settings(self) -> MemorySettings:
        return MemorySettings(self.memory, ZoneInfo(self.timezone), self.country, self.consent_required)


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.path / "tenants").mkdir(exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"Could not use the data folder {self.path} ({error.strerror}). Try another --data."
            ) from None

    def secret(self, name: str, setting: SecretStr | None) -> str:
        """The setting, or else the secret that was made for this folder."""
        if setting:
            return setting.get_secret_value()
        path = self.path / name
        if not path.exists():
            # Linked into place, so that two processes starting at once agree on one whole secret.
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(32), file=draft, flush=True)
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        if not (secret := path.read_text().strip()):
            raise SetupError(f"{path} is empty. Delete it, and a new secret will be made.")
        return secret

    def note_served(self, definition: Definition) -> None:
        draft = self.path / "tenants" / f"{definition.name}.{os.getpid()}"
        draft.write_text(Served.of(definition).model_dump_json(indent=2))
        draft.replace(draft.with_suffix(".json"))

    def served(self) -> dict[str, Served]:
        files = sorted((self.path / "tenants").glob("*.json"))
        return {file.stem: Served.model_validate_json(file.read_bytes()) for file in files}
