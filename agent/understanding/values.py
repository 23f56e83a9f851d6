"""The values for one tool's arguments in what the customer said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agent.dialogue.commands import SetValue, ValueCommand
from agent.language.en import sentence_form
from agent.language.en.yes_no import yes_or_no
from agent.tools.arguments import ArgumentKind
from agent.tools.decorator import Tool
from agent.understanding.models import SmallModels
from agent.understanding.slots import Slots
from memory.text.figures import in_figures

Offers = Sequence[tuple[Any, str]]
"""Each a value as JSON and how it is said, in the order in which they were offered."""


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


class ValueReader:
    def __init__(self, tool: Tool, country: str, models: SmallModels) -> None:
        """Blocks."""
        self.tool = tool
        self._slots = Slots(tool, country)
        self.arguments = self._slots.arguments

    def mentioned(self, text: str, now: datetime) -> dict[str, float]:
        """Quick, and without a model. For each argument with a value in `text`: the letters of the choice, or 0."""
        named = {mention.argument: mention.strength for mention in self._slots.menu.mentions(in_figures(text))}
        return dict.fromkeys(self._slots.read(text, now), 0.0) | named

    async def read(self, text: str, setting: Setting) -> list[ValueCommand]:
        """All but free text that answers a question: see `free_text`. A value that is known already is given too."""
        values, asked = self._slots.read(text, setting.now, setting.asked), self.arguments.get(setting.asked or "")
        if asked and asked.kind is ArgumentKind.TEXT and not sentence_form.is_correction(text):
            values = {name: value for name, value in values.items() if name == asked.name}
        if asked and not values:
            meant = self._slots.menu.meant(in_figures(text), asked)
            if not asked.required and (yes_or_no(text) is False or sentence_form.declines_to_say(text)):
                values = {asked.name: None}
            elif asked.choices and sentence_form.has_no_preference(text):
                values = {asked.name: [asked.choices[0]] if asked.many else asked.choices[0]}
            elif len(meant) == 1 and not sentence_form.is_question(text):
                values = {asked.name: meant if asked.many else meant[0]}
        return [SetValue(name, value) for name, value in values.items()]

    def free_text(self, text: str, name: str) -> SetValue:
        """For words that are known to be the answer, and no aside."""
        return SetValue(name, self._slots.free_text(text, self.arguments[name]))
