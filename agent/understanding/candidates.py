"""One turn's words while they are being read, and the values that parsers find in them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from agent.dialogue.commands import ValueCommand
from agent.language.en.cues import Cue, Span, without_pleasantries, without_verb
from agent.tools.arguments import Argument
from memory.text.figures import blank, in_figures

MAX_CHARACTERS = 600
"""How much of a turn is searched for values. Free text is kept whole."""

Offers = Sequence[tuple[Any, str]]
"""Each a value as JSON and how it is said, in the order in which they were offered."""

_LEADING_PREPOSITION = re.compile(r"(?:at|on|for|from|until|till|by) ")


@dataclass(frozen=True)
class Setting:
    """What had been established when the customer spoke."""

    now: datetime
    known: Mapping[str, Any] = field(default_factory=dict)
    asked: str | None = None
    """The argument that was just asked for."""
    offers: Mapping[str, Offers] = field(default_factory=dict)
    """By argument. For one with `Choices` they are all that it may be; for another, a different value is fine too."""
    correcting: bool = False
    """`known` has just been read back, or acted on."""
    spoken: bool = False
    tries: Sequence[str] = ()
    """Earlier answers to the same question that gave nothing, oldest first."""

    @property
    def opening(self) -> bool:
        """Whether the words are the request itself, which is read again when its offers have been loaded."""
        return self.asked is None and not self.correcting and (not self.known or bool(self.offers))


@dataclass
class Candidate:
    value: Any
    """As JSON."""
    start: int
    end: int
    doubt: bool = False
    strength: float = 0.0
    """For a choice, the letters that matched."""
    owner: str | None = None
    """The argument that the words beside it name."""
    cue: Cue = Cue.PLAIN
    readings: dict[str, tuple[Any, bool]] = field(default_factory=dict)
    """By argument, the value and its doubt, where these depend on whose it is."""

    def as_read_for(self, name: str) -> "Candidate":
        value, doubt = self.readings.get(name, (self.value, False))
        return replace(self, value=value, doubt=self.doubt or doubt)

    @property
    def span(self) -> Span:
        return self.start, self.end


@dataclass(frozen=True)
class Rivals:
    """Arguments of one type, and the values that any of them could take, in the order in which they were said."""

    arguments: Sequence[Argument]
    candidates: list[Candidate]


class Reading:
    def __init__(self, text: str, setting: Setting, verb: str) -> None:
        """`verb` is what the tool does."""
        self.text = text[:MAX_CHARACTERS]
        self.setting = setting
        self.figures = without_pleasantries(in_figures(self.text))
        self.rest = without_verb(self.figures, verb)
        """`figures`, with the values that have been found so far rubbed out."""
        self.rivals: list[Rivals] = []
        self.settled: dict[str, list[ValueCommand]] = {}
        """By argument, what needs no choosing."""

    def take(self, value: Any, start: int, end: int, *, doubt: bool = False) -> Candidate:
        """A preposition stays in the text, since it may show whose value this is."""
        if preposition := _LEADING_PREPOSITION.match(self.figures, start, end):
            start = preposition.end()
        self.rest = blank(self.rest, start, end)
        return Candidate(value, start, end, doubt)

    def add(self, arguments: Sequence[Argument], candidates: list[Candidate]) -> None:
        if candidates:
            self.rivals.append(Rivals(arguments, sorted(candidates, key=lambda candidate: candidate.start)))

    def settle(self, *commands: ValueCommand) -> None:
        for command in commands:
            self.settled.setdefault(command.name, []).append(command)

    def has(self, name: str | None) -> bool:
        """Whether anything has been found that could be this argument's."""
        return name in self.settled or any(one.name == name for rivals in self.rivals for one in rivals.arguments)

    def said(self, candidate: Candidate) -> str:
        return self.figures[candidate.start : candidate.end]
