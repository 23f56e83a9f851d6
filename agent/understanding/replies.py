"""What an answer does, apart from any value that it gives: agree, refuse, or step out of the question."""

import re
from dataclasses import dataclass

from agent.knowledge.vectors import VectorCache
from agent.language.en.replies import REPAIRS, STANCES, Stance, is_negative, repair_of, stance_of
from agent.language.en.small_talk import Talk
from agent.language.en.yes_no import MAX_CHARACTERS, Clause, Says, clauses, opening_answer
from agent.understanding.models import SmallModels
from agent.understanding.nearest import Examples

_MOST_CLAUSES_BY_MEANING = 3
_LEAST_AS_THE_ANSWER = 0.55
_LEAST_AFTER_A_YES = 0.4
_LEAST_AS_A_REPAIR = 0.62
_LEAST_AFTER_A_REPAIR = 0.4
_LEAST_LEAD = 0.05
_LONGEST_REPAIR_WORDS = 10
_ANSWERS = {Says.YES: Stance.AGREES, Says.NO: Stance.REFUSES, Says.UNSURE: Stance.HOLDS_BACK}
_ONE_WORD_QUESTIONS = {"sorry": Talk.REPEAT, "im sorry": Talk.REPEAT, "hm": Talk.REPEAT, "hello": Talk.THERE}


@dataclass(frozen=True)
class Verdict:
    answer: bool | None
    """None unless it is clear. Doubt is never a yes."""
    rest: str = ""
    """A question or a new request that came with it, in the customer's words."""


class ReplyReader:
    def __init__(self, models: SmallModels, vectors: VectorCache) -> None:
        """Blocks."""
        self._stances = Examples(models.embedder, vectors, STANCES)
        self._repairs = Examples(models.embedder, vectors, REPAIRS)

    async def verdict(self, text: str) -> Verdict:
        """Of an answer to a read-back or an offer. A yes stands only if every other clause is harmless."""
        said = clauses(text)
        stances = await self._stances_of(said)
        asked = [index for index, stance in enumerate(stances) if stance is Stance.ASKS]
        rest = " ".join(
            clause.text for clause in said[asked[0] : asked[-1] + 1] if clause.says in (Says.OTHER, Says.NOTHING)
        ) if asked else ""  # fmt: skip
        rest = re.sub(r"(?i)^but ", "", rest).strip(" ,")
        if opening_answer(text) is False:
            return Verdict(False, rest)
        found = set(stances) - {None}
        if Stance.REFUSES in found:
            only_refuses = Stance.AGREES not in found and all(clause.says is not Says.NO for clause in said[:1])
            return Verdict(False, rest) if only_refuses and not _unsure(said) else Verdict(None)
        harmless = found <= {Stance.AGREES, Stance.ASKS, Stance.HARMLESS} and len(text) <= MAX_CHARACTERS
        agreed = Stance.AGREES in found or _okay_is_the_answer(said, found)
        return Verdict(True, rest) if harmless and agreed else Verdict(None)

    async def repair(self, text: str) -> Talk | None:
        """If the whole of `text` is about the exchange itself: `WAIT`, `REPEAT`, `EXPLAIN`, `CANCEL` or `THERE`."""
        said = clauses(text)
        if len(text) > MAX_CHARACTERS or not said:
            return None
        if "?" in text and (talk := _ONE_WORD_QUESTIONS.get(" ".join(dict.fromkeys(one.words for one in said)))):
            return talk
        parts = [one.words for one in said if one.says in (Says.OTHER, Says.UNSURE) or repair_of(one.words)]
        talks = [repair_of(part) for part in parts]
        if talks.count(None) > _MOST_CLAUSES_BY_MEANING:
            return None
        least = _LEAST_AFTER_A_REPAIR if any(talks) else _LEAST_AS_A_REPAIR
        for index, part in enumerate(parts):
            talks[index] = talks[index] or await self._repair_by_meaning(part, least)
            if talks[index] is None:
                return None
        # "Hang on, what do you mean?" wants the explanation.
        return next((talk for talk in reversed(talks) if talk is not Talk.WAIT), talks[0] if talks else None)

    async def _repair_by_meaning(self, words: str, least: float) -> Talk | None:
        if not 1 < len(words.split()) <= _LONGEST_REPAIR_WORDS or re.search(r"\d", words):
            return None
        match = await self._repairs.nearest(words)
        return match.label if match.similarity >= least and match.lead >= _LEAST_LEAD else None

    async def _stances_of(self, said: list[Clause]) -> list[Stance | None]:
        """None for a clause that takes no side."""
        stances: list[Stance | None] = []
        budget = _MOST_CLAUSES_BY_MEANING
        for index, clause in enumerate(said):
            stance = _ANSWERS.get(clause.says)
            if clause.says is Says.OTHER:
                stance = stance_of(clause.words, asking="?" in clause.text)
                if stance is None and stances and stances[-1] is Stance.ASKS and said[index - 1].text.endswith(","):
                    stance = Stance.HOLDS_BACK if is_negative(clause.words) else Stance.ASKS
                if stance is None:
                    budget -= 1
                    stance = await self._by_meaning(clause, Stance.AGREES in stances) if budget >= 0 else Stance.UNKNOWN
            stances.append(stance)
        return stances

    async def _by_meaning(self, clause: Clause, after_a_yes: bool) -> Stance:
        """Embeddings hardly tell a sentence from its denial, so the words must bear the label out."""
        match = await self._stances.nearest(clause.text.strip(" .,!").lower())
        least = _LEAST_AFTER_A_YES if after_a_yes else _LEAST_AS_THE_ANSWER
        if match.similarity < least or match.lead < _LEAST_LEAD or re.search(r"\d", clause.words):
            return Stance.UNKNOWN
        denies = is_negative(clause.words) and match.label in (Stance.AGREES, Stance.ASKS)
        states = match.label is Stance.ASKS and re.search(r"\b(?:is|are|was|its|has|my|our|new)\b", clause.words)
        return Stance.UNKNOWN if denies or states else match.label


def _unsure(said: list[Clause]) -> bool:
    return any(clause.says is Says.UNSURE for clause in said)


def _okay_is_the_answer(said: list[Clause], found: set[Stance | None]) -> bool:
    """It is in "Okay, thanks" and in "Okay. Where are you?", but not in "okay so what does it cost"."""
    okays = [clause for clause in said if clause.says is Says.OKAY]
    closed = any(clause.words.startswith("ok") and clause.text.endswith((".", "!")) for clause in okays)
    return bool(okays) and (not found or (closed and found == {Stance.ASKS}))
