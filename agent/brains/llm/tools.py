"""The tools as a model is shown them, and its calls as the gateway takes them."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai.messages import ModelResponse, ModelResponsePart, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from agent.brains.llm.quoting import inert
from agent.tools.arguments import ArgumentKind, arguments_of
from agent.tools.decorator import Tool

RIGHTS = "personal_data"
"""The built-in tools for a customer's rights are shown as this one, at a fifth of the tokens."""
_RIGHTS = (
    *("give_consent", "withdraw_consent", "show_consent", "reset_memory"),
    *("forget_me", "export_my_data", "change_contact", "link_device"),
)
_RIGHTS_DESCRIPTION = "Only when the customer asks about their own personal data, or about being remembered."
_NO_ARGUMENTS = {"type": "object", "properties": {}}
_FORMATS = {
    ArgumentKind.DATE: "YYYY-MM-DD.",
    ArgumentKind.BIRTH_DATE: "YYYY-MM-DD.",
    ArgumentKind.TIME: "24-hour local time, HH:MM.",
    ArgumentKind.DATETIME: "Local time, YYYY-MM-DDTHH:MM.",
}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class ToolList:
    """It depends only on the channel and on whether the customer is verified, so a provider can cache it."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        own = {tool.name for tool in tools if not tool.built_in}
        self._rights = [name for name in _RIGHTS if name in self._tools and not own & {name, RIGHTS}]
        self._definitions = [tool_definition(tool) for tool in tools if tool.name not in self._rights]
        self._definitions.sort(key=lambda each: (each.name not in own, each.name == "verify"))
        self._own = own
        self.names = [*self._tools, *[RIGHTS] * bool(self._rights)]

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def shown(self, channel: str, *, verified: bool) -> list[ToolDefinition]:
        shown = [each for each in self._definitions if not (verified and each.name == "verify" not in self._own)]
        if rights := [name for name in self._rights if name != "link_device" or (verified and channel != "phone")]:
            schema = {"type": "object", "properties": {"request": {"type": "string", "enum": rights}}}
            schema["required"] = ["request"]
            rights_tool = ToolDefinition(
                name=RIGHTS, description=_RIGHTS_DESCRIPTION, parameters_json_schema=schema, strict=False
            )
            shown.insert(len(self._own), rights_tool)
        return shown

    def as_run(self, name: str, arguments: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
        """A built-in tool reads the customer's own words, so anything that a model passes to one is dropped."""
        if name == RIGHTS and arguments.get("request") in self._rights:
            name = arguments["request"]
        return name, {} if name in self._tools and name not in self._own else arguments

    def as_shown(self, name: str, arguments: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
        return (RIGHTS, {"request": name}) if name in self._rights else (name, arguments)


def tool_definition(tool: Tool) -> ToolDefinition:
    """An MCP server writes its own tools' descriptions."""
    if tool.built_in:
        return ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=_NO_ARGUMENTS, strict=False
        )
    schema = tool.arguments.model_json_schema(schema_generator=_Untitled)
    schema.pop("title", None)
    for argument in arguments_of(tool.arguments):
        field = schema["properties"][argument.name]
        if argument.name in tool.choices:
            field["description"] = "The customer's words for which one, if they said. The system asks."
            schema["required"] = [each for each in schema.get("required", ()) if each != argument.name]
        elif words := " ".join(filter(None, [field.get("description") or argument.ask, _FORMATS.get(argument.kind)])):
            field["description"] = inert(words)
        if argument.kind in (ArgumentKind.TIME, ArgumentKind.DATETIME):
            for each in (field, *field.get("anyOf", ())):
                each.pop("format", None)  # These formats demand an offset from UTC, which a model would make up.
    examples = "; ".join(f'"{example}"' for example in tool.examples[:3])
    parts = [
        tool.description,
        "The system reads the details back and gets a yes, so do not ask for one." * tool.confirm,
        f"For example: {examples}" * bool(examples),
    ]
    description = inert(" ".join(filter(None, parts)))
    return ToolDefinition(name=tool.name, description=description, parameters_json_schema=schema, strict=False)


def with_calls_apart(response: ModelResponse, names: Collection[str]) -> ModelResponse:
    """Some servers stream several calls under one index, or `{}` ahead of the arguments. Both arrive run together."""
    parts: list[ModelResponsePart] = []
    for part in response.parts:
        parts += _apart(part, names) if isinstance(part, ToolCallPart) else [part]
    return replace(response, parts=parts)


def _apart(part: ToolCallPart, names: Collection[str]) -> list[ToolCallPart]:
    objects = _objects(part.args) if isinstance(part.args, str) else []
    called = [part.tool_name]
    if part.tool_name not in names and names:
        called = re.findall("|".join(map(re.escape, sorted(names, key=len, reverse=True))), part.tool_name)
    if len(objects) > len(called):
        objects = [each for each in objects if each] or [{}]
    if len(called) > 1 and len(set(called)) == 1 and len(objects) == 1:
        return [replace(part, tool_name=called[0], args=json.dumps(objects[0]))]  # The name came with every chunk.
    if "".join(called) != part.tool_name or len(called) not in (1, len(objects)) or not objects:
        return [part]
    return [
        replace(part, tool_name=called[at % len(called)], args=json.dumps(each), tool_call_id=_id(part, at))
        for at, each in enumerate(objects)
    ]


def _id(part: ToolCallPart, at: int) -> str:
    return f"{part.tool_call_id}_{at}" if at else part.tool_call_id


def _objects(text: str) -> list[Any]:
    """Empty unless the text is nothing but JSON objects."""
    objects, text = [], text.strip()
    while text:
        try:
            found, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            return []
        objects.append(found)
        text = text[end:].lstrip()
    return objects if all(isinstance(each, dict) for each in objects) else []
