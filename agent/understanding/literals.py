"""Finding the values of `Literal` and boolean arguments."""

import re
from collections.abc import Sequence
from typing import Any

from agent.dialogue.commands import SetValue
from agent.language.en.cues import other_words
from agent.language.en.parts_of_day import part_of_day_in
from agent.language.en.when import HOURS_OF, WEEK
from agent.language.en.words import content_stems, stem
from agent.language.en.yes_no import opening_answer
from agent.tools.arguments import Argument, ArgumentKind
from agent.understanding.candidates import Candidate, Reading
from agent.understanding.choices import Menu
from memory.text.dates import Calendar, dates_in

_VERBS = content_stems("want need include has is")
_NO_NOUNS = {"today", "tomorrow", "next", "soon", "now", "too", "asap", "without", "again", "sometime", "because"}
_OPPOSITES = {
    "outsid": "insid|indoor",
    "outdoor": "insid|indoor",
    "insid": "outsid|outdoor",
    "indoor": "outsid|outdoor",
}


class Literals:
    def __init__(self, arguments: Sequence[Argument], country: str, wording: Sequence[str]) -> None:
        """`wording` is what has been written about the tool."""
        self._its_words = set(content_stems(" ".join([*wording, *(f"{one.label} {one.ask}" for one in arguments)])))
        self._country = country
        self._menu = Menu(arguments)
        self._booleans = [one for one in arguments if one.kind is ArgumentKind.BOOLEAN]
        self._groups: dict[tuple[Any, ...], list[Argument]] = {}
        for argument in arguments:
            if argument.choices:
                self._groups.setdefault(argument.choices, []).append(argument)

    def find(self, reading: Reading) -> None:
        asked, words = reading.setting.asked, reading.rest
        mentions = self._menu.mentions(words, asked, spoken=reading.setting.spoken) if self._groups else []
        taken: set[int] = set()
        # Where two arguments have the same choice, it goes to the one that was asked for.
        for arguments in sorted(self._groups.values(), key=lambda group: all(one.name != asked for one in group)):
            names = [argument.name for argument in arguments]
            own = {one.start: one for one in mentions if one.argument in names and one.start not in taken}
            found = []
            for mention in own.values():
                found.append(Candidate(mention.value, mention.start, mention.end, mention.loose, mention.strength))
                reading.take(mention.value, mention.start, mention.end)
            taken.update(own)
            reading.add(arguments, found or self._in_other_words(arguments[0], reading))

    def doubt_ordinary_words(self, reading: Reading) -> None:
        """ "A regular customer" and "the heating system" name no boiler. Any other value shows an order."""
        found = [(rivals.arguments[0], one) for rivals in reading.rivals for one in rivals.candidates]
        if len(found) != 1 or not found[0][0].choices or not reading.setting.opening:
            return
        candidate = found[0][1]
        after = re.match(r" ([a-z]+)(?<!ing)(?<!ed)(?<!ly)\b", reading.rest[candidate.end :])
        before = re.search(r"\b(?:my|the|our)(?: \w+)? ([a-z]+ing) $", reading.rest[: candidate.start])
        beside = other_words(" ".join(word[1] for word in (before, after) if word and word[1] not in _NO_NOUNS))
        candidate.doubt |= bool(candidate.strength) and not self._its_words.issuperset(map(stem, beside))

    def find_booleans(self, reading: Reading) -> None:
        for argument in self._booleans:
            label = [word for word in content_stems(argument.label) if word not in _VERBS]
            said = re.search(r"\b" + r"\w* ".join(map(re.escape, label)) + r"\w*", reading.rest) if label else None
            opposite = re.search(rf"\b(?:{_OPPOSITES[label[0]]})\w*", reading.rest) if _has_opposite(label) else None
            answer = opening_answer(reading.text) if argument.name == reading.setting.asked else None
            if answer is not None and (answer is False or not re.search(r"\bbut\b|\bif\b|n't|\bnot\b", reading.rest)):
                reading.settle(SetValue(argument.name, answer))
            else:
                matches = [(value, match) for value, match in ((True, said), (False, opposite)) if match]
                reading.add([argument], [reading.take(value, *match.span()) for value, match in matches])

    def _in_other_words(self, argument: Argument, reading: Reading) -> list[Candidate]:
        """Choices that are parts of the day, or days of the week, are also given by "10 am" and by "tomorrow"."""
        by_name = {str(choice).lower(): choice for choice in argument.choices}
        if by_name.keys() <= {*HOURS_OF, "any", "anytime", "any time", "all day", "either"}:
            part = part_of_day_in(reading.rest)
            if part and part.value in by_name:
                return [reading.take(by_name[part.value], part.start, part.end, doubt=part.doubt)]
        elif by_name.keys() <= set(WEEK):
            days = dates_in(reading.rest, Calendar(reading.setting.now.date(), self._country))
            near = [one for one in days if 0 <= (one.value - reading.setting.now.date()).days < len(WEEK)]
            named = [(by_name.get(WEEK[one.value.weekday()]), one) for one in near]
            return [reading.take(name, one.start, one.end, doubt=one.doubt) for name, one in named if name]
        return []


def _has_opposite(label: list[str]) -> bool:
    return bool(label) and label[0] in _OPPOSITES
