"""Offering a remembered value where a tool's task would ask for one. It is used only after a yes.

A task keeps a mark of what it offered, and not the value. The gate is asked again when the answer comes, so a value
that has been withdrawn, corrected or reset since is not used, and none is left in a stored dialogue.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from agent.dialogue.commands import Clarify, Confirm, Deny, RuleOut, SetValue, Unclear
from agent.dialogue.form import Form, Values, whole_name
from agent.dialogue.lines import YES_OR_NO, Line, line
from agent.dialogue.state import Draft, ForTask, Situation
from agent.dialogue.usual_values import DETAILS, MOMENTS, UsualValues, kind_of, part_of_day
from agent.language.en.cues import undoes_or_moves
from agent.language.en.usual import says
from agent.language.en.when import END_OF_DAY, HOURS_OF, START_OF_DAY
from agent.tools.arguments import Argument, ArgumentKind, in_words

USUAL = "offer_usual"
"""The line of every such offer. It holds the key of its wording."""
_WHOLE_DAY = {"earliest": START_OF_DAY.isoformat(), "latest": END_OF_DAY.isoformat()}
_MARK_CHARACTERS = 4


class UsualOffers(BaseModel):
    """Where a tool's task stands with them."""

    open: tuple[str, str] | None = None
    """The argument that the open question offers a value for, and that value's mark."""
    settled: set[str] = set()
    """Arguments whose offer has been answered. Each gets one."""
    unsaid: set[str] | None = None
    """Arguments that an LLM filled from memory, and that were emptied again. None until its call has been looked at."""


class Filling(Protocol):
    """The parts of a `ToolTask` that bear on an offer."""

    tool: str
    by_model: bool
    unbidden: bool
    values: Values
    offers: dict[str, list[tuple[Any, str | None]]]
    guessed: set[str]
    to_ask: set[str]
    turned_down: Values
    ruled_out: dict[str, list[Any]]
    read_back: str | None
    usual: UsualOffers

    @property
    def stage(self) -> str: ...
    def offered(self, name: str) -> list[tuple[Any, str | None]]: ...
    def say_changes(self, draft: Draft) -> None: ...


@dataclass(frozen=True)
class _Offer:
    value: Any
    wording: Line

    @property
    def mark(self) -> str:
        return hashlib.sha256(json.dumps(self.value, sort_keys=True).encode()).hexdigest()[:_MARK_CHARACTERS]


def offer_usual(task: Filling, form: Form, draft: Draft) -> bool:
    """True if it has put an offer in place of the task's next question."""
    task.usual.open = None
    if task.stage != "filling" or task.unbidden:
        return False
    missing = form.missing(task.values, task.to_ask)
    # If `prepare` has worded a read-back, the tool has picked the time itself.
    any_hour = [each for each in form.arguments.values() if _is_any_hour(task.values.get(each.name))]
    for argument in [*(() if task.read_back else any_hour), *filter(None, [missing])]:
        if argument.name not in task.usual.settled and (offer := _offer(task, form, argument, draft.situation)):
            task.usual.open = argument.name, offer.mark
            task.say_changes(draft)
            draft.ask(argument.name, offer.wording, YES_OR_NO)
            return True
    return False


def answer_to_usual(task: Filling, form: Form, command: ForTask, draft: Draft) -> ForTask | None:
    """The command as the task should take it: a yes gives the value. None if there is nothing to take."""
    if task.usual.open is None:
        return command
    name, mark = task.usual.open
    if isinstance(command, Confirm | Deny):
        task.usual.open = None
        offer = _offer(task, form, form.arguments[name], draft.situation)
        if isinstance(command, Confirm) and not (offer and offer.mark == mark):
            draft.say("usual_changed")
            return None
        task.usual.settled.add(name)
        if offer and isinstance(command, Confirm):
            return SetValue(name, offer.value)
        return RuleOut(name, offer.value) if offer and name in task.offers else None
    about_it = isinstance(command, SetValue | RuleOut | Clarify) and whole_name(command.name) == whole_name(name)
    if about_it or isinstance(command, Unclear):
        task.usual.open = None
        task.usual.settled.add(name)
    return command


