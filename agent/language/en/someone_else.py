"""Words that show the speaker is not the person named: "I'm not Wendy", "it's for my son"."""

import re
from collections.abc import Collection

from agent.language.en.first_names import FIRST_NAMES
from agent.language.en.names import name_given

_RELATIVE = (
    r"(?:husband|wife|partner|son|daughter|child|kid|boy|girl|baby|mum|mom|mother|dad|father|brother|sister|friend"
    r"|grand\w+|nan|niece|nephew|aunt|uncle|boyfriend|girlfriend|fianc\w+|(?:flat|house|room)mate|carer|neighbou?r"
    r"|colleague|assistant|lodger|tenant)"
)
_WHOSE = r"(?:(?:little|younger|older|youngest|eldest|oldest|step|late|ex|\w+[ -]year[ -]old)[ -])?"
_DEVICE = r"(?:laptop|phone|mobile|tablet|ipad|iphone|computer|pc|device|browser|account|log-?in|whatsapp)"
_I_AM = r"\b(?:i'?m|i am)"
_TITLE = r"(?:(?:mrs?|ms|miss|mx|dr)\.? )?"
_STAND_IN = "xnamex"
"""For each word of the customer's name, so that one pattern serves all customers."""
_NAME = rf"{_TITLE}{_STAND_IN}(?:[ -]{_STAND_IN})*"
_THEM = rf"(?:{_NAME}(?!'s)\b|the (?:account holder|owner of this \w+))"
_DENIALS = (
    rf"(?:{_I_AM}|\b(?:this is|it'?s|it is))(?: actually| really)? not {_THEM}",
    rf"\b(?:this|it) (?:isn'?t|ain'?t) {_THEM}",
    rf"\bmy name(?: is not| isn'?t|'s not) {_THEM}",
    rf"^\W*(?:no\W+|sorry\W+)?not {_THEM}\s*(?:[,.!]|$)",
    rf"^\W*who(?:'s| is) {_THEM}\W*$",
    rf"(?:{_I_AM}|\b(?:this is|it'?s)) (?:[\w-]+(?: [\w-]+)?, )?(?:her|his|{_NAME}'s) {_WHOSE}{_RELATIVE}\b(?!'s)",
    rf"\b{_NAME}(?: is|'s) (?:my {_WHOSE}{_RELATIVE}\b|not (?:here|in|home|available)\b|out\W*$)",
    rf"\b{_NAME} isn'?t (?:here|in|home|available|me)\b",
    rf"\b(?:this is|{_I_AM} (?:just )?(?:on|using|borrowing)) {_NAME}'s {_DEVICE}\b",
    rf"{_I_AM} (?:someone else|somebody else|a different person|not who you think)",
    r"\b(?:you(?:'ve| have)?(?: got)? the|^\W*) ?wrong person\W*$",
)
_DENIAL = re.compile("|".join(_DENIALS))


def says_not_to_be(text: str, names: Collection[str]) -> bool:
    """`names` are the words of the customer's name."""
    text = text.lower().replace("’", "'")
    known = {word.lower() for word in names}
    # On file as "J Smith", he may be denied as John.
    for first, last in re.findall(r"(?:\bnot|n'?t) (?:(?:mrs?|ms|miss|mx|dr)\.? )?([\w-]+)(?: ([\w-]+))?", text):
        if first[0] in known and (first in FIRST_NAMES or last in known):
            known.add(first)
    masked = re.sub(r"[^\W\d_]{2,}", lambda word: _STAND_IN if word[0] in known else word[0], text)
    return bool(_DENIAL.search(masked) or _DENIAL.search(text))


def name_introduced(text: str, surnames: Collection[str]) -> str | None:
    """After "I'm" or "this is", or before "here": a common first name, or any word with one of these surnames."""
    word, known = r"[^\W\d_][\w-]*", {each.lower() for each in surnames}
    text = text.replace("’", "'")
    ends = r"(?=\s*(?:[,.!;:-]|$)|\s+(?:and|but|here|speaking|calling|again|actually|btw|not|from|i|can|when|what)\b)"
    opens = r"(?:^|[.,!] *|\b(?:hi|hello|hey|sorry|no|oh|actually|but) )"
    ways = (
        rf"{opens}(?:this is|i'?m|i am|it'?s|you'?re (?:speaking|talking) (?:to|with)) ({word})(?: ({word}))??{ends}",
        rf"{opens}({word})(?: ({word}))? (?:here|speaking)\s*(?:[,.!;:-]|$|\b(?:and|i|can|when|what)\b)",
    )
    for first, last in (found.groups() for way in ways for found in re.finditer(way, text, re.IGNORECASE)):
        housemate = last and last.lower() in known and name_given(f"{first} {last}", asked=True)
        if housemate or first.lower() in FIRST_NAMES:
            return f"{first} {last or ''}".strip().title()
    return None


def is_for_someone_else(text: str) -> bool:
    """In answer to a question about the speaker's own name."""
    text = text.lower().replace("’", "'")
    anothers = rf"\b(?:my|our) {_WHOSE}{_RELATIVE}\b|\b(?:his|her|their) (?:full )?name\b|^\W*(?:it'?s |it is )?for \w"
    return bool(re.search(anothers, text))


def own_part(text: str) -> str:
    """The words before another person is spoken of: "Ann Wood, but it's for my son Tom"."""
    other = (
        r"(?:\b(?:and|but) )?(?:\b(?:it'?s|it is|this is|i'?m|i am|the \w+ is) )?(?:(?:calling|ringing|booking) )?"
        rf"(?:\b(?:for|about|on behalf of) )?\b(?:(?:my|our) {_WHOSE}{_RELATIVE}|(?:his|her|their) (?:full )?name)\b"
    )
    return re.split(other, text.replace("’", "'"), maxsplit=1, flags=re.IGNORECASE)[0]
