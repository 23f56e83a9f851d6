"""Limits on a tool's arguments."""

from collections.abc import Iterator, Mapping, Sized
from datetime import date
from decimal import Decimal
from typing import Any

from agent.guardrails.policy import ArgumentLimit
from agent.language.catalogue import Catalogue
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


def refusal(
    limits: Mapping[str, ArgumentLimit], arguments: Mapping[str, Any], today: date, say: Catalogue
) -> str | None:
    for name, limit in limits.items():
        if (value := arguments.get(name)) is not None and (fault := next(_faults(limit, value, today, say), None)):
            return limit.say or say(fault[0], label=in_words(name), limit=fault[1], day=fault[1])
    return None


def _faults(limit: ArgumentLimit, value: object, today: date, say: Catalogue) -> Iterator[tuple[str, str]]:
    """Each as a line of the catalogue, and the bound that it names."""
    if limit.max_length is not None and isinstance(value, Sized) and len(value) > limit.max_length:
        yield "limit_characters" if isinstance(value, str) else "limit_items", str(limit.max_length)
    for each in value if isinstance(value, list) else [value]:
        if limit.min is not None or limit.max is not None:
            if not isinstance(each, int | float | Decimal):
                yield "limit_number", ""
            elif limit.min is not None and each < limit.min:
                yield "limit_min", f"{limit.min:.15g}"
            elif limit.max is not None and each > limit.max:
                yield "limit_max", f"{limit.max:.15g}"
        if limit.min_days_ahead is not None or limit.max_days_ahead is not None:
            if not isinstance(each, date):
                yield "limit_date", ""
            elif limit.min_days_ahead is not None and each.toordinal() < today.toordinal() + limit.min_days_ahead:
                yield "limit_earliest", _day(limit.min_days_ahead, say)
            elif limit.max_days_ahead is not None and each.toordinal() > today.toordinal() + limit.max_days_ahead:
                yield "limit_latest", _day(limit.max_days_ahead, say)


def _day(ahead: int, say: Catalogue) -> str:
    named = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return say(named.get(ahead, "days_ahead" if ahead > 0 else "days_ago"), count=abs(ahead))
