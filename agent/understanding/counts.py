"""Finding the numbers that could be a tool's, among all those that a customer says."""

import re
from collections.abc import Sequence
from decimal import Decimal

from agent.language.en.cues import other_words
from agent.language.en.digits import SOUND_ALIKES
from agent.language.en.numbers import head_count_in, numbers_in
from agent.language.en.words import FUNCTION_WORDS, content_stems, stem, words_in
from agent.tools.arguments import Argument, ArgumentKind
from agent.understanding.candidates import Candidate, Reading
from agent.understanding.roles import named_by
from memory.text.figures import Found, in_figures

_PARTY = re.compile(
    r"\b(?:people|persons?|guests?|party|group|covers|diners|passengers|travell?ers|attendees|visitors|players|pax"
    r"|head ?count|seats|participants|of you)\b"
)
_QUANTITY = re.compile(r"\b(?:count|quantity|qty|number|how many)$")
_MONEY = re.compile(r"\b(?:amount|price|budget|cost|total|sum|value|pay\w*|deposit|donation|how much)\b")
_PERSONS = frozenset(
    content_stems(
        "people person persons personas ppl pax guests adults members diners heads top seater tickets seats seated "
        "attending coming going folks total altogether including"
    )
)
_CURRENCY = frozenset(content_stems("pounds quid dollars bucks euros"))
_MEASURES = frozenset(content_stems("am pm o moment seconds minutes mins hours days nights weeks months years miles"))
_ALIKE = {"kid": "children", "kids": "children", "grown": "adults", "grownups": "adults", "ppl": "people"}
_NO_NOUN = FUNCTION_WORDS | frozenset(
    words_in(
        "ish plus now instead then only thanks thank not no sorry actually today tomorrow tonight next inside outside "
        "indoors outdoors under around after before works sounds max each ok okay maybe probably altogether yes ta "
        "cheers"
    )
)
_BRINGS_IT_IN = re.compile(
    r"(?:\b(?:for|of|to|by|with|it|that|meant?|said|no|sorry|actually|not|seats?|fits?|accommodate|are|be|is|it'?s"
    r"|we'?re|there'?s|now|yes|do),? (?:(?:just|only|about|around|maybe|like|the|all) )*|[£$€])$"
)
_OF_THE_PARTY = re.compile(
    r"\b(?:(?:table|booking|reservation|room|space|spot)s? (?:for|of)|party of|group of|seat) (?:just |only )?$"
)
_BEFORE_A_PRONOUN = re.compile(
    r"\b(?:(?<!just )(?<!only )the|that|this|which|any|each|every|no) (?:(?!for|is|to)\w+ )?$"
)
_A_LABEL = re.compile(r"(?:\b(?:at|number|no\.?|flat|room|aged?|(?:he|she)(?:'s| is)|turning|press|ref\w*)|#) ?$")
_SOME_OF_THEM = re.compile(
    r" (?:of (?:us|them|the \w+) )?(?:is|are|has|have|uses?|needs?|can'?t|could ?n'?t|dropp?\w*)\b"
)
_MORE_OR_FEWER = re.compile(r" (?:(?P<more>more|extra)|fewer|less)\b(?! (?:thing|question|time|change|please))")


