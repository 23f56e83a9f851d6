"""From the values that were said for one argument to what the customer wants."""

import itertools
import re
from dataclasses import replace
from typing import Any

from agent.dialogue.commands import Clarify, RuleOut, SetValue, ValueCommand
from agent.language.en.cues import Cue, asks_what_it_is, changes_mind, offers_either, seeks_a_fact
from agent.tools.arguments import Argument, ArgumentKind
from agent.understanding.candidates import Candidate, Reading
from memory.embeddings.spans import Spans

MOST_CANDIDATES = 5
_LIKELY = 0.7
_EVERYTHING = re.compile(
    r"\b(?:everything|the (?:lot|works)"
    r"|all(?: of (?:them|those|it)| the \w+| \d)?(?= ?(?:$|[,.!]|please|but|except|apart|bar)))"
)
_FROM = re.compile(r"\bfrom (?:an? |the |my )?$")
_ADDS = re.compile(
    r"^\W*(?:oh,? |yes,? )?(?:and|plus|with)\b|\b(?:add\w*|also|too|as well|extra|put|throw in|forgot)\b"
)
_REPLACES = re.compile(r"\b(?:just|only|instead|make (?:it|that)|i said|i meant?|change (?:it|that))\b")


def meant(candidates: list[Candidate], argument: Argument, reading: Reading, *, writes: bool) -> list[Candidate]:
    """Less those that were only asked about or told of, or are to be replaced."""
    setting = reading.setting
    if argument.many and setting.known.get(argument.name):
        candidates = [replace(one, cue=Cue.REFUSED) if one.cue is Cue.REPLACED else one for one in candidates]
    kept = [one for one in candidates if one.cue not in (Cue.ASKED_ABOUT, Cue.REPLACED, Cue.TOLD)]
    if any(one.cue is not Cue.REFUSED for one in kept):
        return kept
    asked = setting.asked == argument.name
    for one in candidates:
        if one.cue is Cue.REPLACED and (one.owner or re.search(r"\b(?:old|current|existing)\b", argument.label)):
            kept.append(one)
        elif (one.cue is Cue.REPLACED and setting.correcting) or (one.cue in (Cue.REPLACED, Cue.TOLD) and asked):
            kept.append(replace(one, doubt=True))
        elif one.cue is Cue.ASKED_ABOUT and setting.opening:
            looks_up = not writes and not asks_what_it_is(reading.rest, one.span)
            kept += [one] if looks_up or seeks_a_fact(reading.rest, one.span) else []
    return kept


async def choose(
    candidates: list[Candidate], argument: Argument, reading: Reading, spans: Spans | None
) -> list[ValueCommand]:
    if argument.many:
        return _choose_several(candidates, argument, reading)
    refused = _values([one for one in candidates if one.cue is Cue.REFUSED])
    wanted = [one for one in candidates if one.cue is not Cue.REFUSED]
    if argument.kind is ArgumentKind.BOOLEAN:
        return [SetValue(argument.name, one.value != (one.cue is Cue.REFUSED)) for one in candidates[-1:]]
    wanted = [one for one in wanted if one.value not in refused or one is candidates[-1]]
    if not wanted:
        return [RuleOut(argument.name, value) for value in refused]
    wanted = _after_any_change_of_mind(wanted, reading)
    if len(_values(wanted)) > 1 and not _either(wanted, reading):
        wanted = _by_rule(wanted, argument, reading)
        if len(_values(wanted)) > 1 and spans and argument.kind in (ArgumentKind.INTEGER, ArgumentKind.NUMBER):
            wanted = await _by_model(wanted, argument, reading, spans)
    if len(values := _values(wanted)) > 1:
        return [Clarify(argument.name, tuple(values[:MOST_CANDIDATES]))]
    return [SetValue(argument.name, values[0], all(one.doubt for one in wanted))]


def _values(candidates: list[Candidate]) -> list[Any]:
    values: list[Any] = []
    for candidate in candidates:
        if candidate.value not in values:
            values.append(candidate.value)
    return values


