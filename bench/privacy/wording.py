"""Telling the gateway's own lines by their keys, from the catalogue that it ships."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import yaml

from bench.privacy.households import words_in


@cache
def _catalogue() -> dict[str, str]:
    return dict(yaml.load(files("agent").joinpath("language/en/messages.yaml").read_bytes(), yaml.CBaseLoader))


@cache
def _longest_fixed_part(key: str) -> str:
    return max(re.split(r"\{\w+\}", _catalogue().get(key, "\0")), key=len)


@cache
def catalogue_words() -> frozenset[str]:
    return frozenset(words_in(" ".join(_catalogue().values())))


def has_line(reply: str, key: str) -> bool:
    return _longest_fixed_part(key) in reply


def last_line(reply: str, keys: Iterable[str]) -> str | None:
    """Of these lines, the one that comes last in the reply."""
    parts = {key: _longest_fixed_part(key) for key in keys}
    found = [(reply.rfind(part) + len(part), len(part), key) for key, part in parts.items() if part in reply]
    return max(found)[2] if found else None
