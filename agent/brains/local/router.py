"""What a sentence is for: one of the agent's tools, its knowledge, a built-in tool, or small talk."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agent.brains.local.intents import Guess, Intents
from agent.knowledge.index import KnowledgeIndex
from agent.knowledge.passage import Passage, sentences
from agent.knowledge.vectors import VectorCache
from agent.language.en import sentence_form, small_talk
from agent.language.en.small_talk import Talk
from agent.tools.arguments import Argument, in_words
from agent.tools.decorator import Tool
from agent.understanding.models import SmallModels
from agent.understanding.values import ValueReader
from memory.embeddings.embedder import Vectors

MAX_CHARACTERS = 600
LOOK_UP = "look_up_records"
RECALL = "recall_conversations"
AS_AN_EXAMPLE = 0.9
"""A similarity at which the sentence says what an example says."""

# A route is taken from the first figure of each pair, and offered with "did you mean" from the second.
_TOOL_SCORE = (0.34, 0.29)
_TOOL_SIMILARITY = (0.33, 0.31)
_KNOWLEDGE_SIMILARITY = (0.43, 0.36)
_GENERAL_SIMILARITY = 0.62
_OWN_ADVANTAGE = 0.06
"""On a near tie, the agent's own tool or knowledge beats what every agent has."""
_FORM_ADVANTAGE = 0.05
"""A question leans to knowledge, and a request to a tool."""
_PER_LETTER_OF_A_CHOICE = 0.02
_MOST_FOR_CHOICES = 0.35
_LIFTED_AT_MOST = 0.65
_FOR_SEVERAL_VALUES = 0.12
_THEIR_OWN_SIMILARITY = 0.75
_MOST_SENTENCES = 3
_MOST_CHOICES_BY_MEANING = 30
_CHOICE_SIMILARITY, _CHOICE_MARGIN = 0.3, 0.06


@dataclass(frozen=True)
class Route:
    target: Tool | Passage | Talk
    similarity: float
    sure: bool


