"""Reactions that a phone sends as text, such as `Liked “Your latte is ready.”`. The words in them are the agent's."""

import re
import unicodedata
from dataclasses import dataclass

_VERB = r"Liked|Loved|Laughed at|Emphasi[sz]ed|Questioned|Disliked"
_EMOJI = r"[^\w\s\x00-\x7f“”]{1,12}"
_HOW = (
    rf"(?P<verb>{_VERB})|(?:Reacted (?:with )?)?(?P<emoji>{_EMOJI}) ?to|Reacted with a \w{{1,12}} to"
    rf"|Removed (?:an? \w{{1,12}}(?: mark| point)?|{_EMOJI}) ?from"
)
_MEDIUM = r"an? (?:image|photo|movie|video|attachment|sticker|contact|location|link|(?:audio |voice )?message)"
_REACTION = re.compile(rf'(?:{_HOW}) (?:[“"](?P<quoted>.*)[”"]|{_MEDIUM})')
_ANSWERS = {"Liked": True, "👍": True, "Disliked": False, "👎": False}


@dataclass(frozen=True)
class Reaction:
    quoted: str
    answer: bool | None
    """Only a thumb, up or down, is one."""

    def is_to(self, question: str) -> bool:
        return _visible(question) in self.quoted

    def may_be_to(self, question: str) -> bool:
        """A phone cuts a long quotation short, and what is left could also be from an earlier question."""
        kept = re.sub(r" ?(?:…|\.\.\.)$", "", self.quoted)
        opening = _visible(question)
        return kept != self.quoted and (at := kept.find(opening[:12])) >= 0 and opening.startswith(kept[at:])


def reaction_in(text: str) -> Reaction | None:
    if (found := _REACTION.fullmatch(_visible(text))) is None:
        return None
    return Reaction((found["quoted"] or "").strip(), _ANSWERS.get(found["verb"] or (found["emoji"] or "")[:1]))


def _visible(text: str) -> str:
    """Android marks its reactions with zero-width characters and hair spaces."""
    return " ".join("".join(each for each in text if unicodedata.category(each) != "Cf").replace("’", "'").split())
