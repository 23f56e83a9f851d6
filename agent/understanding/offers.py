"""Picking among the things that were offered, as people do: "the second one", "half ten", "the repair"."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from agent.dialogue.commands import Clarify, RuleOut, SetValue, ValueCommand
from agent.language.en.cues import (
    Cue,
    asks_for_a_change,
    changes_mind,
    clause_around,
    is_kept,
    offers_either,
    other_words,
    refuses_outright,
    undoes_or_moves,
)
from agent.language.en.pointing import takes_any, wants_none
from agent.language.en.replies import Stance, repair_of, stance_of
from agent.language.en.sentence_form import is_question
from agent.language.en.words import FUNCTION_WORDS, content_stems, stem
from agent.language.en.yes_no import Says, clauses, opening_answer
from agent.tools.arguments import Argument, ArgumentKind
from agent.understanding.candidates import Reading
from agent.understanding.choosing import says_everything
from agent.understanding.offer_hints import Hint, Offer, hints_in
from memory.embeddings.embedder import Embedder, Vectors
from memory.text.dates import Calendar

MOST_BY_MEANING = 30
_SIMILARITY, _LEAD = 0.3, 0.06
_LONGEST_ANSWER_WORDS = 14
_ANY_RECORD = frozenset(
    content_stems("appointment booking visit order reservation slot time date day thing job record 1 it other whole")
)
_OBJECT = r"\b(?:{})\w* (?:my|the|our|that|this)((?: (?!(?:{})\b)[a-z·]+){{1,3}})"
_NOT_IN_AN_OBJECT = "|".join(
    sorted(FUNCTION_WORDS | {"instead", "now", "thanks", "back", "forward", "because", "next"})
)
_POINTS = re.compile(r"\b(?:the|my|our|that) $")


@dataclass(frozen=True)
class Picker:
    argument: Argument
    offers: list[Offer]
    reading: Reading
    calendar: Calendar
    tool_name: str
    """In words."""
    shares_moments: bool
    """Another argument takes a day or a time too."""

    @property
    def asked(self) -> bool:
        return self.reading.setting.asked == self.argument.name

    def by_hints(self) -> list[ValueCommand]:
        """Words that pick an offer are rubbed out. Those that fit none are left for the parsers."""
        if self.asked and takes_any(self.reading.figures):
            self.reading.take(None, 0, len(self.reading.figures))
            return self._pick({0})
        counts = self.argument.kind in (ArgumentKind.INTEGER, ArgumentKind.NUMBER)
        hints = hints_in(self.reading.rest, self.offers, self.calendar, asked=self.asked, counts=counts)
        hints = [
            hint for hint in map(self._as_meant, hints) if self._counts(hint) and not (counts and hint.kind == "word")
        ]
        wanted = [hint for hint in hints if hint.cue is not Cue.REFUSED]
        refused = self._refused([hint for hint in hints if hint.cue is Cue.REFUSED])
        fitting = self._fitting(wanted) - refused
        if self._names_something_else(hints):
            return [Clarify(self.argument.name)]
        if wanted and not fitting:
            for_another = self.shares_moments and not any(self._is_a_name(hint) for hint in wanted)
            return [Clarify(self.argument.name)] if self.argument.offered and not for_another else []
        if wanted and len(fitting) == len(self.offers) > 1 and all(hint.kind == "word" for hint in wanted):
            return []
        for hint in hints:
            if self.asked or self._is_a_name(hint) or hint.cue is Cue.REPLACED:
                self.reading.take(None, *hint.span)
        if wanted:
            return self._pick(fitting, doubt=any(hint.doubt for hint in wanted), several=self._several(wanted))
        the_others = "the other" in self.reading.figures or (self.argument.many and says_everything(self.reading))
        if refused and the_others:
            return self._pick(set(range(len(self.offers))) - refused, several=True)
        return [RuleOut(self.argument.name, self.offers[index].value) for index in sorted(refused)]

    def as_a_whole(self) -> list[ValueCommand]:
        """For an answer that gave no value: "yes", "neither", "the other one"."""
        figures, every = self.reading.figures, set(range(len(self.offers)))
        known = self.reading.setting.known.get(self.argument.name)
        others = {index for index in every if self.offers[index].value != known}
        if known is not None and re.search(r"\b(?:the other|wrong|not that) 1\b", figures):
            return self._pick(others)
        if not self.asked:
            return []
        if wants_none(figures) or (opening_answer(self.reading.text) is False and self._only_answers()):
            return [RuleOut(self.argument.name, offer.value) for offer in self.offers]
        if self.argument.many and (says_everything(self.reading) or re.search(r"\bboth\b", figures)):
            return self._pick(every, several=True)
        agrees = opening_answer(self.reading.text) and self._only_answers()
        this_one = re.fullmatch(
            r"\W*(?:(?:i'll take|let's do|book) )?(?:it|that|this)(?: 1)?(?:,? please)?\W*", figures
        )
        return self._pick({0}) if len(every) == 1 and (agrees or this_one) else []

    async def by_meaning(self, embedder: Embedder, labels: dict[str, Vectors]) -> list[ValueCommand]:
        """ "It's broken" for a repair. `labels` holds the vectors that have been made, and gets the others."""
        text, rest = self.reading.text, self.reading.rest
        if not (self.asked and 1 < len(self.offers) <= MOST_BY_MEANING and other_words(rest)) or is_question(text):
            return []
        said = [clause for clause in clauses(text) if clause.says is not Says.NOTHING]
        if len(text.split()) > _LONGEST_ANSWER_WORDS or re.search(
            r"^\W*not\b|n't (?:want|need|like)|\d\d|[02-9]", rest
        ):
            return []
        if not any(one.says is Says.OTHER for one in said) or any(repair_of(one.words) for one in said):
            return []
        shared = set.intersection(*(set(offer.gist.split()) for offer in self.offers))
        gists = [" ".join(word for word in one.gist.split() if word not in shared) or one.gist for one in self.offers]
        new = [gist for gist in gists if gist not in labels]
        vector, *made = await asyncio.gather(*map(embedder.embed_question, [text, *new]))
        labels.update(zip(new, made, strict=True))
        cosines = np.array([labels[gist] for gist in gists]) @ vector
        second, best = np.sort(cosines)[-2:]
        return self._pick({int(cosines.argmax())}, doubt=True) if best >= max(_SIMILARITY, second + _LEAD) else []

    def _pick(self, places: set[int], *, doubt: bool = False, several: bool = False) -> list[ValueCommand]:
        name, values = self.argument.name, [self.offers[index].value for index in sorted(places)]
        if len(values) != 1 and not (self.argument.many and several and values):
            return [Clarify(name, tuple(values))]
        return [SetValue(name, values if self.argument.many else values[0], doubt)]

    def _as_meant(self, hint: Hint) -> Hint:
        """To a tool that cancels or moves things, the one that they cannot make is the one that they mean."""
        if not self.argument.offered or not undoes_or_moves(self.tool_name.split()[0]):
            return hint
        if is_kept(self.reading.figures, hint.span) and (self._is_a_name(hint) or not self.shares_moments):
            return replace(hint, cue=Cue.REFUSED)
        if hint.cue is not Cue.REFUSED:
            return hint
        is_a_reason = not self.reading.setting.correcting and not refuses_outright(self.reading.figures[: hint.span[0]])
        return replace(hint, cue=Cue.REPLACED, doubt=True) if is_a_reason else hint

    def _counts(self, hint: Hint) -> bool:
        """In "move the Tuesday one to Friday", Friday is another argument's."""
        setting = self.reading.setting
        before = clause_around(self.reading.rest, hint.span)[0]
        keeps = re.search(r"\b(?:but|and) keep\b", self.reading.rest[: hint.span[0]])
        if (hint.cue is Cue.ASKED_ABOUT and not setting.opening) or (keeps and hint.cue is not Cue.REFUSED):
            return False
        if hint.kind in ("word", "place"):
            return (
                self.asked or setting.opening or hint.kind == "word" or (setting.correcting and not self.shares_moments)
            )
        if not self.shares_moments or self._is_a_name(hint):
            return True
        if re.search(r"\b(?:to|until|till)(?: [a-z]+)?(?: ·+)?(?: at)? $", before) and self.argument.offered:
            return False
        return self.asked or (setting.opening and (hint.cue is Cue.REPLACED or not asks_for_a_change(before)))

    def _is_a_name(self, hint: Hint) -> bool:
        """As in "the Tuesday one" and "my 10:30 appointment"."""
        before, after = clause_around(self.reading.figures, hint.span)
        noun = re.match(r"(?:'s)? (?:1|[a-z]+)\b", after)
        names = noun is not None and (noun[0].startswith("'s") or bool(_POINTS.search(before)))
        return hint.kind in ("word", "place") or (names and not re.search(r"\bto the $", before))

    def _several(self, hints: list[Hint]) -> bool:
        return len(hints) > 1 and " and " in self.reading.figures[hints[0].span[0] : hints[-1].span[1]]

    def _groups(self, hints: list[Hint]) -> list[list[Hint]]:
        """Hints that describe one thing go together."""
        groups: list[list[Hint]] = []
        for hint in hints:
            between = self.reading.figures[groups[-1][-1].span[1] : hint.span[0]] if groups else ""
            again = bool(groups) and hint.kind != "word" and any(one.kind == hint.kind for one in groups[-1])
            if groups and changes_mind(between):
                groups = [[hint]]
            elif not groups or offers_either(between) or re.search(r"\band\b", between) or (again and "," in between):
                groups.append([hint])
            else:
                groups[-1].append(hint)
        return groups

    def _described(self, group: list[Hint]) -> set[int]:
        places = set(range(len(self.offers))).intersection(*(hint.fits for hint in group if hint.kind != "word"))
        words = [hint for hint in group if hint.kind == "word"]
        counts = Counter(index for hint in words for index in hint.fits)
        return {index for index in places if counts[index] == max(counts.values())} if words else places

    def _fitting(self, hints: list[Hint]) -> set[int]:
        groups = [self._described(group) for group in self._groups(hints)]
        telling = [places for places in groups if len(places) < len(self.offers)]
        return set().union(*(telling or groups))

    def _refused(self, hints: list[Hint]) -> set[int]:
        return set().union(*map(self._described, self._groups(hints)))

    def _names_something_else(self, hints: list[Hint]) -> bool:
        """ "Cancel the repair", when only a service is booked."""
        if not (self.argument.offered and (self.asked or self.reading.setting.opening)):
            return False
        named = content_stems(self.tool_name)
        verbs = "|".join(map(re.escape, [*named[:1], "cancel", "delet", "remov", "mov", "chang", "reschedul", "about"]))
        said = re.search(_OBJECT.format(verbs, _NOT_IN_AN_OBJECT), self.reading.figures)
        if said is None:
            return False
        general = _ANY_RECORD | {*named, *content_stems(self.argument.label)}
        words = [
            word for word in re.compile("[a-z]+").finditer(said.string, *said.span(1)) if stem(word[0]) not in general
        ]
        return bool(words) and not any(hint.span[0] <= words[-1].start() < hint.span[1] for hint in hints)

    def _only_answers(self) -> bool:
        """Nothing follows the yes or no but more of the same, or a question."""
        others = [clause for clause in clauses(self.reading.text) if clause.says in (Says.OTHER, Says.UNSURE)]
        return all(stance_of(one.words, asking="?" in one.text) is Stance.ASKS for one in others)
