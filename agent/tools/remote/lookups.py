"""`prepare` and `choices_from`: hooks that are one request each, over HTTP or MCP."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from agent.tools.arguments import ArgumentKind, arguments_of
from agent.tools.context import Context
from agent.tools.decorator import OutcomeUnknown, ToolFailed, checked_offers
from agent.tools.known_values import known_values, taken_model
from agent.tools.remote.declared import DeclaredChoicesFrom, DeclaredLookup, DeclaredPrepare
from agent.tools.remote.outcomes import ChoiceList, Outcome, Outcomes, read_outcomes
from agent.tools.remote.results import Result, lacking, worded
from agent.tools.remote.templates import RESULT, as_text, names_in, placeholders_of, read_answer, template_values
from agent.tools.steering import Hook, Offers, Refuse
from agent.yaml_loader import Place

_BY_COUNTRY = (ArgumentKind.POSTCODE, ArgumentKind.PHONE)
"""They are sent as the gateway has read them, since it knows the country."""
_AS_READ = re.compile(r"[\w ,+-]*")


@dataclass(frozen=True)
class Source:
    """The request behind a hook."""

    place: Place
    placeholders: Collection[str]
    fetch: Callable[[Mapping[str, Any], Outcomes], Awaitable[Result]]


class Lookups:
    """Makes the hooks of one tool. `marker` is as for `read_outcomes`."""

    def __init__(self, arguments: type[BaseModel], timeout_s: float, marker: str) -> None:
        self._arguments, self._timeout_s, self._marker = arguments, timeout_s, marker
        self._known = placeholders_of(arguments)
        self._required = [name for name, field in arguments.model_fields.items() if field.is_required()]

    def prepare(self, declared: DeclaredPrepare, source: Source) -> Hook:
        say = read_answer(declared.say, source.place / "say", self._known) if declared.say else None
        outcomes = self._outcomes(declared, source.place)

        def read_back(outcome: Outcome | None, values: Mapping[str, Any]) -> str | None:
            template = outcome.say if outcome else say
            if template is None or any(values[name] is None for name in self._needed(template.names)):
                return None
            if missing := lacking(template, values):
                raise ToolFailed(f"{source.place}: the result has no {{{missing[0]}}}. Mend `say`.")
            return worded(template, values)

        # The request does not wait for a value that only the read-back names.
        read_backs = [say, *(each.say for each in outcomes.each)]
        return self._hook(source, outcomes, [], list(names_in(read_backs)), read_back)

    def choices(self, name: str, declared: DeclaredChoicesFrom, source: Source) -> Hook:
        place, empty = source.place, declared.say_if_empty
        listed = ChoiceList(declared, place, self._known)
        if_empty = read_answer(empty, place / "say_if_empty", self._known) if empty else None
        outcomes = self._outcomes(declared, place)
        for each in outcomes.each:
            if not (each.declared.retry or each.declared.refuse):
                raise each.place.mistake("an outcome of `choices_from` needs `retry` or `refuse`. Add one.")

        def offers(outcome: Outcome | None, values: Mapping[str, Any]) -> Offers:
            if (found := listed.in_result(values)) is None:
                raise ToolFailed(f"{place}: the result has no list at {declared.items} with {declared.value}.")
            if not found and if_empty:
                raise Refuse(worded(if_empty, values))
            return checked_offers(found, self._arguments, name)

        hook = self._hook(source, outcomes, [*listed.placeholders, *names_in(if_empty)], [], offers)
        order = list(self._arguments.model_fields)
        if name in hook.takes:
            raise place.mistake(f"the choices of {name} cannot depend on {{{name}}} itself. Take it out.")
        if later := [each for each in hook.needs if order.index(each) > order.index(name)]:
            raise place.mistake(f"{{{later[0]}}} is asked for later. List it before {name} under `arguments`.")
        return hook

    def _outcomes(self, declared: DeclaredLookup, place: Place) -> Outcomes:
        outcomes = read_outcomes(declared.outcomes, place, self._known, self._marker)
        for each in outcomes:
            if each.declared.next:
                raise (each.place / "next").mistake("`next` follows the tool itself. Move it to the tool's `outcomes`.")
        return Outcomes(outcomes, self._arguments)

    def _hook(
        self,
        source: Source,
        outcomes: Outcomes,
        needing: list[str],
        taking: list[str],
        read: Callable[[Outcome | None, Mapping[str, Any]], Any],
    ) -> Hook:
        """`needing` and `taking` are placeholders beyond those of the request and its retries and refusals."""
        needed = [*source.placeholders, *needing]
        for each in outcomes.each:
            if each.declared.retry or each.declared.refuse:
                needed += [*each.say.names, *(each.choices.placeholders if each.choices else ())]
        takes = self._among(self._arguments.model_fields, [*needed, *taking])
        local = [each.name for each in arguments_of(self._arguments) if each.kind in _BY_COUNTRY and each.name in takes]
        taken = taken_model(self._arguments, [name for name in takes if name not in local])

        async def call(context: Context, given: Mapping[str, Any]) -> Any:
            if unread := [name for name in local if not _AS_READ.fullmatch(as_text(given.get(name)))]:
                raise ToolFailed(f"{source.place}: {unread[0]} is not a postcode or a phone number")
            known = {name: given.get(name) for name in takes} | known_values(self._arguments, taken, given)
            values = template_values(self._arguments, known, context) | {"idempotency_key": None}
            try:
                async with asyncio.timeout(self._timeout_s):
                    result = await source.fetch(values, outcomes)
                values[RESULT] = result.value
                return read(outcomes.settle(result, values), values)
            except TimeoutError:
                raise ToolFailed(f"{source.place}: it timed out, with a timeout_s of {self._timeout_s:g}") from None
            except OutcomeUnknown as error:  # It changes nothing, so nothing is in doubt.
                raise ToolFailed(f"{source.place}: {error}") from None

        return Hook(self._needed(needed), takes, call)

    def _needed(self, placeholders: Iterable[str]) -> tuple[str, ...]:
        return self._among(self._required, placeholders)

    @staticmethod
    def _among(arguments: Iterable[str], placeholders: Iterable[str]) -> tuple[str, ...]:
        named = {name.partition(".")[0] for name in placeholders}
        return tuple(name for name in arguments if name in named)
