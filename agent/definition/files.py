"""The files that an agent is read from. Whatever else is in its folder, such as what its tools write, is no edit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent.definition.model import AgentFile, agent_file
from agent.knowledge.files import knowledge_files
from agent.tools.remote.templates import ENV_FILE
from memory.errors import SetupError


class FileState(NamedTuple):
    path: str
    inode: int
    size: int
    changed_ns: int


Stamp = frozenset[FileState]


def sources_of(folder: Path) -> list[Path]:
    """Blocks. Files, folders of knowledge, and patterns of Python files, whether or not they exist."""
    code, knowledge = {folder}, []
    with suppress(SetupError, OSError):
        settings = agent_file(folder).parse(AgentFile)
        code.add((folder / (settings.tools or "tools.py")).parent)
        code.update((folder / name).parent for name in settings.audio.files)
        knowledge = [folder / name for name in settings.knowledge]
    return [folder / "agent.yaml", Path(ENV_FILE), *(each / "*.py" for each in code), *knowledge]


def stamp_of(sources: Sequence[Path]) -> Stamp:
    """Blocks. It differs after any of them has been written, replaced, added or removed."""
    return frozenset(state for source in sources for state in _states(source))


def _states(source: Path) -> Iterator[FileState]:
    files = [source]
    with suppress(OSError):
        if source.name == "*.py":
            files = [*source.parent.glob("[!.]*.py"), *source.parent.glob("[!.]*/[!.]*.py")]
        elif source.is_dir():
            files = knowledge_files(source)
    for file in files:
        with suppress(OSError):
            status = file.stat()
            yield FileState(str(file), status.st_ino, status.st_size, status.st_ctime_ns)
