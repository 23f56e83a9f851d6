"""The sentences of an episode."""

import re

_SENTENCE_END = re.compile(r'(?<=[.!?] )(?=[A-Z])|(?<=[.!?]" )(?=[A-Z])|(?<=\n)')


def sentences_of(text: str) -> list[str]:
    """They join up to the text again. A quotation stays whole."""
    sentences: list[str] = []
    for piece in _SENTENCE_END.split(text):
        within_quotes = sentences and sentences[-1].count('"') % 2 and not sentences[-1].endswith("\n")
        sentences.append(sentences.pop() + piece if within_quotes else piece)
    return sentences