class Router:
    def __init__(
        self, slots: Mapping[str, ValueReader], knowledge: KnowledgeIndex, vectors: VectorCache, models: SmallModels
    ) -> None:
        """Blocks."""
        self._slots = slots
        self._knowledge = knowledge
        self._embedder = models.embedder
        tools = [one.tool for one in slots.values()]
        general = {tool.name: list(tool.examples) for tool in tools if tool.built_in and tool.examples}
        general |= {f"talk {talk}": examples for talk, examples in small_talk.EXAMPLES.items()}
        self._general = Intents(general, vectors, small_talk.OFF_TOPIC)
        others = [*small_talk.OFF_TOPIC, *(example for examples in general.values() for example in examples)]
        self._own = Intents({tool.name: _examples(tool) for tool in tools if not tool.built_in}, vectors, others)
        self._taken_over = {talk for talk in Talk if self._has_own_tools(small_talk.EXAMPLES[talk], vectors)}
        self._choices = {
            argument.choices: vectors.encode([in_words(choice) for choice in argument.choices])
            for one in slots.values()
            for argument in one.arguments.values()
            if 1 < len(argument.choices) <= _MOST_CHOICES_BY_MEANING
        }

    async def route(self, text: str, now: datetime) -> Route | None:
        """If the whole is unclear, one of its sentences may not be: people explain before they ask."""
        text = text[:MAX_CHARACTERS]
        best = await self._route(text, now)
        # The topic in "what did we say about the boiler?" draws the sentence away from every example.
        if RECALL in self._slots and sentence_form.asks_about_earlier_talk(text) and not _is_certain(best):
            return Route(self._slots[RECALL].tool, _THEIR_OWN_SIMILARITY, sure=True)
        if (best is None or not best.sure) and len(parts := sentences(text)) > 1:
            for part in reversed(parts[-_MOST_SENTENCES:]):
                route = await self._route(part, now)
                if route and route.sure and not isinstance(route.target, Talk):
                    return route
        return best

    async def nearest_choice(self, text: str, argument: Argument) -> Any | None:
        """The choice that stands out as meaning what was said: "it's broken" for "repair"."""
        if argument.choices not in self._choices:
            return None
        cosines = self._choices[argument.choices] @ await self._embedder.embed_question(text[:MAX_CHARACTERS])
        second, best = sorted(cosines)[-2:]
        stands_out = best >= _CHOICE_SIMILARITY and best - second >= _CHOICE_MARGIN
        return argument.choices[cosines.argmax()] if stands_out else None

    def _has_own_tools(self, examples: list[str], vectors: VectorCache) -> bool:
        """The agent has tools written for this very small talk."""
        guesses = [self._own.guess(*pair, 1) for pair in zip(examples, vectors.encode(examples), strict=True)]
        return 2 * sum(guess[0].similarity >= _GENERAL_SIMILARITY for guess in guesses if guess) >= len(examples)

    async def _route(self, text: str, now: datetime) -> Route | None:
        vector = await self._embedder.embed_question(text)
        own, general = self._own_tool(text, vector, now), self._anyones(text, vector)
        if own and own.sure and general and isinstance(general.target, Talk) and general.target in self._taken_over:
            general = None
        if LOOK_UP in self._slots and sentence_form.asks_about_their_own(text) and _would_change_something(own):
            own = None
            if general is None or general.target is self._slots[LOOK_UP].tool:
                similarity = max(_THEIR_OWN_SIMILARITY, general.similarity if general else 0)
                general = Route(self._slots[LOOK_UP].tool, similarity, sure=True)
        lean = _FORM_ADVANTAGE * (-1 if sentence_form.is_request(text) else sentence_form.is_question(text))
        passage = self._passage(text, vector)
        # "When is the clinic open?" is as near to "when is my appointment?" as to "what are your hours?".
        if passage and passage.sure and _is_tool(general, LOOK_UP) and sentence_form.is_impersonal(text):
            general = None
        ranked = [(own, _OWN_ADVANTAGE), (passage, _OWN_ADVANTAGE + lean), (general, 0.0)]
        routes = [(route.sure, route.similarity + advantage, route) for route, advantage in ranked if route]
        return max(routes, key=lambda entry: entry[:2])[2] if routes else None

    def _own_tool(self, text: str, vector: Vectors, now: datetime) -> Route | None:
        guesses = [self._with_values(guess, text, now) for guess in self._own.guess(text, vector, 3)]
        if not guesses:
            return None
        best = max(guesses, key=lambda guess: guess.score)
        tool = self._slots[best.name].tool
        sure, likely = (best.score >= _TOOL_SCORE[bar] and best.similarity >= _TOOL_SIMILARITY[bar] for bar in (0, 1))
        # Embeddings put "cancel my booking" and "what is a booking?" right beside "make a booking".
        for form in (sentence_form.undoes, sentence_form.asks_what_it_is):
            if tool.writes and form(text) and not any(map(form, _examples(tool))):
                sure = False
        return Route(tool, best.similarity, sure) if likely else None

    def _with_values(self, guess: Guess, text: str, now: datetime) -> Guess:
        """Naming a tool's values counts for it, since no list of examples names them all."""
        slots = self._slots[guess.name]
        if not slots.arguments:
            return guess
        named = slots.mentioned(text, now)
        letters = sum(named.values()) / (2 if sentence_form.asks_for_information(text) else 1)
        bonus = min(_PER_LETTER_OF_A_CHOICE * letters, _MOST_FOR_CHOICES)
        # One word is enough for the tool to be taken, but not to outdo an answer that is closely matched.
        similarity = max(guess.similarity, min(guess.similarity + bonus, _LIFTED_AT_MOST))
        several = _FOR_SEVERAL_VALUES if len(named) > 1 else 0
        return Guess(guess.name, guess.score + bonus + several, similarity + several)

    def _passage(self, text: str, vector: Vectors) -> Route | None:
        hits = self._knowledge.search(text, vector, 1)
        if not hits or hits[0].similarity < _KNOWLEDGE_SIMILARITY[1]:
            return None
        return Route(hits[0].passage, hits[0].similarity, hits[0].similarity >= _KNOWLEDGE_SIMILARITY[0])

    def _anyones(self, text: str, vector: Vectors) -> Route | None:
        guess = self._general.guess(text, vector, 1)[0]
        if guess.similarity < _GENERAL_SIMILARITY:
            return None
        target = self._slots[guess.name].tool if guess.name in self._slots else Talk(guess.name.removeprefix("talk "))
        return Route(target, guess.similarity, sure=True)


def _is_tool(route: Route | None, name: str) -> bool:
    return bool(route and isinstance(route.target, Tool) and route.target.name == name)


def _is_certain(route: Route | None) -> bool:
    return bool(route and route.sure and (route.similarity >= AS_AN_EXAMPLE or _is_tool(route, LOOK_UP)))


def _would_change_something(route: Route | None) -> bool:
    return bool(route and isinstance(route.target, Tool) and route.target.writes and route.similarity < AS_AN_EXAMPLE)


def _examples(tool: Tool) -> list[str]:
    return list(dict.fromkeys([*tool.examples, in_words(tool.name), tool.description.split("\n\n")[0]]))
