"""Writing a new agent's folder from one of the starter agents."""

import re
from pathlib import Path

from pydantic import ValidationError

from agent.definition.model import AgentFile, name_from
from memory.errors import SetupError
from sameline.authoring.schemas import MODELS, schema_text
from sameline.evaluation.scenarios import FOLDER

TEMPLATES = Path(__file__).parent.with_name("starter")
_SCHEMA_LINE = "# yaml-language-server: $schema={}.schema.json\n"


def write_agent(folder: Path, template: str, name: str | None) -> list[Path]:
    """Returns the files written. It never replaces one, and writes none if one is in the way."""
    files = _files(TEMPLATES / template, _checked(name) if name is not None else name_from(folder.resolve().name))
    try:
        if in_the_way := [str(file) for file in files if (folder / file).exists()]:
            raise SetupError(f"{folder} already has {', '.join(in_the_way)}. Nothing was written: name a new folder.")
        for file, text in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text, "utf-8")
    except OSError as error:
        raise SetupError(
            f"Could not write {error.filename or folder} ({error.strerror}). Name another folder."
        ) from None
    return [folder / file for file in files]


def _checked(name: str) -> str:
    try:
        return AgentFile(name=name).name
    except ValidationError as error:
        raise SetupError(f"--name cannot be {name!r}: {error.errors()[0]['ctx']['error']}.") from None


def _files(template: Path, name: str) -> dict[Path, str]:
    files = {}
    for source in sorted(template.rglob("*")):
        file = source.relative_to(template)
        if not source.is_file() or "__pycache__" in file.parts:
            continue
        text = source.read_text("utf-8")
        if file == Path("agent.yaml"):
            text = _SCHEMA_LINE.format("agent") + re.sub(r"(?m)^name: .*", f'name: "{name}"', text)
        elif file.parts[0] == FOLDER:
            text = _SCHEMA_LINE.format("../scenarios") + text
        files[file] = text
    return files | {Path(f"{kind}.schema.json"): schema_text(kind) for kind in MODELS}
