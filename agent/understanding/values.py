"""The values for one tool's arguments in what the customer said."""

import re
from dataclasses import replace
from datetime import datetime

from agent.dialogue.commands import Clarify, RuleOut, SetValue, ValueCommand
from agent.dialogue.form import TIME_PART, Form
from agent.language.en.cues import Cue, cues_of, is_told, other_words, wrong_words
from agent.language.en.pointing import passes_over, takes_any
from agent.language.en.sentence_form import is_correction
from agent.language.en.stray_words import has_stray_words
from agent.language.en.words import content_stems
from agent.language.en.yes_no import opening_answer
from agent.tools.arguments import Argument, ArgumentKind, in_words
from agent.tools.decorator import Tool
from agent.understanding.candidates import Candidate, Offers, Reading, Setting
from agent.understanding.choosing import choose, meant
from agent.understanding.counts import Counts
from agent.understanding.details import CODES, find_details, free_text
from agent.understanding.literals import Literals
from agent.understanding.models import SmallModels
from agent.understanding.moments import Moments, is_to_come
from agent.understanding.offer_hints import offer_of
from agent.understanding.offers import Picker
from agent.understanding.roles import named_by, share_out, swapped
from memory.embeddings.embedder import Vectors
from memory.text.dates import Calendar

__all__ = ["Offers", "Setting", "ValueReader"]

_FREE_TEXT = (ArgumentKind.TEXT, ArgumentKind.NAME, ArgumentKind.ADDRESS)
_MOMENTS = (ArgumentKind.DATE, ArgumentKind.TIME, ArgumentKind.WHEN)
_NUMBERS = (ArgumentKind.INTEGER, ArgumentKind.NUMBER)


