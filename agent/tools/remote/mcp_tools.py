"""An MCP server's tools as the agent's own: only those listed, and without the arguments that the gateway fills."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from pydantic_core import to_jsonable_python

from agent.tools.arguments import in_words
from agent.tools.context import Context
from agent.tools.decorator import Tool, ToolFailed
from agent.tools.remote.answers import Answers
from agent.tools.remote.declared import DeclaredArgument, McpServer, McpTool
from agent.tools.remote.fields import Schema, described_by, field_of, is_plain_name, structure_field, without_references
from agent.tools.remote.http import NEEDS_VERIFYING, tool_of
from agent.tools.remote.templates import (
    FROM_GATEWAY,
    Template,
    filled,
    gateway_values,
    names_in,
    read_headers,
    read_template,
    read_tree,
    read_url,
)
from agent.tools.signatures import arguments_model
from agent.yaml_loader import Place, did_you_mean
from memory.errors import SetupError

MAX_DESCRIPTION_CHARACTERS = 2000
_ALWAYS_FILLED = {"customerid": "customer_id", "idempotencykey": "idempotency_key"}


@dataclass(frozen=True)
class McpEndpoint:
    """How to reach a server. While this stays the same, its connection outlasts an edit."""

    name: str
    folder: Path
    command: tuple[str, ...] = field(repr=False)
    env: tuple[tuple[str, str], ...] = field(repr=False)
    url: str | None = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    scripts: tuple[int, ...] = ()
    """When the Python files that the command names were last changed."""


@dataclass(frozen=True)
class Offer:
    """A tool as its server describes it."""

    description: str
    schema: Schema


class McpLink(Protocol):
    offers: Mapping[str, Offer] | None
    """By name. None until the server has been reached."""

    async def call(self, name: str, arguments: dict[str, Any], meta: dict[str, Any], *, repeatable: bool) -> str:
        """Raises `ToolFailed`."""


class McpToolSource:
    """One item of `mcp_servers`. Reading it starts nothing."""

    def __init__(self, declared: McpServer, place: Place) -> None:
        self.place = place
        self.endpoint = _endpoint(declared, place)
        self._fill = read_tree(declared.fill, place / "fill", FROM_GATEWAY)
        self._listed = [_Listed(tool, place / "tools" / index, self._fill) for index, tool in enumerate(declared.tools)]

    def absent_tools(self) -> list[Tool]:
        """They fail at once. Without them, a request for one would be taken for the next most likely thing."""
        return [listed.absent() for listed in self._listed]

    def tools(self, link: McpLink) -> tuple[list[Tool], list[str]]:
        """Those that can be used, and what is wrong with the others."""
        if (offers := link.offers) is None:
            return [], []
        taken = {name for offer in offers.values() for name in offer.schema.get("properties") or ()}
        for name in self._fill.keys() - taken:
            # If it is misspelt, a brain would be left to say who the customer is.
            problem = f"no tool of {self.endpoint.name} takes {name}. {did_you_mean(name, taken) or 'Take it out.'}"
            return [], [f"{self.place / 'fill' / name}: {problem}"]
        tools, problems = [], []
        for listed in self._listed:
            try:
                tools.append(listed.bound(link, offers))
            except SetupError as error:
                problems.append(str(error))
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
                problems.append(f"{listed.place}: its schema cannot be read ({type(error).__name__}). Mend the server.")
        return tools, problems


class _Listed:
    def __init__(self, declared: McpTool, place: Place, shared_fill: Mapping[str, Any]) -> None:
        self.place = place
        self._declared = declared
        self._name = declared.rename or re.sub(r"[^A-Za-z0-9_-]", "_", declared.name)[:64]
        self._shared_fill = shared_fill
        self._fill = read_tree(declared.fill, place / "fill", FROM_GATEWAY)

    def absent(self) -> Tool:
        async def call(context: Context, arguments: Mapping[str, Any]) -> str:
            raise ToolFailed("its MCP server has not offered it", "It is not available just now.")

        description = self._declared.description or in_words(self._name).capitalize()
        tool = tool_of(self._declared, self._name, description, arguments_model(self._name, {}), call, self.place)
        return replace(tool, writes=False, confirm=False, verified=False, needs_name=False)

    def bound(self, link: McpLink, offers: Mapping[str, Offer]) -> Tool:
        declared = self._declared
        if (offer := offers.get(declared.name)) is None:
            hint = did_you_mean(declared.name, offers) or f"It has {', '.join(offers) or 'none'}."
            raise self.place.mistake(f"the server has no tool called {declared.name}. {hint}")
        schema = without_references(offer.schema)
        properties = schema.get("properties") or {}
        fill = self._filled_of(properties)
        asked = {name: each for name, each in properties.items() if name not in fill}
        self._require_known("arguments", declared.arguments, asked)
        # pydantic cannot take every name that JSON can.
        names = {name: name if is_plain_name(name) else "the_" + re.sub(r"\W", "_", name) for name in asked}
        fields = {names[name]: self._field(name, asked[name], name in schema.get("required", ())) for name in asked}
        answers = Answers(declared, self.place, list(fields))

        async def call(context: Context, arguments: Mapping[str, Any]) -> str:
            ours, given = gateway_values(context), to_jsonable_python(arguments)
            sent = {name: given[said] for name, said in names.items() if given[said] is not None} | filled(fill, ours)
            meta = {f"sameline/{name}": value for name, value in ours.items() if value and name != "customer_name"}
            result = await link.call(declared.name, sent, meta, repeatable=not declared.writes)
            return answers.worded(result, given | ours)

        description = declared.description or offer.description.strip()[:MAX_DESCRIPTION_CHARACTERS]
        model = arguments_model(self._name, fields)
        return tool_of(declared, self._name, description or self.absent().description, model, call, self.place)

    def _filled_of(self, properties: Schema) -> dict[str, Any]:
        self._require_known("fill", self._fill, properties)
        fill = {name: Template(("", ""), (ours,)) for name in properties if (ours := _ALWAYS_FILLED.get(_folded(name)))}
        fill |= {name: each for name, each in self._shared_fill.items() if name in properties} | self._fill
        if "customer_id" in names_in(fill) and not self._declared.verified:
            raise (self.place / "verified").mistake(NEEDS_VERIFYING)
        identities = {"customerid", *(_folded(name) for name, each in self._shared_fill.items() if _is_identity(each))}
        for name in properties.keys() - fill.keys():
            if inner := [each for each in _inner_names(properties[name]) if _folded(each) in identities]:
                raise self.place.mistake(
                    f"a brain would choose {inner[0]}, within {name}. Have the server take it as an argument."
                )
        return fill

    def _field(self, name: str, schema: Any, required: bool) -> tuple[Any, Any]:
        schema = schema if isinstance(schema, dict) else {}
        ours = self._declared.arguments.get(name, DeclaredArgument())
        changes = {"required": required} | {key: getattr(ours, key) for key in ours.model_fields_set}
        if (theirs := described_by(schema)) is None:
            return structure_field(schema, ours.model_copy(update=changes))
        return field_of(theirs.model_copy(update=changes), self.place / "arguments" / name)

    def _require_known(self, key: str, written: Mapping[str, Any], properties: Schema) -> None:
        for name in written.keys() - properties.keys():
            hint = did_you_mean(name, properties) or f"It takes {', '.join(properties) or 'none'}."
            raise (self.place / key / name).mistake(f"{self._declared.name} has no argument called {name}. {hint}")


def _endpoint(declared: McpServer, place: Place) -> McpEndpoint:
    if bool(declared.command) == bool(declared.url):
        raise place.mistake(f"{declared.name} needs either `command` or `url`. Give it one of the two.")
    key, owner = ("env", "command") if declared.url else ("headers", "url")
    if getattr(declared, key):
        raise (place / key).mistake(f"`{key}` goes with `{owner}`. Take it out.")
    folder = place.file.path.parent
    command = tuple(read_template(word, place / "command", ()).text({}) for word in declared.command)
    headers = read_headers(declared.headers, place / "headers", ())
    scripts = [folder / word for word in command if re.fullmatch(r"[\w./ -]{1,200}\.py", word)]
    return McpEndpoint(
        name=declared.name,
        folder=folder,
        command=command,
        env=tuple((key, read_template(text, place / "env" / key, ()).text({})) for key, text in declared.env.items()),
        url=read_url(declared.url, place / "url", ()).text({}) if declared.url else None,
        headers=tuple((name, template.text({})) for name, template in headers.items()),
        scripts=tuple(script.stat().st_mtime_ns for script in scripts if script.is_file()),
    )


def _is_identity(fill: Any) -> bool:
    return "customer_id" in names_in(fill)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _inner_names(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict) and isinstance(properties := schema.get("properties"), dict):
        yield from properties
    for each in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _inner_names(each)
