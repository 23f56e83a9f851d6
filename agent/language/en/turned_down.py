"""Whether a day or a time is named in order to turn it down, or only to tell what happened."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from memory.text.date_words import words_before
from memory.text.figures import Found

_FILLER = r"(?: (?:on|in|at|the|a|for|during|any|all|this|it|that|day|of|really|too|come|from))*"
_BEFORE = re.compile(
    r"(?:(?<!why )(?<!if )\bnot(?: (?:free|available|around|home|here|able to \w+))?|\bnever|\bnothing|\bnor|\bneither"
    r"|\b(?:can'?t|cannot|can not|couldn'?t|won'?t|don'?t|unable to|wouldn'?t)(?: really| possibly| be able to)?"
    r"(?: (?:do|make|manage|want|like|come|book|be (?:in|home|there|here|around|free|available)))?"
    r"|\bexcept(?:ing)?|\bexcluding|\bbar|\bapart from|\bother than|\binstead of|\brather than|\bavoid(?:ing)?"
    r"|\b(?:any ?\w*|every ?\w+|whenever|all)(?: [a-z]+){0,2} but|· but(?= ·*$)(?<=[^,] but)"
    r"|\b(?:away|busy|unavailable|on holiday|at work|(?:i|we) work|(?:'m|'re|am|are|be) (?:out|working))(?: all)?)"
    rf"{_FILLER} $"
)
_AFTER = re.compile(
    r"(?: ?(?:is|are|'s|would be|will be|'d be)(?: (?:a bit|really|just))? (?:no good|no use|not\b|out\b|bad|too\b|full"
    r"|difficult|tricky|hard|awkward|impossible|a problem)"
    r"| (?:is|are|does|do|wo|would)n'?t\b(?! (?:a problem|bad|matter))"
    r"| (?:does|do|will|would) not| no good| (?:i|we) (?:can'?t|cannot)(?: do| make)?(?=$|[,.]| but| so| how)"
    r"| (?:i'm|i am|we're) (?:away|busy|out|working|at work)(?=$|[,.]| but| so| how))(?<!is not(?= a problem))"
)
_SAME_LIST = re.compile(rf",? (?:or|and|nor|to){_FILLER} ")
_SAME_THING = re.compile(r" (?:in the |on |at |of )?")
_PAST = re.compile(
    r"\b(?:since|broke|broken|stopped|started|failed|died|went|rang|called|came|noticed|happened|packed"
    r"|(?:was|were|(?:has|have|'s|'ve) been)(?: last| only| just)? (?!hop|wonder|think|look)[a-z]+(?:ed|ing)|bought)"
    r"(?! (?:to|about)\b)(?: (?!can|could|need|come|book|please|so\b|and\b)[a-z]+){0,2} $"
)
_SECOND_THOUGHT = re.compile(
    r"(?:[,.! ]+(?:no|oh|wait|sorry|actually|i meant?|make (?:it|that)|scratch that))+[,.!]?(?: on| the| at| in the)? "
)
_NOW = re.compile(r"today|tonight")
_REQUEST = re.compile(r"^ ?[,.]? (?:so |and )?(?:can|could) (?:you|someone|somebody)\b")
_OLD = re.compile(r"\b(?:mov|chang|reschedul|rearrang|switch|swap|shift)[a-z]* (?:[a-z']+ ){0,5}$")
_TO_NEW = re.compile(r"(?:'s)?(?: [a-z]+){0,2} (?:to|for)(?: the)? ")


def ruled_out(figures: str, mentions: Sequence[Found[Any]]) -> list[bool]:
    """For each of the mentions, which are in the order said. "Not Monday or Tuesday mornings" turns down all three."""
    gaps = _gaps(figures, mentions)
    out = [bool(_BEFORE.search(words_before(figures, one.start))) for one in mentions]
    for place, gap in enumerate(gaps):
        # A comma ends the refusal in "not Monday, Tuesday", and does not in "not Monday, Tuesday or Friday".
        listed = gap == ", " and any(_SAME_LIST.fullmatch(later) for later in gaps[place + 1 : place + 4])
        out[place + 1] |= out[place] and (listed or _joins(gap))
    after = [bool(_AFTER.match(figures, one.end)) for one in mentions]
    for place in reversed(range(len(gaps))):
        after[place] |= after[place + 1] and _joins(gaps[place])
    return [one or other for one, other in zip(out, after, strict=True)]


def beside_the_point(figures: str, mentions: Sequence[Found[Any]]) -> list[bool]:
    """For each: whether it is past ("it broke this morning") or replaced ("move Monday to", "Monday, no wait")"""
    gaps = _gaps(figures, mentions)
    aside = [bool(_PAST.search(words_before(figures, one.start))) for one in mentions]
    old = [bool(_OLD.search(words_before(figures, one.start))) for one in mentions]
    for place, gap in enumerate(gaps):
        if _SAME_THING.fullmatch(gap) or not gap:
            aside[place + 1] |= aside[place]
        elif _NOW.match(figures, mentions[place].start) and _REQUEST.search(gap):
            aside[place] = True
        elif _SECOND_THOUGHT.fullmatch(gap):
            replaced = {type(one.value) for one in mentions[place + 1 :]}
            for earlier, one in enumerate(mentions[: place + 1]):
                aside[earlier] |= type(one.value) in replaced
    new = next((place for place, gap in enumerate(gaps) if _TO_NEW.fullmatch(gap)), None)
    if new is not None and old[0] and not re.search(r"\bto\b", words_before(figures, mentions[0].start)[-12:]):
        aside[: new + 1] = [True] * (new + 1)
    return aside


def _gaps(figures: str, mentions: Sequence[Found[Any]]) -> list[str]:
    return [figures[one.end : other.start][:40] for one, other in pairwise(mentions)]


def _joins(gap: str) -> bool:
    return bool(not gap or _SAME_LIST.fullmatch(gap) or _SAME_THING.fullmatch(gap))
