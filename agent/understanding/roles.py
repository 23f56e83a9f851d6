"""Which of several arguments of one type a value is for: "to York from Leeds", "a room until 14 March"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import permutations
from typing import Any

from agent.dialogue.commands import SetValue, ValueCommand
from agent.language.en.cues import Cue, changes_mind, clause_around, offers_either
from agent.language.en.words import FUNCTION_WORDS, stem, words_in
from agent.tools.arguments import Argument, ArgumentKind
from agent.understanding.candidates import Candidate, Reading, Rivals


class Side(Enum):
    START = auto()
    END = auto()


_NAMED_SIDES = {
    Side.START: re.compile(r"\b(?:from|origin|source|start\w*|begin\w*|check ?in|pick ?up|outbound|old|current|min)\b"),
    Side.END: re.compile(r"\b(?:to|until|destination|target|end|check ?out|drop ?off|return\w*|inbound|new|max)\b"),
}
_EVENTS = {
    "arrive": r"arriv\w+|check(?:ing)?[ -]?in|get(?:ting)? (?:in|there)",
    "leave": r"leav\w+|depart\w*|check(?:ing)?[ -]?out|set(?:ting)? off|outbound|(?:go|going|fly|flying) out",
    "return": r"return\w*|back|inbound|home",
    "collect": r"pick(?:ing)?(?: \w+)?[ -]?up|collect\w*",
    "drop": r"drop(?:ping)?(?: \w+)?[ -]?off",
}
_LITTLE = r"(?: (?:on|at|in|the|an?|is|date|day|time|to|be|should))* ?$"
_SAID_SIDES = {
    Side.START: re.compile(rf"\b(?:from|between|start\w*|begin\w*|out of|(?:i'm|i am|we're) (?:in|at)){_LITTLE}"),
    Side.END: re.compile(
        r"(?:\b(?:to|into|towards?|until|till?|through|ending)|·+ ?->?|between ·+ and)(?: the| an?)? ?$"
    ),
}
_MOMENTS = (ArgumentKind.DATE, ArgumentKind.TIME)


def side_of(argument: Argument, arguments: Sequence[Argument]) -> Side | None:
    """By its name. Of two that are not named so, the one declared first is the start."""
    sides = [_named_side(one) for one in arguments]
    own = sides[list(arguments).index(argument)]
    if own or len(arguments) != 2:
        return own
    if other := next(filter(None, sides), None):
        return Side.START if other is Side.END else Side.END
    return Side.START if argument == arguments[0] else Side.END


def share_out(rivals: Rivals, reading: Reading) -> dict[str, list[Candidate]]:
    """By the words beside each value, then as asked, then in order."""
    arguments = rivals.arguments
    if len(arguments) == 1:
        own = [one for one in rivals.candidates if not _is_anothers(one, arguments[0], reading)]
        return {arguments[0].name: [one.as_read_for(arguments[0].name) for one in own]}
    shares: dict[str, list[Candidate]] = {}
    runs: list[list[Candidate]] = []
    for candidate in rivals.candidates:
        owner = candidate.owner or _owner(candidate, arguments, reading)
        if runs and (owner is None or not runs[-1][-1].owner) and _is_alternative(runs[-1][-1], candidate, reading):
            runs[-1].append(replace(candidate, owner=owner or runs[-1][-1].owner))
        else:
            runs.append([replace(candidate, owner=owner)])
    unowned = []
    for run in runs:
        if owner := run[-1].owner:
            shares.setdefault(owner, []).extend(run)
        else:
            unowned.append(run)
    for run in unowned:
        if free := _free(arguments, shares, run, reading):
            alone = len(rivals.candidates) == len(run) and len(free) > 1
            known = reading.setting.known
            guessed = free[0].name in known or (alone and free[0].kind not in _MOMENTS)
            doubt = guessed and free[0].name != reading.setting.asked
            shares[free[0].name] = [replace(one, doubt=one.doubt or doubt) for one in run]
    return {name: [one.as_read_for(name) for one in found] for name, found in shares.items()}


def swapped(arguments: Sequence[Argument], known: Mapping[str, Any]) -> list[ValueCommand]:
    """ "The other way round", if just two of the known values could change places."""
    pairs = [
        (one.name, other.name)
        for one, other in permutations([each for each in arguments if each.name in known], 2)
        if (one.kind, one.choices, one.many) == (other.kind, other.choices, other.many)
    ]
    return [SetValue(one, known[other], doubt=True) for one, other in pairs] if len(pairs) == 2 else []


def named_by(words: Sequence[str], arguments: Sequence[Argument]) -> str | None:
    """The one argument that the first telling word names: "bed" for `bedrooms`."""
    for word in words:
        named = [one.name for one in arguments if any(_same_word(word, part) for part in words_in(one.label))]
        if len(named) == 1 and word not in FUNCTION_WORDS:
            return named[0]
    return None


def _same_word(said: str, label: str) -> bool:
    said, label = stem(said), stem(label)
    return said == label or (len(said) >= 3 and label.startswith(said))


def _named_side(argument: Argument) -> Side | None:
    label = argument.label.lower()
    if side := next((side for side, pattern in _NAMED_SIDES.items() if pattern.search(label)), None):
        return side
    return _side_of_event(_event_in(label), argument) if argument.kind not in _MOMENTS else None


def _event_in(words: str, ending: str = r"\b") -> str | None:
    return next((event for event, said in _EVENTS.items() if re.search(rf"\b(?:{said}){ending}", words)), None)


def _side_of_event(event: str | None, argument: Argument) -> Side | None:
    """One arrives at the end of a journey, and at the start of a stay."""
    if event is None:
        return None
    first = ("arrive" if argument.kind is ArgumentKind.DATE else "leave", "collect")
    return Side.START if event in first else Side.END


def _said_side(before: str) -> Side | None:
    if re.search(r"\b(?:make|change|set|move|switch) (?:it|that) to(?: the)? $", before):
        return None
    return next((side for side, pattern in _SAID_SIDES.items() if pattern.search(before)), None)


def _owner(candidate: Candidate, arguments: Sequence[Argument], reading: Reading) -> str | None:
    before = clause_around(reading.rest, candidate.span)[0]
    event = _event_in(before, _LITTLE)
    doing = [one for one in arguments if event and _event_in(f"{one.label} {one.ask or ''}".lower()) == event]
    if len(doing) == 1:
        return doing[0].name
    if named := named_by(words_in(before.rpartition("·")[2])[:-4:-1], arguments):
        return named
    side = Side.START if candidate.cue is Cue.REPLACED else _said_side(before) or _side_of_event(event, arguments[0])
    on_that_side = [one.name for one in arguments if side and side_of(one, arguments) is side]
    counted = arguments[0].kind in (ArgumentKind.INTEGER, ArgumentKind.NUMBER) and not _named_side(arguments[0])
    return on_that_side[0] if len(on_that_side) == 1 and not counted else None


def _is_anothers(candidate: Candidate, argument: Argument, reading: Reading) -> bool:
    """A tool with only a destination has no use for "from Leeds"."""
    own = _named_side(argument)
    if own is None or argument.kind is not ArgumentKind.CHOICE:
        return False
    return _said_side(clause_around(reading.rest, candidate.span)[0]) not in (own, None)


def _is_alternative(earlier: Candidate, later: Candidate, reading: Reading) -> bool:
    between = reading.rest[earlier.end : later.start]
    if Cue.REFUSED in (earlier.cue, later.cue):
        return len(between) < 20
    return len(between) < 30 and (changes_mind(between) or offers_either(between))


def _free(
    arguments: Sequence[Argument], shares: dict[str, list[Candidate]], run: list[Candidate], reading: Reading
) -> list[Argument]:
    """The arguments that could still take it, the likeliest first."""
    setting = reading.setting
    refused = [one.value for one in run if one.cue is Cue.REFUSED]
    return sorted(
        (one for one in arguments if one.name not in shares),
        key=lambda one: (
            setting.known.get(one.name) not in refused,
            one.name != setting.asked,
            one.name in setting.known and setting.known[one.name] != run[-1].value,
        ),
    )
