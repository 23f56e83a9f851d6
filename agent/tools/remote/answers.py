"""What a result comes to: a sentence, a `Retry` or a `Refuse`, and perhaps the tool to go on to."""

import logging
from collections.abc import Collection, Mapping
from typing import Any

from agent.reply import Next, Reply
from agent.tools.decorator import OutcomeUnknown, ToolFailed
from agent.tools.remote.declared import DeclaredNext, DeclaredTool
from agent.tools.remote.outcomes import Outcomes
from agent.tools.remote.results import Result, is_empty, lacking, value_of, worded
from agent.tools.remote.templates import RESULT, Template, read_answer
from agent.yaml_loader import Place

log = logging.getLogger(__name__)


class Answers:
    def __init__(self, declared: DeclaredTool, place: Place, known: Collection[str], outcomes: Outcomes) -> None:
        self._place, self._writes, self._outcomes = place, declared.writes, outcomes
        self._say = read_answer(declared.say, place / "say", known) if declared.say else None
        empty = declared.say_if_empty
        self._if_empty = read_answer(empty, place / "say_if_empty", known) if empty else None
        self._next = _Next(declared.next, place / "next", known) if declared.next else None
        self._next_after = {
            outcome: _Next(outcome.declared.next, outcome.place / "next", known)
            for outcome in outcomes.each
            if outcome.declared.next
        }

    def to(self, result: Result, values: Mapping[str, Any]) -> str | Reply:
        """Raises `Retry`, `Refuse` or `ToolFailed`."""
        values = {**values, RESULT: result.value}
        if outcome := self._outcomes.settle(result, values):
            text, then = self._worded(outcome.say, result, values), self._next_after.get(outcome)
        elif self._if_empty and (lacking(self._say, values) if self._say else is_empty(result.value)):
            text, then = self._worded(self._if_empty, result, values), None
        elif self._say:
            text, then = self._worded(self._say, result, values), self._next
        else:
            text, then = result.value if isinstance(result.value, str) else result.text, self._next
        return Reply(text, next=then.filled(values)) if then else text

    def _worded(self, template: Template, result: Result, values: Mapping[str, Any]) -> str:
        if not (missing := lacking(template, values)):
            return worded(template, values)
        reason = f"{self._place}: the result has no {{{missing[0]}}}. Mend `say`, or add `say_if_empty`."
        if result.fault or not self._writes:
            raise OutcomeUnknown(reason) if isinstance(result.fault, OutcomeUnknown) else ToolFailed(reason)
        # What was asked for has happened, and the customer must not be told that it has not.
        log.warning("%s", reason)
        return ""


class _Next:
    def __init__(self, declared: DeclaredNext, place: Place, known: Collection[str]) -> None:
        self._tool = declared.tool
        self._values = {
            name: read_answer(text, place / "values" / name, known) for name, text in declared.values.items()
        }

    def filled(self, values: Mapping[str, Any]) -> Next:
        """A value that is missing is left for the customer to give."""
        found = {name: value_of(template, values) for name, template in self._values.items()}
        return Next(self._tool, **{name: value for name, value in found.items() if value is not None})
