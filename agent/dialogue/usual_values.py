"""Which value a customer is likely to want again for a tool's argument, going by what the gate lets through."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import Any

from agent.dialogue.form import Form, Values
from agent.language.en.usual import detail_named, is_own_detail, says
from agent.language.en.when import HOURS_OF, PartOfDay, When
from agent.tools.arguments import Argument, ArgumentKind, in_words
from memory.disclosure import Given
from memory.facts.topics import Stance, stance

DETAILS = (ArgumentKind.NAME, ArgumentKind.PHONE, ArgumentKind.EMAIL, ArgumentKind.POSTCODE, ArgumentKind.ADDRESS)
MOMENTS = (ArgumentKind.WHEN, ArgumentKind.TIME, ArgumentKind.DATE)
_HABIT_OVER_CALLS = 3
_TOPICS_OF_CHOICES = ("contact", "time", "day", "language", "entrance")
"""A wish on any other topic is about the conversation itself: "large print" is no size of drink."""


def kind_of(argument: Argument) -> ArgumentKind:
    """A plain `str` that is called "postcode" holds one."""
    named = detail_named(argument.label) if argument.kind is ArgumentKind.TEXT and not argument.offered else None
    return ArgumentKind(named) if named else argument.kind


def part_of_day(value: Any) -> PartOfDay | None:
    """That of a `When`, a time or a datetime, as JSON. None if it is in none of them alone."""
    with suppress(ValueError):
        if isinstance(value, Mapping):
            when = When.model_validate(value)
            first, last = when.earliest, when.latest
        elif ":" not in str(value):
            return None
        else:
            first = last = time.fromisoformat(re.split("[T ]", str(value))[-1]).replace(tzinfo=None)
        return next((part for part, (start, end) in HOURS_OF.items() if start <= first and last <= end), None)
    return None


@dataclass(frozen=True)
class UsualValues:
    given: Given
    forms: Mapping[str, Form]

    def detail(self, form: Form, argument: Argument, values: Values) -> tuple[str, bool] | None:
        """A name, number or address, and whether it is the one on file. `values` are those that the task has."""
        kind, earlier = kind_of(argument), list(self._earlier(form, argument))
        addresses = [values.get(name) for name, each in form.arguments.items() if kind_of(each) is ArgumentKind.ADDRESS]
        if kind is ArgumentKind.POSTCODE and any(addresses) and earlier:  # It goes with its address.
            found = [(value, False) for value, beside in earlier if any(each in addresses for each in beside.values())]
        elif is_own_detail(argument.label) and kind in self.given.on_file:
            found = [(self.given.on_file[kind], True)]
        else:
            found = [(value, False) for value, _ in earlier]
        return next((each for each in found if isinstance(each[0], str) and each[0] not in values.values()), None)

    def choice(self, form: Form, argument: Argument, options: Sequence[tuple[Any, str]]) -> Any:
        """`options` are the values that it may have, each with its words. A stated wish goes before a habit."""
        options = [each for each in options if not any(_refuses(wish, each[1]) for wish in self._wishes)]
        for wish in self._wishes:
            if len(named := [value for value, words in options if _wants(wish, words)]) == 1:
                return named if argument.many else named[0]
        habit = _habit([value for value, _ in self._earlier(form, argument)])
        parts = habit if isinstance(habit, list) else [habit]
        fits = isinstance(habit, list) == argument.many and all(each in [v for v, _ in options] for each in parts)
        return habit if parts and fits else None

    def part_of_day(self) -> PartOfDay | None:
        wishes = [wish for wish in self._wishes if wish.occasion != "contact"]
        parts = [part for part in HOURS_OF if not any(_refuses(wish, part) for wish in wishes)]
        for wish in wishes:
            if any(topic == "time" for topic, _ in wish.wanted):
                named = [part for part in parts if _wants(wish, part)]
                return named[0] if len(named) == 1 else None
        earlier = [
            part
            for form, at, values in self._calls
            for name, each in form.arguments.items()
            if each.kind in MOMENTS and each.remembered and form.tool.writes
            if (part := part_of_day(values.get(name))) and not self._taken_back(part, at)
        ]
        return habit if (habit := _habit(earlier)) in parts else None

    def time_of_day(self, form: Form, argument: Argument) -> str | None:
        habit = _habit([value for value, _ in self._earlier(form, argument) if part_of_day(value)])
        return str(habit) if habit and part_of_day(habit) == self.part_of_day() else None

    def _earlier(self, form: Form, argument: Argument) -> Iterator[tuple[Any, Values]]:
        """Newest first, each with the other values of its call. Another tool's count if they are the same thing."""
        for other, at, values in self._calls:
            same = other.arguments.get(argument.name)
            if same is None and (own := _only_own(form, argument)) is argument:
                same = _only_own(other, own)
            if same and same.remembered and kind_of(same) is kind_of(argument):
                value = values.get(same.name)
                if value is not None and not self._taken_back(value, at):
                    yield value, values

    def _taken_back(self, value: Any, at: datetime) -> bool:
        """A wish for it has been corrected or removed since."""
        parts = value if isinstance(value, list) else [value]
        return any(
            _wants(stance(each.text), in_words(part))
            for each in self.given.preferences
            if each.retired_at and each.retired_at > at
            for part in parts
        )

    @cached_property
    def _calls(self) -> list[tuple[Form, datetime, Values]]:
        return [
            (form, call.at, form.in_parts(call.arguments))
            for call in self.given.calls
            if (form := self.forms.get(call.tool)) and not form.tool.built_in
        ]

    @cached_property
    def _wishes(self) -> list[Stance]:
        return [stance(each.text) for each in self.given.preferences if each.retired_at is None]


def _only_own(form: Form, like: Argument) -> Argument | None:
    """The form's one detail of that kind, if it is the customer's own and no recipient's."""
    alike = [each for each in form.arguments.values() if kind_of(each) is kind_of(like) and kind_of(like) in DETAILS]
    return alike[0] if len(alike) == 1 and is_own_detail(alike[0].label) else None


def _habit(newest_first: Sequence[Any]) -> Any:
    recent = newest_first[:_HABIT_OVER_CALLS]
    return next((value for value in recent if 2 * recent.count(value) > len(recent)), None)


def _wants(wish: Stance, words: str) -> bool:
    if wish.has_topic:
        return any(topic in _TOPICS_OF_CHOICES and says(words, value) for topic, value in wish.wanted)
    return "not" not in wish.words and says(" ".join(wish.words), words)


def _refuses(wish: Stance, words: str) -> bool:
    if wish.has_topic:
        return any(topic in _TOPICS_OF_CHOICES and says(words, value) for topic, value in wish.refused)
    unwanted = wish.words if "not" in wish.words else sorted(wish.rejected_words - set(wish.words))
    return says(" ".join(unwanted), words)
