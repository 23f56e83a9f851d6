"""The gateway's own wording: one file of lines for each language, any of which an agent may override."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import yaml

from agent.yaml_loader import Place, did_you_mean

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Catalogue:
    """Making one blocks the first time. A line that the language lacks is said in English."""

    def __init__(self, language: str = "en", overrides: Mapping[str, str] | None = None) -> None:
        self.overrides = dict(overrides or {})
        self.lines = {**_lines("en"), **_lines(language), **self.overrides}
        self.language = language if _lines(language) else "en"
        """Of the lines that are not overridden, and so of the names of days and months in them."""

    def __call__(self, key: str, /, **values: object) -> str:
        """One pass, so braces in a value stay as they are."""
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.lines[key])

    def listed(self, items: Sequence[str], key: str = "list_or") -> str:
        *others, last = items
        return self(key, others=", ".join(others), last=last) if others else last

    @property
    def fixed(self) -> list[str]:
        """The sentences that have nothing filled in, and so hold nothing personal."""
        return [text for text in self.lines.values() if text.endswith((".", "?")) and not _PLACEHOLDER.search(text)]


def check_overrides(overrides: Mapping[str, str], place: Place) -> None:
    """Raises `SetupError`."""
    usual = _lines("en")
    for key, text in overrides.items():
        if key not in usual:
            fix = did_you_mean(key, usual) or f"The lines are in {Path(__file__).with_name('en') / 'messages.yaml'}."
            raise (place / key).mistake(f"there is no line called {key}. {fix}")
        if not text.strip():
            raise (place / key).mistake("it is empty. Write what to say, or take it out to keep the usual line.")
        known = _PLACEHOLDER.findall(usual[key])
        for name in _PLACEHOLDER.findall(text):
            if name not in known:
                fix = f"Use {' or '.join(f'{{{each}}}' for each in known)}." if known else "Take it out."
                raise (place / key).mistake(f"this line has no {{{name}}} to fill in. {fix}")


@cache
def _lines(language: str) -> dict[str, str]:
    file = Path(__file__).with_name(language) / "messages.yaml"
    return dict(yaml.load(file.read_bytes(), yaml.CBaseLoader)) if file.is_file() else {}
