"""Postcodes, typed or spelled aloud."""

import re
from collections.abc import Iterator
from itertools import product

from agent.language.en.digits import digit_runs
from agent.language.en.spelling import spelled_tokens
from memory.text.figures import plain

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


def postcode_in(text: str, country: str) -> str | None:
    """The postcode as its post office writes it. Of two, the later one, which corrects the first."""
    if count := _DIGIT_COUNTS.get(country):
        lengths = (count, count + 4) if country == "US" else (count,)
        runs = [run for run in digit_runs(text) if len(run) in lengths] or re.findall(rf"\b\d{{{count}}}\b", text)
        return runs[-1][:count] if runs else None
    shape = _TWO_PARTS.get(country)
    if shape is None:
        written = re.findall(r"\b(?=[a-z-]*\d)[a-z\d-]{3,10}\b", plain(text))
        return written[-1].upper() if written else None
    for candidate in _spellings(text):
        if (parts := shape.fullmatch(candidate)) and (shape is not _BRITISH or _BRITISH_AREA.match(candidate)):
            return " ".join(parts.groups())
    typed = re.findall(rf"\b{shape.pattern}\b", text.upper())
    return " ".join(typed[-1]) if typed else None


def _spellings(text: str) -> Iterator[str]:
    """Every way to read neighbouring words as one code: the latest first, then the longest."""
    tokens = [[reading for reading in token if len(reading) <= _LONGEST] for token in spelled_tokens(text)]
    for end in range(len(tokens), 0, -1):
        for start in range(max(0, end - _LONGEST), end):
            if sum(min(map(len, token), default=_LONGEST + 1) for token in tokens[start:end]) <= _LONGEST:
                yield from ("".join(readings).upper() for readings in product(*tokens[start:end]))
