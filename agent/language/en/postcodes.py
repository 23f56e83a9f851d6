"""Postcodes, typed or spelled aloud."""

import re
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import permutations, product
from math import prod

from agent.language.en.digits import digit_runs
from agent.language.en.mishearing import Weights, spellings_heard
from agent.language.en.spelling import RADIO_ALPHABET, spelled_tokens
from memory.text.figures import in_figures, plain

_LONGEST = 7
_DIGIT_COUNTS = {
    **dict.fromkeys(("AT", "AU", "BE", "CH", "DK", "NO", "NZ", "PH", "ZA"), 4),
    **dict.fromkeys(("DE", "ES", "FI", "FR", "IT", "MX", "MY", "SE", "US"), 5),
    **dict.fromkeys(("IN", "SG"), 6),
}
_BRITISH = re.compile(r"([A-Z]{1,2}\d[A-Z\d]?) ?(\d[A-Z]{2})")
_TWO_PARTS = {
    **dict.fromkeys(("GB", "GG", "IM", "JE"), _BRITISH),
    "CA": re.compile(r"([A-Z]\d[A-Z]) ?(\d[A-Z]\d)"),
    "IE": re.compile(r"([AC-FHKNPRTV-Y]\d[\dW]) ?([\dAC-FHKNPRTV-Y]{4})"),
    "NL": re.compile(r"(\d{4}) ?([A-Z]{2})"),
}
# Tells the postcode in "it's a S1 4AP" from the words around it.
_BRITISH_AREA = re.compile(
    r"(?:A[BL]|B[ABDHLNRST]?|C[ABFHMORTVW]|D[ADEGHLNTY]|E[CHNX]?|F[KY]|G[LUY]?|H[ADGPRSUX]|I[GMPV]|JE|K[ATWY]"
    r"|L[ADELNSU]?|M[EKL]?|N[EGNPRW]?|O[LX]|P[AEHLOR]|R[GHM]|S[AEGKLMNOPRSTWY]?|T[ADFNQRSW]|UB|W[ACDFNRSV]?|YO|ZE)\d"
)
_THIRD_PLACE, _FOURTH_PLACE = "ABCDEFGHJKPSTUW", "ABEHMNPRVWXY"
_FRESH_START = re.compile(r"\b(?:no|sorry|i mean|actually|rather|start again|(?:post)?code is|it is|that is)\b", re.I)
_MOST_TRIES = 3

# How a reading is weighed. See `mishearing` for what a weight is.
_LOST_CHARACTER = 0.05
_CUT_SHORT = 0.01
_UNRELATED = 0.001
"""How well any code explains a try. A reading counts for as much as it does better."""
_FLAWLESS = 0.7
_LEAST_WEIGHT = 0.15
_LEAST_SHARE = 0.6


def postcode_in(text: str, country: str, *, asked: bool = False) -> str | None:
    """The postcode as its post office writes it. Of two, the later one, which corrects the first.

    If one was `asked` for, words that sound like letters are read as letters, and a doubtful reading gives None.
    """
    if count := _DIGIT_COUNTS.get(country):
        lengths = (count, count + 4) if country == "US" else (count,)
        runs = [run for run in digit_runs(text) if len(run) in lengths] or re.findall(rf"\b\d{{{count}}}\b", text)
        return runs[-1][:count] if runs else None
    shape = _TWO_PARTS.get(country)
    if shape is None:
        written = re.findall(r"\b(?=[a-z-]*\d)[a-z\d-]{3,10}\b", plain(text))
        return written[-1].upper() if written else None
    if asked and shape is _BRITISH:
        return _typed_last(text) or _best_reading([text])
    for candidate in _spellings(text):
        if (parts := shape.fullmatch(candidate)) and (shape is not _BRITISH or _usualness(candidate) > 0.1):
            return " ".join(parts.groups())
    typed = re.findall(rf"\b{shape.pattern}\b", text.upper())
    return " ".join(typed[-1]) if typed else None


def postcode_from(tries: Sequence[str], country: str) -> str | None:
    """The postcode in the last of the answers to one question. The earlier ones fill its gaps and settle its doubts."""
    if not tries:
        return None
    if _TWO_PARTS.get(country) is not _BRITISH:
        return postcode_in(tries[-1], country, asked=True)
    # An earlier answer that gave a postcode was turned down, so it would only lead to the same one.
    unread = [text for text in tries[-_MOST_TRIES:-1] if not postcode_in(text, country, asked=True)]
    return _typed_last(tries[-1]) or _best_reading([*unread, tries[-1]])


