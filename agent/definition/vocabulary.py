"""The words that speech recognition should expect on this agent's line."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from agent.knowledge.passage import Passage
from agent.language.en.words import FUNCTION_WORDS, words_in
from agent.tools.arguments import arguments_of, in_words
from agent.tools.decorator import Tool

MAX_TELLING_WORDS = 20
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*")


def vocabulary_of(listed: Sequence[str], tools: Sequence[Tool], passages: Sequence[Passage]) -> tuple[str, ...]:
    """Most telling first, since a recogniser's prompt is short: a phrase that adds no new word is left out."""
    choices = [
        in_words(choice)
        for tool in tools
        for argument in arguments_of(tool.arguments)
        for choice in argument.choices
        if isinstance(choice, str)
    ]
    questions = [example for tool in tools for example in tool.examples] + [passage.title for passage in passages]
    names = Counter(name for question in questions for name in _PROPER_NAME.findall(question))
    words = Counter(
        word for question in questions for word in words_in(question) if word not in FUNCTION_WORDS and len(word) > 3
    )
    telling = [word for word, count in words.most_common(MAX_TELLING_WORDS) if count > 1 and word.isalpha()]
    proper = [name for name, _ in names.most_common(MAX_TELLING_WORDS)]
    return tuple(_adding_words([*listed, *choices, *telling, *proper], keep=listed))


def _adding_words(phrases: Iterable[str], keep: Sequence[str]) -> Iterable[str]:
    seen: set[str] = set()
    for phrase in dict.fromkeys(phrases):
        if phrase in keep or not seen.issuperset(words_in(phrase)):
            seen.update(words_in(phrase))
            yield phrase