def take_out_unsaid(task: Filling, form: Form, situation: Situation) -> None:
    """An LLM sees the MEMORY block. A value that it took from there, and that nobody has said, must be offered."""
    if not task.by_model or task.usual.unsaid is not None:
        return
    task.usual.unsaid, given = set(), situation.given
    memory = " ".join([situation.memory_block, *given.on_file.values()])
    for name, value in form.in_parts(task.values).items():
        argument = form.arguments.get(name)
        if argument is None or value is None or not (words := _telling_words(argument, value)):
            continue
        from_memory = any(says(memory, each) for each in words) or any(
            value in call.arguments.values() for call in given.calls
        )
        if argument.kind is ArgumentKind.WHEN:
            from_memory = words == [UsualValues(given, situation.forms).part_of_day()]
        if not from_memory or all(_was_said(each, argument, situation.said) for each in words):
            continue
        task.usual.unsaid.add(name)
        if argument.kind is ArgumentKind.WHEN:
            task.values[name] = value | _WHOLE_DAY
        else:
            del task.values[name]
            task.to_ask.add(name)


def _offer(task: Filling, form: Form, argument: Argument, situation: Situation) -> _Offer | None:
    name, kind, usual = argument.name, kind_of(argument), UsualValues(situation.given, situation.forms)
    if not argument.remembered or name in task.guessed:
        return None
    if kind in MOMENTS and (task.offered(name) or name in task.values):
        return _part_of_day(task, argument, usual)
    if name in task.to_ask - (task.usual.unsaid or set()):  # They spoke of it, or the tool refused what they gave.
        return None
    key, label, value = "usual_value", None, None
    if argument.offered:
        # A record or a number is one-off, and so is whatever a tool cancels or moves.
        options = [(each, words or str(each)) for each, words in task.offered(name)]
        one_off = undoes_or_moves(in_words(task.tool).split()[0]) or any(_has_figure(words) for _, words in options)
        value = None if one_off else usual.choice(form, argument, options)
        label = next((words for each, words in options if each == value), None)
    elif kind is ArgumentKind.CHOICE:
        named = [each for each in argument.choices if isinstance(each, str)]
        value = usual.choice(form, argument, [(each, in_words(each)) for each in named])
    elif kind is ArgumentKind.TIME:
        key, value = "usual_time", usual.time_of_day(form, argument)
    elif kind in DETAILS and not argument.many and (found := usual.detail(form, argument, task.values)):
        value, key = found[0], f"{kind}_on_file" if found[1] else "usual_detail"
    if value is None or value in task.ruled_out.get(name, ()):
        return None
    return _Offer(value, line(USUAL, wording=key, tool=task.tool, argument=name, value=value, label=label))


def _part_of_day(task: Filling, argument: Argument, usual: UsualValues) -> _Offer | None:
    """The day is theirs to say. This narrows one that they gave with no hour, or picks among the tool's times."""
    name, part = argument.name, usual.part_of_day()
    refused = task.turned_down.get(name)
    if part is None or part_of_day(refused) or (isinstance(refused, dict) and not _is_any_hour(refused)):
        return None
    if _is_any_hour(when := task.values.get(name)):
        hours = dict(zip(_WHOLE_DAY, (each.isoformat() for each in HOURS_OF[part]), strict=True))
        return _Offer(dict(when or {}) | hours, line(USUAL, tool=task.tool, part=part))
    offers = task.offered(name)
    within = [each for each in offers if part_of_day(each[0]) == part]
    if not 0 < len(within) < len(offers):
        return None
    value, label = within[0]
    slot = {"wording": "usual_slot", "argument": name, "value": value, "label": label}
    return _Offer(value, line(USUAL, tool=task.tool, part=part, **slot))


def _is_any_hour(value: Any) -> bool:
    return isinstance(value, dict) and all(value.get(key, end)[:5] == end[:5] for key, end in _WHOLE_DAY.items())


def _has_figure(words: str) -> bool:
    return any(map(str.isdigit, words))


def _telling_words(argument: Argument, value: Any) -> list[str]:
    """What someone must have said, for a value of a kind that memory could supply."""
    if argument.kind is ArgumentKind.WHEN:
        part = part_of_day(value)
        return [part] if part and value.get("earliest") != value.get("latest") else []
    if kind_of(argument) in (*DETAILS, ArgumentKind.CHOICE) or (argument.offered and not _has_figure(str(value))):
        return [in_words(each) for each in (value if isinstance(value, list) else [value])]
    return []


def _was_said(words: str, argument: Argument, said: str) -> bool:
    """A model may have respelled a number or a postcode."""
    if kind_of(argument) in (ArgumentKind.PHONE, ArgumentKind.POSTCODE):
        return _squeezed(words)[-9:] in _squeezed(said)
    return says(said, words)


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