class Counts:
    def __init__(self, arguments: Sequence[Argument], examples: Sequence[str]) -> None:
        self.arguments = [one for one in arguments if one.kind in (ArgumentKind.INTEGER, ArgumentKind.NUMBER)]
        parties = [one for one in self.arguments if _PARTY.search(_wording(one))]
        self._party = parties[0] if len(parties) == 1 else None
        self._adults = next((one for one in self.arguments if "adults" in one.label), None)
        said = in_figures(" . ".join(examples)) if self.arguments else ""
        self._counted = {stem(word) for word in re.findall(r"\d[ -]([a-z]+)", said)} - _MEASURES - _NO_NOUN
        self._things = set(content_stems(said))

    def find_party(self, reading: Reading) -> list[Candidate]:
        """Before the other numbers, since "3 adults and 2 kids" is one value."""
        argument = self._party or self._adults
        heads = head_count_in(reading.rest) if argument else None
        if argument is None or heads is None:
            return []
        said = reading.rest[heads.start : heads.end]
        if re.fullmatch(r"\d+ (?:more|extra) \w+", said):
            return []
        others = [one for one in self.arguments if one is not argument]
        if named_by([_ALIKE.get(word, word) for word in words_in(said)], others):
            return []
        candidate = reading.take(heads.value, heads.start, heads.end)
        candidate.owner = argument.name
        candidate.doubt = argument is not self._party and bool(re.search(r"son|daughter|baby|people|of us", said))
        return [candidate]

    def find(self, reading: Reading, party: list[Candidate], *, has_code: bool) -> None:
        """A number that was not asked for counts only if the words beside it suit what the argument counts."""
        if not self.arguments:
            return
        asked = next((one for one in self.arguments if one.name == reading.setting.asked), None)
        whole = "".join(words_in(reading.figures))
        if asked and (heard := "1" if whole in ("justthe1", "onlythe1") else SOUND_ALIKES.get(whole)):
            reading.add([asked], [Candidate(int(heard), 0, len(reading.rest))])
            return
        rest, sure = reading.rest, list(party)
        unsure: list[Candidate] = []
        for number in numbers_in(rest):
            fit, owner = self._fit(number, rest, reading, asked, has_code=has_code)
            if fit is not None:
                candidate = Candidate(_as_json(number.value), number.start, number.end, not fit, owner=owner)
                (sure if fit else unsure).append(self._shifted(candidate, rest, reading))
        found = sure or unsure
        for candidate in found:
            reading.take(candidate.value, *candidate.span)
        reading.add(self.arguments, found)

    def _fit(
        self, number: Found[Decimal], rest: str, reading: Reading, asked: Argument | None, *, has_code: bool
    ) -> tuple[bool | None, str | None]:
        """Whether it surely is the tool's, may be, or is not (None); and whose it is, if the words say."""
        before, after = rest[max(0, number.start - 60) : number.start], rest[number.end : number.end + 60]
        following = [_ALIKE.get(word, word) for word in words_in(re.split(r"[,.;!?\d·]| and ", after)[0])[:3]]
        noun = following[0] if following and following[0] not in _NO_NOUN else None
        if after.startswith(" 2nd"):  # "One second".
            return None, None
        if reading.setting.correcting and len(self.arguments) == 1 and _MORE_OR_FEWER.fullmatch(after.rstrip(".! ")):
            return False, None
        currency = before.endswith(("£", "$", "€")) or bool(_CURRENCY & set(content_stems(_text(number, rest))))
        if owner := self._owner(following if noun else [], number, reading, currency=currency):
            return not _SOME_OF_THEM.match(after), owner
        if number.value == 1 and _BEFORE_A_PRONOUN.search(before) and not re.search(r"\b(?:make|said) that $", before):
            return None, None
        if currency or (noun and stem(noun) in _MEASURES | _CURRENCY):
            return (False if asked and not other_words(before) and currency else None), None
        if noun is None and (owner := named_by(words_in(re.split(r"[,.;\d·]", before)[-1])[:-5:-1], self.arguments)):
            return True, owner
        if self._party and _OF_THE_PARTY.search(before):
            return noun is None or not noun.endswith("s"), self._party.name
        if asked and not reading.has(asked.name):
            plain = not (noun or _A_LABEL.search(before) or _SOME_OF_THEM.match(after))
            return (True if plain else False if len(other_words(rest)) <= 4 else None), None
        takers = len(self.arguments) == 1 or reading.setting.correcting
        if noun or has_code or not takers or _A_LABEL.search(before) or _SOME_OF_THEM.match(after):
            return None, None
        alone = (
            len(other_words(rest)) == 1 and not reading.setting.asked and ("·" in rest or reading.setting.correcting)
        )
        return (True if _BRINGS_IT_IN.search(before) or alone or re.match(r" (?:for|at) ·", after) else None), None

    def _owner(self, nouns: list[str], number: Found[Decimal], reading: Reading, *, currency: bool) -> str | None:
        """By what is counted."""
        nouns = nouns[1:] if nouns[:1] in (["more"], ["extra"], ["fewer"], ["less"]) else nouns
        stems = [stem(word) for word in nouns]
        if owner := named_by(nouns[:1], self.arguments) or named_by(_until_a_plural(nouns), self.arguments):
            return owner
        owners = [one for one in self.arguments if stems and stems[0] in content_stems(one.ask or "")]
        heads = self._party or self._adults
        if currency or (stems and stems[0] in _CURRENCY):
            owners = [one for one in self.arguments if _MONEY.search(_wording(one))]
        elif heads and (_PERSONS.intersection(stems[:1]) or reading.rest.startswith(" of us", number.end)):
            owners = [heads]
        elif not owners and (self._things.intersection(stems) or _before_a_choice(number, reading)):
            owners = [one for one in self.arguments if _QUANTITY.search(one.label.lower())]
        if not owners and len(self.arguments) == 1 and self._counted.intersection(stems[:1]):
            owners = self.arguments
        return owners[0].name if len(owners) == 1 else None

    def _shifted(self, candidate: Candidate, rest: str, reading: Reading) -> Candidate:
        """ "Two more people" is added to the number that they gave."""
        known = reading.setting.known.get(candidate.owner or self.arguments[0].name)
        shift = _MORE_OR_FEWER.match(rest, candidate.end)
        adds = re.search(r"\b(?:add|another|plus) $", rest[: candidate.start])
        if shift or adds:
            candidate.doubt = True
            if isinstance(known, int | float):
                candidate.value = known + (candidate.value if adds or (shift and shift["more"]) else -candidate.value)
        return candidate


def _wording(argument: Argument) -> str:
    return f"{argument.label} {argument.ask or ''}".lower()


def _text(number: Found[Decimal], rest: str) -> str:
    return rest[number.start : number.end]


def _until_a_plural(words: list[str]) -> list[str]:
    """In "3 double bedrooms" the bedrooms are counted, but not in "2 cats in the bedroom"."""
    return words[:2] if words and not words[0].endswith("s") and "room" not in words[0] else []


def _before_a_choice(number: Found[Decimal], reading: Reading) -> bool:
    return any(
        rivals.arguments[0].kind is ArgumentKind.CHOICE and reading.rest[number.end : one.start] in (" ", " x ", "x ")
        for rivals in reading.rivals
        for one in rivals.candidates
    )


def _as_json(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)
