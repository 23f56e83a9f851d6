"""The audio processors that an agent puts in its calls' pipelines."""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from agent.definition.python_loader import run_file
from agent.yaml_loader import Place, did_you_mean

Side = Literal["incoming", "outgoing"]


class AudioSettings(BaseModel):
    """Pipecat processors and audio filters, in order, each as `FILE.py:NAME` or an installed class's full name."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, use_attribute_docstrings=True)

    incoming: tuple[str, ...] = ()
    """For the caller's sound, before the agent hears it."""
    outgoing: tuple[str, ...] = ()
    """For the agent's sound, before the caller hears it."""

    @property
    def files(self) -> list[str]:
        return [name.partition(":")[0] for name in (*self.incoming, *self.outgoing) if _names_a_file(name)]


@dataclass(frozen=True)
class AudioProcessor:
    side: Side
    name: str
    origin: str
    """Where agent.yaml names it."""
    make: Callable[[], object]
    """One for each call. It may block."""


def load_processors(settings: AudioSettings, place: Place) -> Iterator[AudioProcessor]:
    """Blocks, and runs each file once, in this process. Raises `SetupError`."""
    files: dict[Path, dict[str, Any]] = {}
    sides: dict[Side, tuple[str, ...]] = {"incoming": settings.incoming, "outgoing": settings.outgoing}
    for side, names in sides.items():
        for index, name in enumerate(names):
            at = place / side / index
            make = _from_file(name, at, files) if _names_a_file(name) else _installed(name, at)
            if not callable(make):
                raise at.mistake(f"{name} is not a class or a function. Each call needs a processor of its own.")
            yield AudioProcessor(side, name, str(at), make)


def _names_a_file(name: str) -> bool:
    return name.partition(":")[0].endswith(".py")


def _from_file(reference: str, place: Place, files: dict[Path, dict[str, Any]]) -> object:
    file, _, name = reference.partition(":")
    path = place.file.path.parent / file
    if not path.is_file():
        hint = did_you_mean(path.name, (other.name for other in path.parent.glob("*.py")))
        raise place.mistake(f"{path} does not exist. {hint or 'Check its name.'}")
    if not name:
        raise place.mistake(f"say which class in {file} to use, as in {file}:MyFilter.")
    if path not in files:
        files[path] = run_file(path)[0]
    if name not in files[path]:
        raise place.mistake(f"{file} has no {name}. {did_you_mean(name, files[path]) or 'Check its name.'}")
    return files[path][name]


def _installed(name: str, place: Place) -> object:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise place.mistake(
            f"{name} could not be imported ({error}). Install its package, or name a class of your own as in "
            "audio.py:MyFilter."
        ) from error
