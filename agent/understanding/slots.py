"""Filling one tool's arguments from what the customer said."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from agent.language.en import sentence_form
from agent.language.en.digits import SOUND_ALIKES, digit_runs
from agent.language.en.emails import email_in
from agent.language.en.numbers import numbers_in
from agent.language.en.phones import phone_in
from agent.language.en.postcodes import postcode_in
from agent.language.en.times import times_in
from agent.language.en.words import FUNCTION_WORDS, content_stems, stem, words_in
from agent.language.en.yes_no import yes_or_no
from agent.tools.arguments import Argument, ArgumentKind, arguments_of
from agent.tools.decorator import Tool
from agent.understanding.choices import Mention, Menu, _words
from memory.text.dates import Calendar, dates_in
from memory.text.figures import Found, blank, in_figures

Values = dict[str, Any]
"""By argument name, as JSON."""

MAX_CHARACTERS = 600
"""How much of a turn is searched for values. Free text is kept whole."""

_TIME_PART = " time"
_GREETING = re.compile(r"\bgood (?:morning|afternoon|evening)\b")
_CHANGE_OF_MIND = re.compile(r"\b(?:no|sorry|actually|i mean|make (?:it|that)|wait|rather|scratch that)\b")
_PAST = re.compile(r"\b(?:birth\w*|born|dob|did|was|were|since|bought|purchased?|happened)\b")
_BRINGS_IN_A_NUMBER = re.compile(r"(?:\b(?:for|of|to|by|with|it|that|about|meant?|said|no|sorry|actually),? |[£$€])$")
_UNITS = {stem(word) for word in ("people", "person", "guest", "pound", "dollar", "euro")}
_PROSE = {"message", "description", "problem", "issue", "reason", "details", "note", "notes", "comment", "feedback"}
_WHOLE_TURN = {"query", "question", "request"}
_NEGATION = re.compile(
    r"(?:\bnot|n't(?: want| need| like)?|\bwithout|\binstead of|\brather than|(?<=\w )no)(?: an?| the| any)? $"
)
_ORDINAL = re.compile(
    r"\W*(?:the |option |number )?(?:(?P<digit>\d)(?P<th>st|nd|rd|th)?|(?P<last>last|latter)|former)"
    r"(?: 1| option)?\W*(?:please)?\W*"
)


class _Menu(Menu):
    def mentions(self, figures: str, asked: str | None = None) -> list[Mention]:
        return [one for one in super().mentions(figures, asked) if not _NEGATION.search(figures[: one.start])]

    def meant(self, figures: str, argument: Argument) -> list[Any]:
        """The choices that a short answer points at without naming one whole: "the second one", "dark"."""
        place = _ORDINAL.fullmatch(figures)
        counted = any(re.search(r"\d", in_figures(str(choice))) for choice in argument.choices)
        if place and not (counted and place["digit"] and not place["th"]):
            index = len(argument.choices) - 1 if place["last"] else int(place["digit"] or 1) - 1
            return list(argument.choices[index : index + 1]) if index >= 0 else []
        if re.search(r"\b(?:not|no|without)\b|n't", figures):
            return []
        said = {stem(word) for word in _words(f"{figures} {_part_of_day(figures)}") if word not in FUNCTION_WORDS}
        shared = {
            choice: len(said.intersection(map(stem, words)))
            for (name, choice), words in zip(self._choices, self._words, strict=True)
            if name == argument.name
        }
        return [choice for choice, count in shared.items() if count == max(shared.values()) > 0]


def _part_of_day(figures: str) -> str:
    """For an agent that offers a morning or an afternoon, and is told "10 am", or just "pm"."""
    moments = times_in(re.sub(r"^\W*p\.?m\W*$", "1pm", re.sub(r"^\W*a\.?m\W*$", "9am", figures)))
    if not moments:
        return ""
    return "morning" if moments[0].value.hour < 12 else "afternoon" if moments[0].value.hour < 18 else "evening"


class Slots:
    """A `datetime` argument is asked for as two: a day, and a time."""

    def __init__(self, tool: Tool, country: str) -> None:
        self.tool = tool
        self._country = country
        self.arguments = {part.name: part for whole in arguments_of(tool.arguments) for part in _parts(whole)}
        self.menu = _Menu(list(self.arguments.values()))
        counted = re.findall(r"\d[ -]([a-z]+)", in_figures(" . ".join(tool.examples)))
        self._counted = _UNITS | {stem(word) for word in counted}

    def read(self, text: str, now: datetime, asked: str | None = None) -> Values:
        """Every value in `text`, but for free text that answers a question: see `free_text`."""
        text = text[:MAX_CHARACTERS]
        figures = _GREETING.sub("", in_figures(text))
        values = self._codes(text, asked)
        values |= {name: each.secret for name, each in self.arguments.items() if each.secret and each.secret in text}
        if asked in values:
            asked = None
        for kind in (ArgumentKind.DATE, ArgumentKind.TIME):
            if arguments := self._of(kind):
                found = self._moments(figures, arguments, now, asked)
                values |= _share_out(found, arguments, figures, asked)
                figures = _without(figures, found)
        figures = self._choices(figures, asked, values)
        values |= self._numbers(figures, None if asked in values else asked, values)
        values |= self._booleans(text, figures, asked) | self._named_texts(text, asked)
        return {
            name: [value] if self.arguments[name].many and not isinstance(value, list) else value
            for name, value in values.items()
        }

    def free_text(self, text: str, argument: Argument) -> str | list[str]:
        short = not _PROSE.intersection(argument.label.split()) and len(text.split()) <= 10
        answer = sentence_form.bare_answer(text, short=short)
        return re.split(r",? and |, ", answer) if argument.many else answer

    def missing(self, values: Values) -> Argument | None:
        """The next argument to ask for. An optional one is asked for only if it has a question."""
        for name, argument in self.arguments.items():
            other_half = name.removesuffix(_TIME_PART) if name.endswith(_TIME_PART) else name + _TIME_PART
            if name not in values and (argument.required or argument.ask or values.get(other_half)):
                return argument
        return None

    def call_arguments(self, values: Values, now: datetime) -> Values:
        arguments = {name: value for name, value in values.items() if value is not None}
        for name in [name.removesuffix(_TIME_PART) for name in self.arguments if name.endswith(_TIME_PART)]:
            day, time = arguments.pop(name, None), arguments.pop(name + _TIME_PART, None)
            if day and time:
                arguments[name] = datetime.fromisoformat(f"{day}T{time}").replace(tzinfo=now.tzinfo).isoformat()
        return arguments

    def refused(self, values: Values, now: datetime) -> dict[str, str]:
        """Why each value that breaks its argument's limits does so."""
        try:
            self.tool.arguments.model_validate(self.call_arguments(values, now), context={"country": self._country})
        except ValidationError as error:
            broken = [details for details in error.errors() if details["type"] != "missing" and details["loc"]]
            reasons = {str(details["loc"][0]): details["msg"] for details in broken}
            masked = {name for name, each in self.arguments.items() if each.secret and each.secret == values.get(name)}
            return {name: reason for name, reason in reasons.items() if name not in masked}
        return {}

    def _of(self, *kinds: ArgumentKind) -> list[Argument]:
        return [argument for argument in self.arguments.values() if argument.kind in kinds]

    def _codes(self, text: str, asked: str | None) -> Values:
        readers: Mapping[ArgumentKind, Callable[[Argument], str | None]] = {
            ArgumentKind.EMAIL: lambda _: email_in(text),
            ArgumentKind.PHONE: lambda _: phone_in(text, self._country),
            ArgumentKind.POSTCODE: lambda _: postcode_in(text, self._country),
            ArgumentKind.DIGITS: lambda argument: _digits(text, argument.digits, asked=argument.name == asked),
        }
        values: Values = {}
        for argument in sorted(self._of(*readers), key=lambda argument: argument.name != asked):
            if (value := readers[argument.kind](argument)) and value not in values.values():
                values[argument.name] = value
        return values

    def _moments(self, figures: str, arguments: list[Argument], now: datetime, asked: str | None) -> list[Found[Any]]:
        argument = next((argument for argument in arguments if argument.name == asked), arguments[0])
        found: Sequence[Found[Any]]
        if argument.kind is ArgumentKind.TIME:
            found = times_in(figures, asked=argument.name == asked)
        else:
            past = bool(_PAST.search(f"{argument.label} {argument.ask or ''}".lower()))
            found = dates_in(figures, Calendar(now.date(), self._country, past))
        return [Found(one.value.isoformat(), one.start, one.end) for one in found]

    def _choices(self, figures: str, asked: str | None, values: Values) -> str:
        """Adds to `values`, and returns the text less the words that were used."""
        mentions = self.menu.mentions(figures, asked)
        groups: dict[tuple[Any, ...], list[Argument]] = {}
        for argument in self._of(ArgumentKind.CHOICE):
            groups.setdefault(argument.choices, []).append(argument)
        taken: set[int] = set()
        for arguments in sorted(groups.values(), key=lambda group: all(one.name != asked for one in group)):
            names = [argument.name for argument in arguments]
            own = {one.start: one for one in mentions if one.argument in names and one.start not in taken}
            found = [Found(one.value, one.start, one.end) for one in own.values()]
            if len(arguments) == 1 and not arguments[0].many and len({one.value for one in found}) > 1:
                between = figures[found[0].end : found[-1].start]
                if re.search(r"\bor\b", between) and not _CHANGE_OF_MIND.search(between):
                    continue
                if not _CHANGE_OF_MIND.search(between):
                    found = [max(found, key=lambda one: own[one.start].strength)]
            values |= _share_out(found, arguments, figures, asked)
            taken.update(one.start for one in found)
        return _without(figures, [Found(None, one.start, one.end) for one in mentions])

    def _numbers(self, figures: str, asked: str | None, values: Values) -> Values:
        """A number that was not asked for counts only if what follows it could be what the argument counts."""
        arguments = self._of(ArgumentKind.INTEGER, ArgumentKind.NUMBER)
        if not arguments:
            return {}
        was_asked = any(argument.name == asked for argument in arguments)
        if was_asked and not re.search(r"\d", figures):
            figures = SOUND_ALIKES.get("".join(words_in(figures)), figures)
        has_code = any(
            argument.name in values
            for argument in self._of(ArgumentKind.PHONE, ArgumentKind.POSTCODE, ArgumentKind.DIGITS)
        )
        only_taker = len(arguments) == 1 and not has_code
        found = []
        for number in numbers_in(figures):
            before, after = figures[: number.start], figures[number.end :]
            following = re.match(r"[ -]?([a-z]+|·)", after)
            names_a_unit = bool(following and (following[1] == "·" or stem(following[1]) in self._counted))
            stands_alone = not following or following[1] in FUNCTION_WORDS
            if was_asked:
                fits = names_a_unit or stands_alone or len(figures.split()) <= 3
            else:
                fits = only_taker and (names_a_unit or (stands_alone and bool(_BRINGS_IN_A_NUMBER.search(before))))
            if fits or _labelled(number, arguments, figures):
                found.append(Found(_json_number(number.value), number.start, number.end))
        return _share_out(found, arguments, figures, asked)

    def _booleans(self, text: str, figures: str, asked: str | None) -> Values:
        values = {}
        for argument in self._of(ArgumentKind.BOOLEAN):
            label = [word for word in content_stems(argument.label) if word not in ("want", "need", "includ")]
            mention = re.search(r"\b" + r"\w* ".join(map(re.escape, label)), figures) if label else None
            if argument.name == asked and (answer := yes_or_no(text)) is not None:
                values[argument.name] = answer
            elif mention:
                before = figures[: mention.start()]
                values[argument.name] = not re.search(r"(?:\b(?:no|not|non|without)|n't)(?: \w+){0,2} $", before)
        return values

    def _named_texts(self, text: str, asked: str | None) -> Values:
        values = {}
        for argument in self._of(ArgumentKind.TEXT):
            until = r"$" if _PROSE.intersection(argument.label.split()) else r"[,.!?](?: |$)| and | but |$"
            said = re.search(rf"\b(?:my|the) {re.escape(argument.label)}(?: is|'s|:) (.+?)(?:{until})", text, re.I)
            if said:
                values[argument.name] = said[1]
            elif argument.label in _WHOLE_TURN and not argument.ask and asked is None:
                values[argument.name] = text
        return values