def _after_any_change_of_mind(candidates: list[Candidate], reading: Reading) -> list[Candidate]:
    for index in range(len(candidates) - 1, 0, -1):
        if changes_mind(reading.rest[candidates[index - 1].end : candidates[index].start]):
            return candidates[index:]
    return candidates


def _either(candidates: list[Candidate], reading: Reading) -> bool:
    pairs = itertools.pairwise(candidates)
    return any(offers_either(reading.rest[one.end : other.start]) for one, other in pairs)


def _by_rule(candidates: list[Candidate], argument: Argument, reading: Reading) -> list[Candidate]:
    """Each rule narrows the field, unless it would leave nobody. Only the first is certain."""
    known = reading.setting.known.get(argument.name)
    most = max(one.strength for one in candidates)
    for certain, kept in (
        (True, [one for one in candidates if one.owner]),
        (False, [one for one in candidates if one.cue is not Cue.PRESENT]),
        (False, [one for one in candidates if one.strength and not _FROM.search(reading.rest, 0, one.start)]),
        (False, [one for one in candidates if one.value != known]),
        (False, [one for one in candidates if one.strength and not one.doubt]),
        (False, [one for one in candidates if one.strength >= 2 * most / 3]),
        (False, [one for one in candidates if one.cue is Cue.WANTED and not _listed(candidates, reading)]),
    ):
        if (narrowed := [one for one in candidates if any(one.span == each.span for each in kept)]) and (
            len(narrowed) < len(candidates)
        ):
            candidates = [replace(one, doubt=one.doubt or not certain) for one in narrowed]
            if len(_values(candidates)) == 1:
                break
    return candidates


def _listed(candidates: list[Candidate], reading: Reading) -> bool:
    """As in "I want Monday and Tuesday" or "I'd like 2 to 4", where the verb is about them all."""
    between = reading.rest[candidates[0].end : candidates[1].start]
    return bool(re.fullmatch(r"[, -]*(?:(?:and|to|till?|until|an?|the|on|at|\d+) )*", between))


async def _by_model(candidates: list[Candidate], argument: Argument, reading: Reading, spans: Spans) -> list[Candidate]:
    """For numbers only, and never certain. Between two choices the model is often wrong, and as sure as when right."""
    if _listed(candidates, reading) or all(one.doubt for one in candidates):
        return candidates
    counts = argument.kind is ArgumentKind.INTEGER
    question = argument.ask or (f"How many {argument.label}?" if counts else f"What is the {argument.label}?")
    scores = await spans.scores(question, reading.figures, [one.span for one in candidates])
    share = max(scores) / max(sum(scores), 0.5)
    best = candidates[scores.index(max(scores))]
    return [replace(best, doubt=True)] if share >= _LIKELY else candidates


def says_everything(reading: Reading) -> bool:
    return bool(_EVERYTHING.search(reading.rest))


def _choose_several(candidates: list[Candidate], argument: Argument, reading: Reading) -> list[ValueCommand]:
    refused = _values([one for one in candidates if one.cue is Cue.REFUSED])
    wanted = [one for one in candidates if one.cue is not Cue.REFUSED]
    values, doubt = _values(wanted), any(one.doubt for one in candidates) or _either(wanted, reading)
    known = list(reading.setting.known.get(argument.name) or [])
    if not values and argument.choices and says_everything(reading):
        values = list(argument.choices)
    elif not values and not known:
        return [RuleOut(argument.name, value) for value in refused]
    elif set(map(str, refused)) & set(map(str, known)) or not values or _ADDS.search(reading.rest):
        values = known + [value for value in values if value not in known]
    elif any(value not in values for value in known) and not _REPLACES.search(reading.rest):
        doubt = True
    values = [value for value in values if value not in refused]
    return [SetValue(argument.name, values, doubt) if values or not argument.required else Clarify(argument.name)]
