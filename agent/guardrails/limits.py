"""Limits on a tool's arguments."""

from collections.abc import Iterator, Mapping, Sized
from datetime import date
from decimal import Decimal
from typing import Any

from agent.guardrails.policy import ArgumentLimit
from agent.tools.arguments import Argument, ArgumentKind, in_words

_BOUNDS = {
    ArgumentKind.INTEGER: {"min", "max"},
    ArgumentKind.NUMBER: {"min", "max"},
    ArgumentKind.DATE: {"min_days_ahead", "max_days_ahead"},
    ArgumentKind.DATETIME: {"min_days_ahead", "max_days_ahead"},
    ArgumentKind.TEXT: {"max_length"},
}


def bounds_for(argument: Argument) -> set[str]:
    return _BOUNDS.get(argument.kind, set()) | ({"max_length"} if argument.many else set())


def refusal(limits: Mapping[str, ArgumentLimit], arguments: Mapping[str, Any], today: date) -> str | None:
    for name, limit in limits.items():
        if (value := arguments.get(name)) is not None and (fault := next(_faults(limit, value, today), None)):
            return limit.say or f"Sorry, the {in_words(name)} {fault}."
    return None


def _faults(limit: ArgumentLimit, value: object, today: date) -> Iterator[str]:
    if limit.max_length is not None and isinstance(value, Sized) and len(value) > limit.max_length:
        yield f"can have at most {limit.max_length} {'characters' if isinstance(value, str) else 'items'}"
    for each in value if isinstance(value, list) else [value]:
        if limit.min is not None or limit.max is not None:
            if not isinstance(each, int | float | Decimal):
                yield "must be a number"
            elif limit.min is not None and each < limit.min:
                yield f"must be at least {limit.min:.15g}"
            elif limit.max is not None and each > limit.max:
                yield f"can be at most {limit.max:.15g}"
        if limit.min_days_ahead is not None or limit.max_days_ahead is not None:
            if not isinstance(each, date):
                yield "must be a date"
            elif limit.min_days_ahead is not None and each.toordinal() < today.toordinal() + limit.min_days_ahead:
                yield f"can be no earlier than {_day(limit.min_days_ahead)}"
            elif limit.max_days_ahead is not None and each.toordinal() > today.toordinal() + limit.max_days_ahead:
                yield f"can be no later than {_day(limit.max_days_ahead)}"


def _day(ahead: int) -> str:
    named = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return named.get(ahead, f"{ahead} days from now" if ahead > 0 else f"{-ahead} days ago")
