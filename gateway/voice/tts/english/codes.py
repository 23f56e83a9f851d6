"""What is spelt out: addresses on the internet, postcodes, references and groups of digits."""

import re

from gateway.voice.tts.digit_groups import DIGIT_GROUPS, groups_of
from gateway.voice.tts.english.words import Match, Rule, spell

_IN_ADDRESSES = {".": "dot", "@": "at", "-": "dash", "_": "underscore", "+": "plus", "/": "slash", "uk": "U K"}
_IS = r"(?:(?: is| was|:)? |(?<=#))"
_NOT_AN_AMOUNT = r"(?![\w%]|[.,:/]\d)"
_LABEL = (
    r"(?:pass|post|zip )?code|pin|otp|cvv|zip|extension|reference|ending(?: in| with)?|ends (?:in|with)|"
    r"last (?:four|4)(?: digits)?(?: are)?|"
    r"(?:account|order|booking|ticket|invoice|policy|card|customer|member|membership|"
    r"tracking|serial|phone) (?:number|#)"
)


def _address(address: str) -> str:
    parts = re.findall(r"[^\W\d_]+|.", address)
    return " ".join(_IN_ADDRESSES.get(part) or (spell(part.upper()) if len(part) == 1 else part) for part in parts)


def _url(match: Match) -> str:
    """A path is said only if someone could write it down."""
    path = (match[2] or "").rstrip("/")
    return _address(match[1] + (path if re.fullmatch(r"(?:/[a-z-]{1,20}){1,2}", path) else ""))


def _digits(written: str) -> str:
    return "plus " * written.startswith("+") + ", ".join(map(spell, groups_of(written)))


def _keys(match: Match) -> str:
    return " ".join(key if key in "*#" else spell(key) for key in match[0].replace(" × ", "*"))


ADDRESSES: list[Rule] = [
    (r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", lambda m: _address(m[0])),
    (r"(?:https?://(?:www\.)?|\bwww\.)([\w.-]*\w)(\S*[\w/])?", _url),
    (r"\b([a-z\d-]+(?:\.[a-z\d-]+){0,3}\.(?:com|org|net|uk|io))\b(/\S*\w)?", _url),
]
LABELLED: list[Rule] = [
    (r"(?<![\w*])\*\d+(?: × \d+)*#?|\b\d+#(?!\w)", _keys),
    (rf"(?i)\b(sort code{_IS})(\d\d)[ .–-]?(\d\d)[ .–-]?(\d\d)\b", lambda m: m[1] + _digits(" ".join(m.groups()[1:]))),
    (
        rf"(?i)\b((?:{_LABEL}){_IS})((?=\d[ -]?\d[ -]?\d)\d+(?:[ -]\d+)*){_NOT_AN_AMOUNT}",
        lambda m: m[1] + _digits(m[2]),
    ),
    (
        rf"(?i)\b((?:call|calling|dial|ring|phone|text|nhs|(?:on|or)(?= 9| 11[12])) )"
        rf"(999|911|11[129]|10[15]|988|[2-8]11){_NOT_AN_AMOUNT}",
        lambda m: m[1] + _digits(m[2]),
    ),
    (r"(?<![\w.])\d{3}\.\d{3}\.\d{4}\b", lambda m: _digits(m[0])),
    # A hyphen within a reference is no range.
    (r"\b[A-Z]{1,6}\d*(?:-\d+){2,5}\b", lambda m: ", ".join(map(spell, m[0].split("-")))),
]
POSTCODES: list[Rule] = [(r"\b([A-Z]{1,2}\d[A-Z\d]?) ?(\d[A-Z]{2})\b", lambda m: f"{spell(m[1])}, {spell(m[2])}")]
UNLABELLED: list[Rule] = [
    (r"(?<![\w-])([1-9]\d?)([A-H])(?![\w-])", lambda m: f"{m[1]} {spell(m[2])}"),
    (
        r"\b(?=[A-Z-]*\d)(?=[\d-]*[A-Z])[A-Z\d]{1,12}(?:-[A-Z\d]{1,12}){0,5}\b(?!-)",
        lambda m: ", ".join(map(spell, m[0].split("-"))),
    ),
    (DIGIT_GROUPS, lambda m: _digits(m[0])),
]