class ValueReader:
    """A `datetime` argument is read as two: "x" is its day, and "x time" its time."""

    def __init__(self, tool: Tool, country: str, models: SmallModels) -> None:
        """Blocks."""
        self.tool = tool
        self.arguments = Form(tool).arguments
        self._country = country
        self._verb = in_words(tool.name).partition(" ")[0]
        self._embedder = models.embedder
        self._all = list(self.arguments.values())
        self._moments = Moments(self._all, country)
        self._literals = Literals(self._all, country, [tool.name, tool.description, *tool.examples])
        wording = [in_words(tool.name), tool.description, *(f"{one.label} {one.ask or ''}" for one in self._all)]
        self._its_stems = frozenset(content_stems(" ".join([*wording, *tool.examples])))
        self._counts = Counts([one for one in self._all if not one.secret], tool.examples)
        self._choice_vectors: dict[str, Vectors] = {}
        self._spans = models.spans if any(not one.many for one in self._counts.arguments) else None

    def mentioned(self, text: str, now: datetime) -> dict[str, float]:
        """Quick, and without a model. For each argument with a value in `text`: the letters of the choice, or 0."""
        if not self._all:
            return {}
        reading = Reading(text, Setting(now), self._verb)
        self._find(reading)
        shares = self._shares(reading)
        strengths = {name: max(one.strength for one in found) for name, found in shares.items() if found}
        return {
            one.name: 0.0 for each in reading.settled.values() for one in each if isinstance(one, SetValue)
        } | strengths

    async def read(self, text: str, setting: Setting) -> list[ValueCommand]:
        """All but free text that answers a question: see `free_text`. A value that is known already is given too."""
        reading, asked = Reading(text, setting, self._verb), self.arguments.get(setting.asked or "")
        if asked and not asked.required and asked.kind is not ArgumentKind.BOOLEAN and passes_over(text):
            return [SetValue(asked.name, 0 if asked.kind in _NUMBERS and "none" in reading.figures else None)]
        pickers = [self._picker(one, reading) for one in self._all if setting.offers.get(one.name)]
        for picker in pickers:
            if not picker.argument.choices:
                reading.settle(*picker.by_hints())
        self._find(reading)
        self._moments.find_vague(reading)
        commands = dict(reading.settled)
        for name, candidates in self._shares(reading).items():
            argument = self.arguments[name]
            if name not in commands and (kept := meant(candidates, argument, reading, writes=self.tool.writes)):
                commands[name] = await choose(kept, argument, reading, self._spans)
        if asked and asked.kind in _FREE_TEXT and not setting.offers.get(asked.name) and not _corrects(reading):
            kept_kinds = () if asked.kind is ArgumentKind.TEXT else CODES
            commands = {
                name: each
                for name, each in commands.items()
                if name == asked.name or self.arguments[name].kind in kept_kinds
            }
        if asked and asked.choices and not setting.offers.get(asked.name):
            pickers.append(self._picker(asked, reading))
        for picker in pickers:
            if picker.argument.name not in commands:
                commands[picker.argument.name] = await self._pointed_at(picker, alone=not any(commands.values()))
        found = self._checked([command for each in commands.values() for command in each], reading)
        return self._with_doubts(_on_the_offered_day(found, setting), reading)

    def free_text(self, text: str, name: str) -> SetValue:
        """For words that are known to be the answer, and no aside."""
        return free_text(text, self.arguments[name], self._country)

    def _find(self, reading: Reading) -> None:
        unsettled = [one for one in self._all if one.name not in reading.settled]
        find_details(reading, unsettled, self._country)
        has_code = any(self.arguments[name].kind in CODES for name in reading.settled)
        self._moments.find(reading)
        self._literals.find(reading)
        self._counts.find(reading, self._counts.find_party(reading), has_code=has_code)
        self._literals.find_booleans(reading)
        self._literals.doubt_ordinary_words(reading)
        for rivals in reading.rivals:
            things = rivals.arguments[0].kind in (ArgumentKind.CHOICE, ArgumentKind.BOOLEAN)
            to_come = self.tool.writes and is_to_come(rivals.arguments[0])
            cues = cues_of(reading.rest, [one.span for one in rivals.candidates], things=things)
            for candidate, cue in zip(rivals.candidates, cues, strict=True):
                candidate.cue = Cue.TOLD if to_come and is_told(reading.rest, candidate.span) else cue

    @staticmethod
    def _shares(reading: Reading) -> dict[str, list[Candidate]]:
        return {name: found for rivals in reading.rivals for name, found in share_out(rivals, reading).items()}

    def _picker(self, argument: Argument, reading: Reading) -> Picker:
        setting = reading.setting
        calendar = Calendar(setting.now.date(), self._country)
        offers = setting.offers.get(argument.name) or [(choice, in_words(choice)) for choice in argument.choices]
        kinds = (argument.kind,) if argument.kind in _MOMENTS else _MOMENTS
        own = (argument.name, argument.name + TIME_PART)
        shares_moments = any(one.kind in kinds for one in self._all if one.name not in own)
        described = [offer_of(value, label, calendar) for value, label in offers]
        return Picker(argument, described, reading, calendar, in_words(self.tool.name), shares_moments)

    async def _pointed_at(self, picker: Picker, *, alone: bool) -> list[ValueCommand]:
        """For an argument that no parser found a value for. `alone` if none found one for any other, either."""
        argument, reading = picker.argument, picker.reading
        if argument.choices and reading.has(argument.name):
            return []
        if argument.choices and (commands := picker.by_hints()):
            return commands
        were_offered = bool(reading.setting.offers.get(argument.name))
        commands = picker.as_a_whole() if alone or were_offered else []
        refuses_all = all(isinstance(command, RuleOut) for command in commands)
        if commands and (not refuses_all or (were_offered and alone)):
            return commands
        if not alone or commands or argument.kind not in (ArgumentKind.CHOICE, ArgumentKind.TEXT):
            return []
        return await picker.by_meaning(self._embedder, {} if were_offered else self._choice_vectors)

    def _checked(self, commands: list[ValueCommand], reading: Reading) -> list[ValueCommand]:
        """An answer with no value can still leave an optional one open, or say which value is wrong."""
        setting = reading.setting
        asked = self.arguments.get(setting.asked or "")
        if asked and not asked.required and not commands and takes_any(reading.figures):
            return [SetValue(asked.name, None)]
        if setting.correcting and re.search(r"\b(?:other|wrong) way a?round\b", reading.figures) and not commands:
            return swapped(self._all, setting.known)
        if setting.correcting and opening_answer(reading.text):
            commands = [_in_doubt_if_new(command, setting) for command in commands]
        if setting.correcting and not commands:
            named = (named_by([word], self._all) for word in wrong_words(reading.figures))
            return [Clarify(name) for name in dict.fromkeys(named) if name]
        return [self._among_offers(command, setting) for command in commands]

    def _with_doubts(self, commands: list[ValueCommand], reading: Reading) -> list[ValueCommand]:
        """A write goes ahead unread only if the words beside its values are all accounted for."""
        setting = reading.setting
        if not self.tool.writes or self.tool.confirm or setting.correcting:
            return commands
        if not has_stray_words(_without_named_counts(reading), self._its_stems, opening=setting.opening):
            return commands
        plain = (*_MOMENTS, *_NUMBERS, ArgumentKind.CHOICE)
        names = {one.name for one in self._all if one.kind in plain or one.offered}
        return [
            replace(one, doubt=True) if isinstance(one, SetValue) and one.name in names else one for one in commands
        ]

    def _among_offers(self, command: ValueCommand, setting: Setting) -> ValueCommand:
        """An argument with `Choices` takes nothing else. Until they are loaded, a parser's value is only a hope."""
        offered = [value for value, _ in setting.offers.get(command.name, ())]
        argument = self.arguments[command.name]
        if not (argument.offered and offered) or isinstance(command, RuleOut):
            return command
        if isinstance(command, Clarify):
            return replace(command, candidates=tuple(value for value in command.candidates if value in offered))
        values = (command.value if argument.many else [command.value]) if command.value is not None else []
        return command if all(value in offered for value in values) else Clarify(command.name)


def _without_named_counts(reading: Reading) -> str:
    """ "A 3 bed semi" says what it counts, whatever else it says."""
    rest = reading.rest
    for rivals in reading.rivals:
        for one in rivals.candidates:
            if one.owner and rivals.arguments[0].kind is ArgumentKind.INTEGER:
                rest = rest[: one.start] + " " * (one.end - one.start) + rest[one.end :]
    return rest


def _on_the_offered_day(commands: list[ValueCommand], setting: Setting) -> list[ValueCommand]:
    """To "Friday at 10 or Friday at 2", "4 pm" means Friday."""
    name = setting.asked or ""
    days = {str(value)[:10] for value, _ in setting.offers.get(name, ())}
    match commands:
        case [SetValue() as time] if time.name == name + TIME_PART and len(days) == 1:
            return [SetValue(name, days.pop(), doubt=True), time]
    return commands


def _in_doubt_if_new(command: ValueCommand, setting: Setting) -> ValueCommand:
    """A yes that brings another value with it may be a change, or may be about something else."""
    if isinstance(command, SetValue) and command.value != setting.known.get(command.name):
        return replace(command, doubt=True)
    return command


def _corrects(reading: Reading) -> bool:
    """ "Actually, make it Friday" does. "No hot water since Friday" is an answer."""
    changes = is_correction(reading.text) or re.match(r"\W*(?:sorry|wait)\b", reading.figures)
    says_so = re.search(r"\b(?:make (?:it|that)|change (?:it|that)|i meant|instead)\b", reading.figures)
    return bool(changes) and len(other_words(reading.rest)) <= (2 if says_so else 0)
