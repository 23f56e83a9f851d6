"""How far Whisper's own words are to be trusted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.language.en.words import FUNCTION_WORDS
from gateway.voice.stt.whisper.decoding import Token

DOUBTFUL, DOUBTFUL_UNAIDED = 1.5, 3.0
"""In nats a word: with the leaning towards the agent's vocabulary, and without it."""
NOTICEABLE, UNSURE = 0.3, 0.8
"""A word's surprise that counts, and the total at which a better model would be worth asking."""


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case, without punctuation."""
    start: int
    stop: int
    """Of its tokens."""
    surprise: float
    plain_surprise: float


def words_among(tokens: Sequence[Token]) -> list[Word]:
    spans: list[tuple[int, int]] = []
    for at, token in enumerate(tokens):
        if re.search(r"\w", token.text) and (token.text.startswith(" ") or not spans):
            spans.append((at, at + 1))
        elif re.search(r"\w", token.text):
            spans[-1] = (spans[-1][0], at + 1)
    return [
        Word(
            "".join(token.text for token in tokens[start:stop]).strip().lower(),
            start,
            stop,
            sum(token.surprise for token in tokens[start:stop]),
            sum(token.plain_surprise for token in tokens[start:stop]),
        )
        for start, stop in spans
    ]


def is_doubtful(words: Sequence[Word]) -> bool:
    """Any first word is a surprise, so that one is not judged."""
    return any(
        word.text not in FUNCTION_WORDS and (word.surprise > DOUBTFUL or word.plain_surprise > DOUBTFUL_UNAIDED)
        for word in words[1:]
    )


def is_unsure(words: Sequence[Word]) -> bool:
    return sum(word.surprise for word in words if word.surprise > NOTICEABLE) > UNSURE
