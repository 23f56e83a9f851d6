"""How well a sentence matches each thing that an agent can do or answer, given the sentence's vector."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from agent.brains.local.intents import Encode, Guess, Intents
from agent.brains.local.tool_wording import ToolWording
from agent.knowledge.index import Hit
from agent.knowledge.passage import Passage
from agent.language.en import sentence_form, small_talk
from agent.language.en.small_talk import Talk
from agent.language.en.words import content_stems
from agent.tools.arguments import in_words
from agent.tools.decorator import Tool
from agent.understanding.values import ValueReader
from memory.embeddings.embedder import Vectors

LOOK_UP = "look_up_records"
RECALL = "recall_conversations"
AS_AN_EXAMPLE = 0.9
"""A similarity at which the sentence says what an example says."""
_CLEARLY = 0.75

# A match is sure from the first figure of each pair, and offered with "did you mean" from the second.
_TOOL_SCORE = (0.4, 0.31)
_TOOL_SIMILARITY = (0.31, 0.3)
_KNOWLEDGE_SIMILARITY = (0.44, 0.38)
_GENERAL_SCORE, _GENERAL_SIMILARITY = 0.5, 0.5
_CLEAR_SCORE, _CLEAR_LEAD = 0.65, 0.35
_CLEAR_ANSWER, _CLEAR_ANSWER_LEAD = 0.65, 0.12
_SAME_TALK_SCORE = 0.5
_OWN_ADVANTAGE = 0.06
"""On a near tie, the agent's own tool or knowledge beats what every agent has."""
_FORM_ADVANTAGE = 0.05
"""A question leans to knowledge, and anything else to a tool."""
_SURE_ADVANTAGE = 0.25
_PER_LETTER_OF_A_CHOICE = 0.02
_MOST_FOR_CHOICES = 0.35
_LIFTED_AT_MOST = 0.65
_FOR_A_VALUE, _FOR_SEVERAL_VALUES = 0.08, 0.12
_FOR_UNDOING = 0.2
_TOOLS_WEIGHED = 4


@dataclass(frozen=True)
class Match:
    target: Tool | Passage | Talk
    similarity: float
    sure: bool
    advantage: float = 0.0
    clear: bool = False
    """Nothing else of its kind comes near."""

    @property
    def rank(self) -> float:
        return self.similarity + self.advantage + _SURE_ADVANTAGE * self.sure


