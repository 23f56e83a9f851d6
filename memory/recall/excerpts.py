"""Cutting a long episode down to the part that bears on a question, so that the MEMORY block has room for several."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory.embeddings.word_vectors import WordVectors
from memory.recall import ranking
from memory.recall.search import Item
from memory.text.sentences import sentences_of

WHOLE_CHARACTERS = 600
"""An episode up to this long is left as it is."""
EXCERPT_CHARACTERS = 300
MAX_SENTENCES = 60
_LEAST_SHARE = 0.15
"""Of the question's words. With less, the question is about no one part of the episode."""
_NEARLY_AS_GOOD = 0.7
_NO_SUBJECT = re.compile(
    r"\b(?:wh(?:at|en|ere|ich|o|y)|how|d(?:o|oes|id)|is|are|was|were|ha(?:s|ve|d)|[cw]ould|can|i|me|my|we|us|you|your"
    r"|an?|the|to|of|about|in|on|for|it|that|please|last time|before|earlier|again"
    r"|(?:discuss|talk|ask|chat|remind|remember|mention)(?:ed|ted|ing)?|say|said|tell|told|spoke|conversation)\b",
    re.IGNORECASE,
)
"""Words that only frame a question about the past."""


def excerpts(items: Sequence[Item], question: str, words: WordVectors) -> list[Item]:
    """Blocks. The items in their order, each long episode with only its best sentences and those that name a record."""
    long = {item: sentences_of(item.text)[:MAX_SENTENCES] for item in items if len(item.text) > WHOLE_CHARACTERS}
    subject = " ".join(re.findall(r"\w+", _NO_SUBJECT.sub("", question)))
    if not (long and subject):
        return list(items)
    shares = ranking.like_share(words.match(subject, [sentence for each in long.values() for sentence in each]))
    ends = np.cumsum([len(sentences) for sentences in long.values()])
    cut = {item: _excerpt(item, long[item], own) for item, own in zip(long, np.split(shares, ends), strict=False)}
    return [cut.get(item, item) for item in items]


def _excerpt(item: Item, sentences: Sequence[str], shares: ranking.Scores) -> Item:
    first, *others = ranking.best(shares, len(sentences))
    if shares[first] < _LEAST_SHARE:
        return item
    kept, room = {first}, EXCERPT_CHARACTERS - len(sentences[first])
    for index in others:
        if shares[index] >= _NEARLY_AS_GOOD * shares[first] and len(sentences[index]) <= room:
            kept.add(index)
            room -= len(sentences[index])
    kept |= {index for index, each in enumerate(sentences) if any(one in each for one in item.record_references)}
    return replace(item, text=" ".join(sentences[index].strip() for index in sorted(kept)))
