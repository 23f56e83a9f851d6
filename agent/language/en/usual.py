"""Words for what a customer has given before."""

import re

from agent.language.en.words import stem, words_in
from agent.language.en.yes_no import Says, clauses

_DETAILS = {
    "name": r"name",
    "phone": r"(?:(?:tele)?phone|mobile|cell)(?: number)?",
    "email": r"e ?mail(?: address)?",
    "postcode": r"(?:post|postal|zip) ?code|zip",
    "address": r"(?:street )?address",
}
_OWN = r"(?:(?:your|customer|caller|client|contact|guest|full|home|delivery|callback) )*"
_THE_SAME = re.compile(
    r"(?:(?:yes|yeah|just|the|my) )*(?:usual|same(?: (?:one|address|place|number|time|thing))?|as (?:usual|always))"
    r"(?: (?:again|as (?:before|usual|always|last time)))?(?: (?:please|thanks|thank you))*"
)


def detail_named(label: str) -> str | None:
    """The kind of detail, if an argument's name says that it is one of the customer's own."""
    return next((kind for kind, words in _DETAILS.items() if re.fullmatch(f"{_OWN}(?:{words})", label.lower())), None)


def is_own_detail(label: str) -> bool:
    """ "Contact number" and "email" are. "Pet name" and "recipient email" are not."""
    return bool(detail_named(label) or re.fullmatch(f"{_OWN}number", label.lower()))


def wants_the_same(text: str) -> bool:
    return "?" not in text and bool(_THE_SAME.fullmatch(" ".join(words_in(text))))


def after_the_answer(text: str) -> str:
    """What follows a yes or a no: "large", in "No thanks, large"."""
    first = next((clause for clause in clauses(text) if clause.says is Says.OTHER), None)
    return text[max(text.find(first.text), 0) :] if first else ""


def says(text: str, words: str) -> bool:
    """`text` has each of the words, in the singular or the plural."""
    wanted = _stems(words)
    return bool(wanted) and wanted <= _stems(text)


def _stems(text: str) -> set[str]:
    return {stem(word.removesuffix("s")) for word in words_in(text)}
