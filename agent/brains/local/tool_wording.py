"""Whether a sentence that is on a tool's subject asks for something else. Vectors show the subject, and little more."""

from collections.abc import Mapping, Sequence

from agent.language.en import sentence_form
from agent.language.en.words import FUNCTION_WORDS, content_stems, stem, words_in
from agent.tools.arguments import Argument, in_words
from agent.tools.decorator import Tool

_INQUIRY_SIMILARITY = 0.75
_SWAPPED_SIMILARITY = 0.62
"""Below these, a word that the examples lack has changed the meaning."""
_ARTICLES = ("a", "an", "the")


class ToolWording:
    def __init__(self, tool: Tool, examples: Sequence[str], arguments: Mapping[str, Argument]) -> None:
        choices = [in_words(choice) for argument in arguments.values() for choice in argument.choices]
        self.choices = set(content_stems(" ".join(choices)))
        self.undoes = any(map(sentence_form.undoes, examples))
        self._words = self.choices.union(content_stems(" ".join([*examples, *map(in_words, arguments)])))
        self._lead_ins = {lead_in for example in examples for lead_in, _ in _with_lead_ins(example)}
        self._belongings = {thing for example in examples for thing in _belongings(example)}
        self._answers_questions = 3 * sum(map(sentence_form.is_inquiry, examples)) >= len(examples)
        self._reads_back = tool.confirm

    def is_near_miss(self, text: str, similarity: float, rival_words: set[str], *, has_values: bool) -> bool:
        """`rival_words` are those that the agent uses for something else, which tell more than unknown ones."""
        if sentence_form.undoes(text) and not self.undoes:
            return True
        if sentence_form.asks_what_it_is(text) and not self._answers_questions:
            return True
        strange = {word for word in content_stems(text) if word.isalpha()} - self._words
        if has_values or not strange:
            return False
        if sentence_form.is_inquiry(text) and not self._answers_questions:
            return similarity < _INQUIRY_SIMILARITY or bool(strange & rival_words)
        # "My car has broken down" is an example with something else of theirs.
        if self._belongings and strange.intersection(_belongings(text)):
            return self._belongings.isdisjoint(content_stems(text))
        if self._reads_back or similarity >= _SWAPPED_SIMILARITY:  # A read-back is a question already.
            return False
        # "A quote for a roof" is an example with another thing in place of the tool's own.
        return any(lead_in in self._lead_ins and word in strange for lead_in, word in _with_lead_ins(text))


def _belongings(text: str) -> list[str]:
    """The thing that a sentence begins by calling theirs."""
    words = words_in(text)
    return [stem(words[1])] if len(words) > 2 and words[0] in ("my", "our") else []


def _with_lead_ins(text: str) -> list[tuple[tuple[str, str], str]]:
    """Each telling word, after the two words before it if one of those is telling too."""
    words = ["", *(word for word in words_in(text) if word not in _ARTICLES)]
    return [
        ((first, second), stem(word))
        for first, second, word in zip(words, words[1:], words[2:], strict=False)
        if word not in FUNCTION_WORDS and {first, second} - FUNCTION_WORDS - {""}
    ]
