"""An MCP server's tools as the agent's own: only those listed, and without the arguments that the gateway fills."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from agent.reply import Reply
from agent.tools.arguments import Offered, in_words
from agent.tools.context import Context
from agent.tools.decorator import Tool, ToolFailed
from agent.tools.remote.answers import Answers
from agent.tools.remote.declared import McpArgument, McpLookup, McpServer, McpTool
from agent.tools.remote.fields import (
    Schema,
    check_argument_name,
    described_by,
    field_of,
    is_plain_name,
    structure_field,
    without_references,
)
from agent.tools.remote.http import NEEDS_VERIFYING, tool_of
from agent.tools.remote.lookups import Lookups, Source
from agent.tools.remote.outcomes import ERROR, Outcomes, read_outcomes
from agent.tools.remote.results import Result
from agent.tools.remote.templates import (
    FOR_LOOKUPS,
    FROM_GATEWAY,
    Template,
    as_given,
    declared_placeholders,
    filled,
    names_in,
    placeholders_of,
    read_headers,
    read_template,
    read_tree,
    read_url,
    template_values,
)
from agent.tools.signatures import arguments_model
from agent.yaml_loader import Place, did_you_mean
from memory.errors import SetupError

MAX_DESCRIPTION_CHARACTERS = 2000
MAX_ERROR_CHARACTERS = 1000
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


class ErrorResult(ToolFailed):
    """The tool ran, and its result is marked as an error."""

    def __init__(self, text: str, structure: object = None) -> None:
        super().__init__("its MCP server reported an error", text[:MAX_ERROR_CHARACTERS] or "It failed.")
        # The Python SDK puts this before the tool's own words.
        self.text = re.sub(r"^Error executing tool \S+: ", "", text) if structure is None else json.dumps(structure)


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
        self._name = declared.own_name
        self._shared_fill = shared_fill
        known = [*declared_placeholders(declared.arguments), *FROM_GATEWAY]
        self._fill = read_tree(declared.fill, place / "fill", known)

    def absent(self) -> Tool:
        async def call(context: Context, arguments: Mapping[str, Any]) -> str:
            raise ToolFailed("its MCP server has not offered it", "It is not available just now.")

        description = self._declared.description or in_words(self._name).capitalize()
        tool = tool_of(self._declared, self._name, description, arguments_model(self._name, {}), call, self.place)
        return replace(tool, writes=False, confirm=False, verified=False, confidence=None, needs_name=False)

    def bound(self, link: McpLink, offers: Mapping[str, Offer]) -> Tool:
        declared, prepare, place = self._declared, self._declared.prepare, self.place
        schema = _schema_of(declared.name, offers, place)
        properties = schema.get("properties") or {}
        _require_known(declared.name, self._fill, properties, place / "fill")
        fill = self._filled_of(properties, self._fill)
        asked = {name: each for name, each in properties.items() if name not in fill}
        own = self._own_arguments(asked)
        # pydantic cannot take every name that JSON can.
        names = {name: name if is_plain_name(name) else "the_" + re.sub(r"\W", "_", name) for name in [*own, *asked]}
        required = schema.get("required", ())
        fields = {names[name]: self._field(name, asked.get(name), name in required) for name in self._in_order(names)}
        model = arguments_model(self._name, fields)
        known = placeholders_of(model)
        outcomes = Outcomes(read_outcomes(declared.outcomes, place, known, ERROR), model)
        answers, lookups = Answers(declared, place, known, outcomes), Lookups(model, declared.timeout_s, ERROR)
        sent = {name: as_given(names[name]) for name in asked} | fill

        async def call(context: Context, arguments: Mapping[str, Any]) -> str | Reply:
            values = template_values(model, arguments, context)
            return answers.to(await _send(link, declared.name, sent, values, repeatable=not declared.writes), values)

        def source(lookup: McpLookup, at: Place) -> Source:
            its = self._sent_to(lookup, at, _schema_of(lookup.tool, offers, at / "tool"), known, sent)
            return Source(at, list(names_in(its)), lambda values, _: _send(link, lookup.tool, its, values))

        description = declared.description or offers[declared.name].description.strip()[:MAX_DESCRIPTION_CHARACTERS]
        return replace(
            tool_of(declared, self._name, description or self.absent().description, model, call, place),
            prepare=lookups.prepare(prepare, source(prepare, place / "prepare")) if prepare else None,
            choices={
                names[name]: lookups.choices(names[name], listed, source(listed, at))
                for name, each in declared.arguments.items()
                if (listed := each.choices_from) and (at := place / "arguments" / name / "choices_from")
            },
        )

    def _own_arguments(self, asked: Schema) -> list[str]:
        """Those that are not the server's, and reach it only through `fill`."""
        used = {name.partition(".")[0] for name in names_in(self._fill)}
        own = [name for name in self._declared.arguments if name in used and name not in asked]
        for name in own:
            check_argument_name(name, self.place / "arguments" / name)
        others = [name for name in self._declared.arguments if name not in own]
        _require_known(self._declared.name, others, asked, self.place / "arguments")
        return own

    def _in_order(self, names: Iterable[str]) -> list[str]:
        """The server's order, but those under `arguments` come in the order in which they are listed there."""
        listed = iter(self._declared.arguments)
        return [next(listed) if name in self._declared.arguments else name for name in names]

    def _sent_to(
        self, lookup: McpLookup, place: Place, schema: Schema, known: list[str], to_tool: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The arguments of a `prepare` or `choices_from` call. `to_tool` are those of the tool's own."""
        if lookup.tool == self._declared.name and self._declared.writes and not lookup.fill:
            raise (place / "tool").mistake(f"{lookup.tool} writes. Name a tool that changes nothing.")
        properties, required = schema.get("properties") or {}, schema.get("required", ())
        own = read_tree(lookup.fill, place / "fill", [*known, *FOR_LOOKUPS])
        _require_known(lookup.tool, own, properties, place / "fill")
        shared = {name: each for name, each in self._fill.items() if name in properties and _is_identity(each)}
        sent = {name: to_tool[name] for name in required if name in to_tool} | self._filled_of(properties, shared | own)
        sent = {name: each for name, each in sent.items() if "idempotency_key" not in names_in(each)}
        for name in (name for name in required if name not in sent):
            raise (place / "tool").mistake(f"{lookup.tool} requires {name}. Give it under `fill`.")
        return sent

    def _filled_of(self, properties: Schema, own: Mapping[str, Any]) -> dict[str, Any]:
        fill = {name: Template(("", ""), (ours,)) for name in properties if (ours := _ALWAYS_FILLED.get(_folded(name)))}
        fill |= {name: each for name, each in self._shared_fill.items() if name in properties} | dict(own)
        if "customer_id" in names_in(fill) and not (self._declared.verified or self._declared.confidence):
            raise (self.place / "verified").mistake(NEEDS_VERIFYING)
        identities = {"customerid", *(_folded(name) for name, each in self._shared_fill.items() if _is_identity(each))}
        for name in properties.keys() - fill.keys():
            if inner := [each for each in _inner_names(properties[name]) if _folded(each) in identities]:
                raise self.place.mistake(
                    f"a brain would choose {inner[0]}, within {name}. Have the server take it as an argument."
                )
        return fill

    def _field(self, name: str, schema: Any, required: bool) -> tuple[Any, Any]:
        """`schema` is None for an argument that is not the server's."""
        ours, place = self._declared.arguments.get(name, McpArgument()), self.place / "arguments" / name
        markers = [Offered()] if ours.choices_from else []
        if schema is None:
            return field_of(ours, place, *markers)
        schema = schema if isinstance(schema, dict) else {}
        changes = {"required": required} | {key: getattr(ours, key) for key in ours.model_fields_set - {"choices_from"}}
        if theirs := described_by(schema):
            if ours.type == "when":
                fix = 'Give it another name here, and send its parts with `fill`, as in "{when.first_day}".'
                raise place.mistake(f"a when is an object, and the server's {name} is not. {fix}")
            return field_of(theirs.model_copy(update=changes), place, *markers)
        if ours.type == "when":
            return field_of(ours.model_copy(update=changes), place, *markers)
        if markers:
            raise (place / "choices_from").mistake(f"{name} is an object, so it cannot have choices. Take them out.")
        return structure_field(schema, ours.model_copy(update=changes))


async def _send(
    link: McpLink, tool: str, arguments: dict[str, Any], values: Mapping[str, Any], *, repeatable: bool = True
) -> Result:
    meta = {f"sameline/{name}": values[name] for name in FROM_GATEWAY if values[name] and name != "customer_name"}
    try:
        return Result(await link.call(tool, filled(arguments, values), meta, repeatable=repeatable))
    except ErrorResult as error:
        return Result(error.text, fault=error)


def _schema_of(tool: str, offers: Mapping[str, Offer], place: Place) -> Any:
    if tool not in offers:
        hint = did_you_mean(tool, offers) or f"It has {', '.join(offers) or 'none'}."
        raise place.mistake(f"the server has no tool called {tool}. {hint}")
    return without_references(offers[tool].schema)


def _require_known(tool: str, written: Iterable[str], properties: Schema, place: Place) -> None:
    for name in (name for name in written if name not in properties):
        hint = did_you_mean(name, properties) or f"It takes {', '.join(properties) or 'none'}."
        raise (place / name).mistake(f"{tool} has no argument called {name}. {hint}")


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
