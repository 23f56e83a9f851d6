"""Letters and digits that are spelled aloud."""

import re
from string import ascii_lowercase

from agent.language.en.digits import REPEATS, SOUND_ALIKES
from memory.text.figures import in_figures

_RADIO_WORDS = (
    "alpha|alfa bravo charlie delta echo foxtrot golf hotel india juliet|juliett kilo lima mike november oscar papa "
    "quebec romeo sierra tango uniform victor whiskey|whisky xray yankee zulu"
)
_LETTER_NAMES = (
    "ay|eh be|bee see|sea|cee dee ee ef|eff gee aitch|haitch eye jay kay el|ell em en oh pee|pea queue|cue are "
    "es|ess tea|tee you vee doubleyou ex why zed|zee"
)
RADIO_ALPHABET, _NAMED = (
    {word: letter for letter, words in zip(ascii_lowercase, alphabet.split(), strict=True) for word in words.split("|")}
    for alphabet in (_RADIO_WORDS, _LETTER_NAMES)
)
LETTERS = RADIO_ALPHABET | _NAMED
_AS_IN = re.compile(r"\b([a-z]),? (?:for|as in|like) \1[a-z]{2,}")
_HESITATION = re.compile(r"\b(?:um|uh|erm|space|dash|hyphen|capital)\b")


def spelled_words(text: str) -> list[str]:
    """The words, with "M for mother" as "m" and without hesitations."""
    figures = in_figures(re.sub(r"\b([oO]) ", r"\1, ", text))  # Or "S O one" would be "s 01".
    words = re.sub(r"\bx[ -]ray\b", "xray", figures).replace("fox trot", "foxtrot")
    words = re.sub(r"\bdouble[ -](?:you|u)\b", "w", _HESITATION.sub(" ", _AS_IN.sub(r"\1", words)))
    return re.findall(r"[a-z0-9']+", words)


def spelled_tokens(text: str) -> list[tuple[str, ...]]:
    """For each word, what it may stand for, likeliest first: "oh" is ("o", "0", "oh")."""
    tokens: list[tuple[str, ...]] = []
    repeat = 1
    for word in spelled_words(text):
        if word in REPEATS:
            repeat = REPEATS[word]
            continue
        readings = (LETTERS.get(word), "0" if word in ("o", "oh") else SOUND_ALIKES.get(word), word)
        tokens.append(tuple(reading[0] * repeat + reading[1:] for reading in readings if reading))
        repeat = 1
    return tokens