class Matcher:
    def __init__(self, readers: Mapping[str, ValueReader], encode: Encode) -> None:
        """Blocks."""
        self._readers = readers
        tools = [reader.tool for reader in readers.values()]
        general = {tool.name: list(tool.examples) for tool in tools if tool.built_in and tool.examples}
        general |= {f"talk {talk}": examples for talk, examples in small_talk.EXAMPLES.items()}
        self._general = Intents(general, encode, small_talk.OFF_TOPIC)
        own = {tool.name: _examples(tool) for tool in tools if not tool.built_in}
        others = [*small_talk.OFF_TOPIC, *(example for examples in general.values() for example in examples)]
        self._own = Intents(own, encode, others)
        self._taken_over = {talk for talk in Talk if self._has_own_tools(small_talk.EXAMPLES[talk], encode)}
        self._wordings = {
            name: ToolWording(readers[name].tool, examples, readers[name].arguments) for name, examples in own.items()
        }
        self._choices = set().union(*(wording.choices for wording in self._wordings.values()))

    def matches(self, text: str, vector: Vectors, hits: Sequence[Hit], now: datetime) -> list[Match]:
        """Best first: at most one each of the agent's own tools, its knowledge, and what every agent has."""
        passage, general = _passage(text, hits), self._anyones(text, vector)
        rival_words = self._choices.union(content_stems(hits[0].passage.title) if hits and passage else ())
        own = self._own_tool(text, vector, rival_words, now)
        if own and own.sure and general and isinstance(general.target, Talk) and general.target in self._taken_over:
            general = None
        if own and own.sure and _asks_to_undo(text):
            passage = None
            if general and general.target is Talk.CANCEL and self._choices.intersection(content_stems(text)):
                general = None
        if LOOK_UP in self._readers and sentence_form.asks_about_their_own(text):
            # "What time is my visit?" is as near to "move my visit" as to "when is my appointment?".
            if own and self._would_write(own):
                own = None
            if not own and (general is None or _is_look_up(general)):
                general = self._at_least_clearly(LOOK_UP, general)
        elif general and _is_look_up(general) and general.similarity < AS_AN_EXAMPLE:
            # And "make a booking" is as near to it, and so is "when is the clinic open?".
            asks_anew = own and own.sure and not sentence_form.is_inquiry(text)
            if asks_anew or (passage and passage.sure and sentence_form.is_impersonal(text)):
                general = None
        # The topic in "what did we say about the boiler?" draws the sentence away from every example.
        if RECALL in self._readers and sentence_form.asks_about_earlier_talk(text) and not _is_look_up(general):
            general = self._at_least_clearly(RECALL, general)
        return sorted(filter(None, (own, passage, general)), key=lambda match: -match.rank)

    def _would_write(self, match: Match) -> bool:
        """Unless its own examples ask about what the customer has."""
        tool = match.target
        if not isinstance(tool, Tool) or not tool.writes or match.similarity >= AS_AN_EXAMPLE:
            return False
        return not any(map(sentence_form.asks_about_their_own, tool.examples))

    def _at_least_clearly(self, name: str, match: Match | None) -> Match:
        return Match(self._readers[name].tool, max(_CLEARLY, match.similarity if match else 0), sure=True)

    def _has_own_tools(self, examples: list[str], encode: Encode) -> bool:
        """The agent has tools written for this very small talk."""
        guesses = [self._own.guess(*pair, 1) for pair in zip(examples, encode(examples), strict=True)]
        tools = Counter(guess[0].name for guess in guesses if guess and guess[0].score >= _SAME_TALK_SCORE)
        return 3 * max(tools.values(), default=0) >= len(examples)

    def _own_tool(self, text: str, vector: Vectors, rival_words: set[str], now: datetime) -> Match | None:
        guesses = self._own.guess(text, vector, _TOOLS_WEIGHED)
        readers = [self._readers[guess.name] for guess in guesses]
        values = {one.tool.name: one.mentioned(text, now) if one.arguments else {} for one in readers}
        guesses = sorted((self._lifted(one, text, values[one.name]) for one in guesses), key=lambda one: -one.score)
        if not guesses:
            return None
        best = guesses[0]
        tool = self._readers[best.name].tool
        sure, likely = (best.score >= _TOOL_SCORE[bar] and best.similarity >= _TOOL_SIMILARITY[bar] for bar in (0, 1))
        if sure and tool.writes and best.similarity < AS_AN_EXAMPLE:
            wording = self._wordings[best.name]
            sure = not wording.is_near_miss(text, best.similarity, rival_words, has_values=bool(values[best.name]))
        return Match(tool, best.similarity, sure, _OWN_ADVANTAGE, _is_clear(guesses)) if likely else None

    def _lifted(self, guess: Guess, text: str, values: Mapping[str, float]) -> Guess:
        """Naming a tool's values counts for it, since no list of examples names them all."""
        if _asks_to_undo(text) and self._readers[guess.name].tool.writes:
            # Embeddings put "cancel the repair" nearer to "book a repair" than to "cancel my visit".
            return Guess(guess.name, guess.score + _FOR_UNDOING * self._wordings[guess.name].undoes, guess.similarity)
        letters = sum(values.values()) / (2 if sentence_form.asks_for_information(text) else 1)
        bonus = min(_PER_LETTER_OF_A_CHOICE * letters, _MOST_FOR_CHOICES) + _FOR_A_VALUE * bool(values)
        # One value is enough for the tool to be taken, but not to outdo an answer that is closely matched.
        similarity = max(guess.similarity, min(guess.similarity + bonus, _LIFTED_AT_MOST))
        several = _FOR_SEVERAL_VALUES if len(values) > 1 else 0
        return Guess(guess.name, guess.score + bonus + several, similarity + several)

    def _anyones(self, text: str, vector: Vectors) -> Match | None:
        guess, _ = guesses = self._general.guess(text, vector, 2)
        if guess.score < _GENERAL_SCORE or guess.similarity < _GENERAL_SIMILARITY:
            return None
        reader = self._readers.get(guess.name)
        target = reader.tool if reader else Talk(guess.name.removeprefix("talk "))
        return Match(target, guess.similarity, sure=True, clear=_is_clear(guesses))


def _passage(text: str, hits: Sequence[Hit]) -> Match | None:
    if not hits or hits[0].similarity < _KNOWLEDGE_SIMILARITY[1]:
        return None
    lean = _FORM_ADVANTAGE * (1 if sentence_form.is_inquiry(text) else -1)
    best, sure = hits[0], hits[0].similarity >= _KNOWLEDGE_SIMILARITY[0]
    rival = max((hit.similarity for hit in hits if hit.passage.text != best.passage.text), default=0)
    clear = best.similarity >= max(_CLEAR_ANSWER, rival + _CLEAR_ANSWER_LEAD)
    return Match(best.passage, best.similarity, sure, _OWN_ADVANTAGE + lean, clear)


def _asks_to_undo(text: str) -> bool:
    return sentence_form.undoes(text) and not sentence_form.is_inquiry(text)


def _is_clear(guesses: Sequence[Guess]) -> bool:
    best, *others = guesses
    return best.score >= _CLEAR_SCORE and all(best.score - other.score >= _CLEAR_LEAD for other in others)


def _is_look_up(match: Match | None) -> bool:
    return bool(match and isinstance(match.target, Tool) and match.target.name == LOOK_UP)


def _examples(tool: Tool) -> list[str]:
    return list(dict.fromkeys([*tool.examples, in_words(tool.name), tool.description.split("\n\n")[0]]))