def _typed_last(text: str) -> str | None:
    """A code that is written as one is taken as written, unless spelling goes on before or after it."""
    typed = re.search(rf"(?<!\b[B-Z] )(?<![\w'])(?<!\b[B-Z]-){_BRITISH.pattern}\b(?=\D*$)", text[-500:].upper())
    if not typed or re.search(r"(?<!')\b[B-HJ-Z]\b", typed.string[typed.end() :]):
        return None
    return None if re.search(r"\d", in_figures(typed.string[typed.end() :])) else " ".join(typed.groups())


def _best_reading(tries: Sequence[str]) -> str | None:
    heard = [spellings_heard(_last_start(text), _LONGEST) for text in tries]
    scores = {
        code: usualness * prod(1 + _fit(code, spellings) / _UNRELATED for spellings in heard)
        for code in _candidates(heard)
        if (usualness := _usualness(code))
    }
    best = max(sorted(scores), key=scores.__getitem__, default=None)
    if best is None or not _fit(best, heard[-1]):
        return None
    # Someone who spells a code and is heard without a flaw is not asked again because letters can be misheard.
    flawless = heard[-1].get(best, 0) >= _FLAWLESS and _usualness(best) > 0.1
    weighty = scores[best] >= _LEAST_WEIGHT / _UNRELATED
    sure = flawless or (weighty and scores[best] >= _LEAST_SHARE * sum(scores.values()))
    return f"{best[:-3]} {best[-3:]}" if sure else None


def _last_start(text: str) -> str:
    parts = _FRESH_START.split(text[-500:])
    return next((part for part in reversed(parts) if re.search(r"\d|\b[b-hj-z]\b(?<!'.)", in_figures(part))), text)


def _candidates(heard: Sequence[Weights]) -> set[str]:
    """What each try may have been, and the same with a gap filled from another try."""
    codes = {run for spellings in heard for run in spellings}
    likeliest = [nlargest(6, spellings, key=spellings.__getitem__) for spellings in heard]
    for runs, others in permutations(likeliest, 2):
        characters = set("".join(others))
        codes |= {run[:at] + each + run[at:] for run in runs for at in range(len(run) + 1) for each in characters}
        codes |= {
            run[:at] + other[-rest:] for run in runs for other in others for at in (2, 3, 4) for rest in (2, 3, 4)
        }
    return codes


def _fit(code: str, spellings: Weights) -> float:
    """How well the code explains a try, which may have lost a character, its start or its end."""
    lost = max(spellings.get(code[:at] + code[at + 1 :], 0) for at in range(len(code)))
    cut = max(spellings.get(part, 0) for at in range(2, len(code) - 1) for part in (code[:at], code[-at:]))
    return max(spellings.get(code, 0), _LOST_CHARACTER * lost, _CUT_SHORT * cut)


def _usualness(code: str) -> float:
    """1 for a code that keeps Royal Mail's rules for the letters in each place, and 0 for one that cannot be a code."""
    if not (parts := _BRITISH.fullmatch(code)) or not _BRITISH_AREA.match(code):
        return 0
    outward, inward = parts.groups()
    if outward[-1].isalpha() and outward[-1] not in (_THIRD_PLACE if len(outward) == 3 else _FOURTH_PLACE):
        return 0.02
    if set(inward) & set("IMOV"):
        return 0.02
    # No real code ends with C or K, or is like E07, but made-up ones are, and they are unlikely mishearings.
    return 0.3 if set(inward) & set("CK") or re.match(r"[A-Z]+0\d", outward) else 1


def _spellings(text: str) -> Iterator[str]:
    """Every way to read neighbouring words as one code, with no letter left over: latest first, then longest."""
    said = spelled_tokens(text)
    tokens = [[reading for reading in token if len(reading) <= _LONGEST] for token in said]
    for end in range(len(tokens), 0, -1):
        for start in range(max(0, end - _LONGEST), end):
            short = sum(min(map(len, token), default=_LONGEST + 1) for token in tokens[start:end]) <= _LONGEST
            beside = said[max(0, start - 1) : start] + said[end : end + 1]
            cut_off = any(re.fullmatch("[b-hj-z]", token[-1]) for token in beside)
            if short and not cut_off and _is_spelling([token[-1] for token in said[start:end]]):
                yield from ("".join(readings).upper() for readings in product(*tokens[start:end]))


def _is_spelling(words: Sequence[str]) -> bool:
    """ "See a 2 for a tea" is a sentence, though each word of it sounds like a letter or a digit."""
    return any(
        word in RADIO_ALPHABET or re.fullmatch(r"[b-hj-z]|[^\daeiou]{2}|[a-z]{1,2}\d\w*", word) for word in words[:2]
    )
