"""What is likely to be a mistake in an agent's HTTP tools and MCP servers."""

import re
from collections.abc import Iterator, Mapping

from agent.definition.model import AgentFile
from agent.yaml_loader import Place, YamlFile
from sameline.authoring.findings import Finding

_CARRIES_A_SECRET = re.compile(r"authorization|key$|token|secret|password", re.IGNORECASE)


def in_remote_tools(file: YamlFile, *, llm: bool) -> Iterator[Finding]:
    settings = file.parse(AgentFile)
    for index, tool in enumerate(settings.http_tools):
        place = Place(file, ("http_tools", index))
        yield from _written_secrets(tool.headers, place / "headers")
        lookups = {
            place / "arguments" / name / "choices_from": each.choices_from for name, each in tool.arguments.items()
        }
        for at, lookup in (lookups | {place / "prepare": tool.prepare}).items():
            yield from _written_secrets(lookup.headers if lookup else {}, at / "headers")
        if not (tool.say or llm):
            yield Finding(f"{place}: the local brain reads {tool.name}'s result out as it comes. Word it with `say`.")
        request = tool.model_dump_json(include={"url", "headers", "query", "body", "form"})
        if tool.verified and tool.arguments and "{customer_id}" not in request:
            yield Finding(
                f"{place}: {tool.name} does not tell your system who is asking, so one customer could reach what is "
                "another's. Send {customer_id}, or set `verified: false` if it is for anyone."
            )
    for index, server in enumerate(settings.mcp_servers):
        place = Place(file, ("mcp_servers", index))
        yield from _written_secrets(server.headers, place / "headers")
        yield from _written_secrets(server.env, place / "env")


def _written_secrets(values: Mapping[str, str], place: Place) -> Iterator[Finding]:
    for name, value in values.items():
        if _CARRIES_A_SECRET.search(name) and "{" not in value:
            yield Finding(f"{place / name}: {name} looks like a secret. Put it in .env, and write ${{ITS_NAME}} here.")
