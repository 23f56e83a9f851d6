"""Wording an outside system's result as a sentence."""

import json
import logging
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from agent.tools.decorator import ToolFailed
from agent.tools.remote.declared import DeclaredTool
from agent.tools.remote.templates import RESULT, Template, read_answer
from agent.yaml_loader import Place

log = logging.getLogger(__name__)

MAX_RESULT_BYTES = 1_000_000
MOST_ITEMS_SAID = 10
DONE = "Done."


class Answers:
    def __init__(self, declared: DeclaredTool, place: Place, arguments: Collection[str] | None) -> None:
        self._place, self._writes = place, declared.writes
        self._say = read_answer(declared.say, place / "say", arguments) if declared.say else None
        empty = declared.say_if_empty
        self._if_empty = read_answer(empty, place / "say_if_empty", arguments) if empty else None

    def worded(self, text: str, values: Mapping[str, Any], say: Template | None = None) -> str:
        """`text` is the result, JSON or not. `say` stands in for the tool's own."""
        template, values = say or self._say, {**values, RESULT: _parsed(text)}
        if template is None and (values[RESULT] not in ("", [], {}, None) or not self._if_empty):
            return values[RESULT] or DONE if isinstance(values[RESULT], str) else text
        missing = []
        for each in filter(None, (template, None if say else self._if_empty)):
            found = {name: _found(values, name.split(".")) for name in each.names}
            if not (lacks := [name for name in found if name.startswith(RESULT) and found[name] in (None, "", [])]):
                return " ".join(each.text(found, _said).split())
            missing += lacks
        reason = f"{self._place}: the result has no {{{missing[0]}}}. Mend `say`, or add `say_if_empty`."
        if say or not self._writes:
            raise ToolFailed(reason)
        # What was asked for has happened, and the customer must not be told that it has not.
        log.warning("%s", reason)
        return DONE


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_float=str)  # 12.50 keeps its 0
    return text.strip()


def _found(value: Any, path: list[str]) -> Any:
    """A name is looked up in each item of a list."""
    if not path:
        return value
    if isinstance(value, list) and not path[0].isdecimal():
        return [found for each in value if (found := _found(each, path)) not in (None, "", [])]
    if isinstance(value, list):
        return _found(value[int(path[0])], path[1:]) if int(path[0]) < len(value) else None
    return _found(value.get(path[0]), path[1:]) if isinstance(value, Mapping) else None


def _said(value: Any) -> str:
    if isinstance(value, list) and value:
        more = len(value) - MOST_ITEMS_SAID
        *others, last = [*map(_said, value[:MOST_ITEMS_SAID]), *([f"{more} more"] if more > 0 else [])]
        return f"{', '.join(others)} and {last}" if others else last
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False)
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
            return _day(date.fromisoformat(value))
        if re.fullmatch(r"\d\d:\d\d:00", str(value)):
            return _clock(time.fromisoformat(value))
        if re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?", str(value)):
            moment = datetime.fromisoformat(value)
            return f"{_day(moment)} at {_clock(moment.time())}"
    return "" if value in (None, []) else str(value)


def _day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B} {day.year}"


def _clock(at: time) -> str:
    return f"{at.hour % 12 or 12}:{at:%M %p}".lower()
