"""Words that show the speaker is not the person named: "I'm not Wendy", "it's for my son"."""

import re
from collections.abc import Collection

_RELATIVE = (
    r"(?:husband|wife|partner|son|daughter|child|kid|boy|girl|baby|mum|mom|mother|dad|father|brother|sister|friend"
    r"|grand\w+|nan|niece|nephew|aunt|uncle|boyfriend|girlfriend|fianc\w+|(?:flat|house|room)mate|carer|neighbou?r"
    r"|colleague|assistant|lodger|tenant)"
)
_WHOSE = r"(?:(?:little|younger|older|youngest|eldest|oldest|step|late|ex|\w+[ -]year[ -]old)[ -])?"
_DEVICE = r"(?:laptop|phone|mobile|tablet|ipad|iphone|computer|pc|device|browser|account|log-?in|whatsapp)"
_I_AM = r"\b(?:i'?m|i am)"
_TITLE = r"(?:(?:mrs?|ms|miss|mx|dr)\.? )?"


def says_not_to_be(text: str, names: Collection[str]) -> bool:
    """`names` are the words of the customer's name."""
    text = text.lower().replace("’", "'")
    words = "|".join(re.escape(word.lower()) for word in names if len(word) > 1) or "(?!)"
    name = rf"{_TITLE}(?:{words})(?: (?:{words}))*"
    them = rf"(?:{name}(?!'s)\b|the (?:account holder|owner of this \w+))"
    ways = (
        rf"(?:{_I_AM}|\b(?:this is|it'?s|it is))(?: actually| really)? not {them}",
        rf"\b(?:this|it) (?:isn'?t|ain'?t) {them}",
        rf"\bmy name(?: is not| isn'?t|'s not) {them}",
        rf"^\W*(?:no\W+|sorry\W+)?not {them}\s*(?:[,.!]|$)",
        rf"^\W*who(?:'s| is) {them}\W*$",
        rf"(?:{_I_AM}|\b(?:this is|it'?s)) (?:[\w-]+(?: [\w-]+)?, )?(?:her|his|{name}'s) {_WHOSE}{_RELATIVE}\b(?!'s)",
        rf"\b{name}(?: is|'s) (?:my {_WHOSE}{_RELATIVE}\b|not (?:here|in|home|available)\b|out\W*$)",
        rf"\b{name} isn'?t (?:here|in|home|available|me)\b",
        rf"\b(?:this is|{_I_AM} (?:just )?(?:on|using|borrowing)) {name}'s {_DEVICE}\b",
        rf"{_I_AM} (?:someone else|somebody else|a different person|not who you think)",
        r"\b(?:you(?:'ve| have)?(?: got)? the|^\W*) ?wrong person\W*$",
    )
    return any(re.search(way, text) for way in ways)


def is_for_someone_else(text: str) -> bool:
    """In answer to a question about the speaker's own name."""
    text = text.lower().replace("’", "'")
    anothers = rf"\b(?:my|our) {_WHOSE}{_RELATIVE}\b|\b(?:his|her|their) (?:full )?name\b"
    return bool(re.search(anothers, text))


def own_part(text: str) -> str:
    """The words before another person is spoken of: "Ann Wood, but it's for my son Tom"."""
    other = (
        r"(?:\b(?:and|but) )?(?:\b(?:it'?s|it is|this is|i'?m|i am|the \w+ is) )?(?:(?:calling|ringing|booking) )?"
        rf"(?:\b(?:for|about|on behalf of) )?\b(?:(?:my|our) {_WHOSE}{_RELATIVE}|(?:his|her|their) (?:full )?name)\b"
    )
    return re.split(other, text.replace("’", "'"), maxsplit=1, flags=re.IGNORECASE)[0]
