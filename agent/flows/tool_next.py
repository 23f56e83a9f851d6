"""The values that one tool passes on to another. The customer gave none of them, and is not blamed for a bad one."""

import logging
from contextlib import suppress
from datetime import datetime
from typing import Any

from agent.dialogue.form import TIME_PART, Form, Values
from agent.flows.tool_arguments import Arguments
from agent.tools import phrases
from agent.tools.arguments import ArgumentKind
from agent.tools.offers import as_when
from agent.turn_context import TurnContext

log = logging.getLogger(__name__)


def passed_on(context: TurnContext, form: Form, given: Values) -> Values:
    """One that cannot be used is left out, and so is asked for. One over a limit stays, so that the limit is said."""
    values = {name: fit for name, value in given.items() if (fit := _fitted(form, name, value)) is not None}
    errors = Arguments.of(context, form, values).errors()
    unusable = {str(error["loc"][0]) for error in errors if phrases.is_unusable(error)}
    kept = {name: value for name, value in values.items() if name not in unusable}
    if lost := [name for name, value in given.items() if value is not None and name not in kept]:
        log.warning("A Next gave the tool %s what it cannot take as %s.", form.tool.name, ", ".join(lost))
    return kept


def _fitted(form: Form, name: str, value: Any) -> Any:
    argument = form.arguments[name]
    if value is None or argument.many:
        return value if value is None or isinstance(value, list) else [value]
    if argument.kind is ArgumentKind.WHEN:
        return as_when(value)
    if argument.kind is not ArgumentKind.DATE:
        return value
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(value)
        return value if name + TIME_PART in form.arguments and ":" in value else moment.date().isoformat()
    return None