def _parts(argument: Argument) -> list[Argument]:
    if argument.kind is not ArgumentKind.DATETIME:
        return [argument]
    time = replace(argument, name=argument.name + _TIME_PART, kind=ArgumentKind.TIME, ask=None)
    return [replace(argument, kind=ArgumentKind.DATE), time]


def _digits(text: str, count: int | None, *, asked: bool) -> str | None:
    runs = digit_runs(text)
    return next((run for run in reversed(["".join(runs), *runs] if asked else runs) if len(run) == count), None)


def _json_number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def _without(figures: str, found: Sequence[Found[Any]]) -> str:
    for one in found:
        figures = blank(figures, one.start, one.end)
    return figures


def _share_out(found: Sequence[Found[Any]], arguments: list[Argument], figures: str, asked: str | None) -> Values:
    """Give values to the arguments that could take them: by the words beside each, then as asked, then in order."""
    found = [
        one for one in found if not re.search(r"\b(?:not|instead of|rather than)(?: on| at)? $", figures[: one.start])
    ]
    if len(arguments) == 1:
        every = list(dict.fromkeys(one.value for one in found))
        return {arguments[0].name: every if arguments[0].many else found[-1].value} if found else {}
    labels = [_labelled(one, arguments, figures) for one in found]
    values = {name: one.value for one, name in zip(found, labels, strict=True) if name}
    names = [argument.name for argument in arguments if argument.name not in values]
    free = names[names.index(asked) :] if asked in names else names
    rest = [one.value for one, name in zip(found, labels, strict=True) if not name]
    if len(rest) > 1 and _CHANGE_OF_MIND.search(figures[found[0].end : found[-1].start]):
        rest = rest[-1:]
    return values | dict(zip(free, rest, strict=False))


def _labelled(found: Found[Any], arguments: list[Argument], figures: str) -> str | None:
    """The argument that a neighbouring word names: "3 bed" for `bedrooms`, "to York" for `to_station`."""
    after = words_in(re.split(r"[,.;\d·]| and ", figures[found.end :])[0])[:2]
    before = words_in(re.split(r"[,.;\d·]", figures[: found.start])[-1])[-3:]
    labels = {argument.name: set(words_in(argument.label)) for argument in arguments}
    counted = (
        [word for word in after if word not in FUNCTION_WORDS] if isinstance(found.value, int | float | Decimal) else []
    )
    for word in [*counted, *reversed(before)]:
        named = [name for name, label in labels.items() if any(_same_word(word, part) for part in label)]
        if len(named) == 1 and (word not in FUNCTION_WORDS or (len(arguments) > 1 and word == before[-1])):
            return named[0]
    return None


def _same_word(said: str, label: str) -> bool:
    said, label = stem(said), stem(label)
    return said == label or (len(said) >= 3 and said not in FUNCTION_WORDS and label.startswith(said))
