"""A tool that is one HTTP request."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import AfterValidator, BaseModel

from agent.reply import Reply
from agent.tools.arguments import Offered
from agent.tools.context import Context
from agent.tools.decorator import Call, Tool
from agent.tools.remote.answers import Answers
from agent.tools.remote.declared import DeclaredOutcome, DeclaredRequest, DeclaredTool, HttpTool
from agent.tools.remote.fields import check_argument_name, field_of
from agent.tools.remote.http_request import Request, one_segment
from agent.tools.remote.lookups import Lookups, Source
from agent.tools.remote.outcomes import STATUS, Outcome, Outcomes, read_outcomes
from agent.tools.remote.templates import FOR_LOOKUPS, FROM_GATEWAY, declared_placeholders, template_values
from agent.tools.signatures import arguments_model
from agent.yaml_loader import Place

NEEDS_VERIFYING = "only a verified customer has a {customer_id}. Take out `verified: false`."


def http_tool(declared: HttpTool, place: Place) -> Tool:
    for name in declared.arguments:
        check_argument_name(name, place / "arguments" / name)
    known = declared_placeholders(declared.arguments)

    def lookup(request: DeclaredRequest, at: Place) -> Request:
        return Request(request, at, [*known, *FOR_LOOKUPS], writes=False)

    request = Request(declared, place, [*known, *FROM_GATEWAY], writes=declared.writes)
    request.add_unplaced(declared.arguments, place / "arguments")
    prepare = lookup(declared.prepare, place / "prepare") if declared.prepare else None
    choices = {
        name: (each.choices_from, lookup(each.choices_from, place / "arguments" / name / "choices_from"))
        for name, each in declared.arguments.items()
        if each.choices_from
    }
    requests = [request, *filter(None, [prepare]), *(each for _, each in choices.values())]
    if not (declared.verified or declared.confidence) and any("customer_id" in each.placeholders for each in requests):
        raise (place / "verified").mistake(NEEDS_VERIFYING)
    arguments = _model(declared, place / "arguments", {name for each in requests for name in each.in_path})
    by_status = [
        Outcome(DeclaredOutcome.for_status(status, say), place / "say_if_status" / str(status), known, STATUS)
        for status, say in declared.say_if_status.items()
    ]
    outcomes = Outcomes([*read_outcomes(declared.outcomes, place, known, STATUS), *by_status], arguments)
    answers, lookups = Answers(declared, place, known, outcomes), Lookups(arguments, declared.timeout_s, STATUS)

    async def call(context: Context, given: Mapping[str, Any]) -> str | Reply:
        values = template_values(arguments, given, context)
        return answers.to(await request.send(values, outcomes), values)

    return replace(
        tool_of(declared, declared.name, declared.description, arguments, call, place),
        prepare=lookups.prepare(declared.prepare, _source(prepare)) if declared.prepare and prepare else None,
        choices={name: lookups.choices(name, listed, _source(each)) for name, (listed, each) in choices.items()},
    )


def tool_of(
    declared: DeclaredTool, name: str, description: str, arguments: type[BaseModel], call: Call, place: Place
) -> Tool:
    options = declared.model_dump(
        include={"examples", "writes", "confirm", "verified", "confidence", "needs_name", "timeout_s"}
    )
    return Tool(name, description, arguments, call, origin=str(place), **options)


def _source(request: Request) -> Source:
    return Source(request.place, request.placeholders, request.send)


def _model(declared: HttpTool, place: Place, in_path: set[str]) -> type[BaseModel]:
    fields = {}
    for name, argument in declared.arguments.items():
        markers: list[Any] = [Offered()] if argument.choices_from else []
        if name in {each.partition(".")[0] for each in in_path}:
            if not argument.required:
                raise (place / name).mistake(f"{name} is part of the path, so it is needed. Move it to `query`.")
            markers.append(AfterValidator(one_segment))
        fields[name] = field_of(argument, place / name, *markers)
    return arguments_model(declared.name, fields)
