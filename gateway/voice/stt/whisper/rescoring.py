"""A second look at words that came out like one of the agent's phrases, as "I smoke a" does for "iced mocha".

Greedy decoding has passed a phrase's first token before the rest of it can count. So the decoder is made to read the
phrase in that place, and the phrase stands if it fits the sound nearly as well.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from agent.language.en.words import FUNCTION_WORDS
from gateway.voice.stt.whisper.decoding import Decoded, Primed, Token, log_sum
from gateway.voice.stt.whisper.doubt import words_among
from gateway.voice.stt.whisper.model import KvCache, WhisperModel
from memory.text.figures import in_figures

LEAST_LIKENESS = 60
"""Of two sounds, from 0 to 100."""
LEAST_SURPRISE = 0.2
"""Words that the decoder was surer of than this, in nats, are left alone."""
ALLOWANCE = 5.5
"""How much less likely than the words heard a phrase may be, in nats."""
WORDS_HEARD, WORDS_MEANT, MOST_TRIES, TOKENS_AFTER = 4, 2, 4, 2
_SOUNDS = (
    (r"[^a-z]", ""),
    (r"c(?=[eiy])|z", "s"),
    (r"ph|v|th", "f"),
    (r"ch|sh|j", "X"),
    (r"[cqg]", "k"),
    (r"x", "ks"),
    (r"[hw]", ""),
    (r"b", "p"),
    (r"d", "t"),
    (r"m", "n"),
    (r"[aeiouy]+", "a"),
    (r"(.)\1+", r"\1"),
)
_ALSO_USUAL = frozenset({"i'd", "i'll", "i'm", "give", "make", "yes", "no", "not", "don't", "without"})


@dataclass(frozen=True)
class _Swap:
    start: int
    stop: int
    """Of the tokens to replace."""
    heard: str
    phrase: str
    likeness: float


class Rescorer:
    """For one set of English phrases."""

    def __init__(self, model: WhisperModel, phrases: Collection[str]) -> None:
        self._model = model
        self._own_words = {word for phrase in phrases for word in phrase.lower().split()} - FUNCTION_WORDS
        short = [
            phrase
            for phrase in phrases
            if 0 < len(words := phrase.lower().split()) <= WORDS_MEANT and words[-1] not in FUNCTION_WORDS
        ]
        self._sounds = {phrase: sound for phrase in short if len(sound := _sound_of(phrase)) > 3}

    def improve(self, decoded: Decoded, speech: Sequence[KvCache], primed: Primed) -> Sequence[Token]:
        """Blocks."""
        scored = [(self._gain(swap, decoded, speech, primed), swap) for swap in self._swaps(decoded.tokens)]
        chosen: dict[_Swap, float] = {}
        for gain, swap in sorted(scored, key=lambda each: -each[0] - each[1].likeness / 10):
            if gain > -ALLOWANCE and all(swap.stop <= other.start or swap.start >= other.stop for other in chosen):
                chosen[swap] = gain
        tokens = list(decoded.tokens)
        for swap in sorted(chosen, key=lambda each: -each.start):
            # "Sixty" may really have been said, where only sixteen is on offer.
            numbers = [re.findall(r"\d+", in_figures(words)) for words in (swap.heard, swap.phrase)]
            surprise = np.inf if numbers[0] and numbers[0] != numbers[1] else 0.0
            ids, place = self._tokens(swap), tokens[swap.start].place
            new = [Token(each, self._text(each), place, surprise, -chosen[swap] / len(ids)) for each in ids]
            tokens[swap.start : swap.stop] = new
        return tokens

    def _swaps(self, tokens: Sequence[Token]) -> list[_Swap]:
        found = words_among(tokens)
        words, plain = [word.text for word in found], self._own_words | FUNCTION_WORDS | _ALSO_USUAL
        odd = [word.text not in plain and word.surprise > LEAST_SURPRISE for word in found]
        swaps = []
        for first in range(len(words)):
            for end in range(first + 1, min(first + WORDS_HEARD, len(words)) + 1):
                heard = words[first:end]
                alike = self._alike(heard) if any(odd[first:end]) else []
                swaps += [_Swap(found[first].start, found[end - 1].stop, " ".join(heard), *each) for each in alike]
        return sorted(swaps, key=lambda swap: (-swap.likeness, -len(swap.phrase)))[:MOST_TRIES]

    def _alike(self, heard: Sequence[str]) -> list[tuple[str, float]]:
        """No phrase may swallow a word of the agent's own, or a "no"."""
        kept = {word for word in heard if word in self._own_words or word in ("no", "not", "don't", "without")}
        found = process.extract(
            _sound_of(" ".join(heard)), self._sounds, scorer=fuzz.ratio, score_cutoff=LEAST_LIKENESS, limit=2
        )
        return [
            (phrase, likeness)
            for _, likeness, phrase in found
            if kept <= set(phrase.lower().split()) and f" {phrase.lower()} " not in f" {' '.join(heard)} "
        ]

    def _gain(self, swap: _Swap, decoded: Decoded, speech: Sequence[KvCache], primed: Primed) -> float:
        """The log of how much likelier the phrase and the next few tokens are than what was heard in their place."""
        tokens, after = decoded.tokens, decoded.tokens[swap.stop : swap.stop + TOKENS_AFTER]
        wanted = [*self._tokens(swap), *(token.id for token in after)]
        last = tokens[swap.start - 1].id if swap.start else primed.opening[-1]
        memory = decoded.memory[: len(primed.prompt) + len(primed.opening) + swap.start - 1]
        logits = self._model.step([last, *wanted[:-1]], memory, self._model.in_window(*speech), len(wanted))[1]
        likelihood = sum(row[token] - log_sum(row) for row, token in zip(logits, wanted, strict=True))
        return float(likelihood + sum(token.plain_surprise for token in (*tokens[swap.start : swap.stop], *after)))

    def _tokens(self, swap: _Swap) -> list[int]:
        return self._model.tokens(f" {swap.phrase if swap.start else swap.phrase[:1].upper() + swap.phrase[1:]}")

    def _text(self, token: int) -> str:
        return str(self._model.tokenizer.decode([token]))


def _sound_of(words: str) -> str:
    """Roughly, with the consonants that a phone line confuses made one."""
    sound = words.lower()
    for spelling, said in _SOUNDS:
        sound = re.sub(spelling, said, sound)
    return sound
