"""The words that days and times are made of, as pieces of regular expressions over `in_figures` text."""

import re
from dataclasses import dataclass

from memory.text.figures import Found, Value
from memory.text.locales import MONTHS, WEEKDAYS

ORDINAL = r"(?:st|nd|rd|th)"
ANY_MONTH = (
    r"(?:jan(?:[a-z]{1,4}ry)?|feb(?:[a-z]{1,4}ry)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|t?e?mber)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
MONTH = rf"(?P<month>{ANY_MONTH})"
ALSO_NO_MONTH = r"(?:jan|mar|march|april|may|june|august)\b"
"""Verbs and first names."""
FULL_WEEKDAY = r"(?:mon|tu[eus]{1,3}|we[dn][dens]{1,4}|th[ur]{1,2}s?|fri|fir|sat[eu]?r?|sun)day"
_SAT = (
    r"(?<!\bi )(?<!\bwe )(?<!he )(?<!they )(?<!was )(?<!were )(?<!\bbe )(?<!been )(?<!ve )(?<!just )(?<!'s )(?<!'m )"
    r"sat(?! (?:down|in(?! the (?:morn|after|even))|inside|outside|on|by|near|with|there|here|next to|together|navs?"
    r"|at (?:the|a|home))\b)"
)
_SUN = (
    r"(?<!the )(?<!some )(?<!\bof )(?<!\bno )sun(?=$|[,.?!]| (?:\d|[ap]m|at|the|or|please|morning|afternoon|evening))"
)
ANY_WEEKDAY = rf"(?:{FULL_WEEKDAY}|(?<!')mon|tues?|weds?|thu(?:rs?)?|fri|{_SAT}|{_SUN})"
WEEKDAY = rf"(?P<weekday>{ANY_WEEKDAY})"
TOMORROW = r"(?:tomm?[oa]rr?ow?|tmrw?|tomoz|2morr?ow?)"
SMALL_WORD = (
    r"(?:at|on|in|for|from|to|till?|until|through|by|with|around|about|after|before|between|or|and|but|so|if|then|as"
    r"|because|not|please|pls|thanks|thank|cheers|instead|rather|maybe|perhaps|preferably|ideally|possibly|probably"
    r"|actually|though|too|again|only|sharp|exactly|onwards?|latest|ok|okay|fine|good|great|best|better|is|isn't|was"
    r"|be|would|wouldn't|will|won't|can|can't|could|should|may|might|does|doesn't|works?|suits?|sounds|seems|looks"
    r"|available|free|i|we|it|that|there|this|next|any|anytime|sometime|today|tonight|morning|afternoon|evening|night"
    rf"|{TOMORROW}|{FULL_WEEKDAY}|sir|mate|yes|yeah|no|sorry|um+|uh+|er+m?|leaving|returning|checking)"
)
PHRASE_ENDS = rf"(?=$|[,.;:!?)](?!\d)| [-·(]| {SMALL_WORD}\b)"
"""What follows is no noun, so the number before it does not count or rank anything."""
COUNTED = (
    r"(?:%|[ -](?:of (?:us|them|you|my|our|th[eo]se)|people|persons?|ppl|pax|guests?|adults?|kids?|child(?:ren)?"
    r"|friends|others?|more|seats?|tickets?|tables|top|(?:bed|bath)?rooms?|beds?|sec(?:ond)?s?|min(?:ute)?s?|hours?"
    r"|days?|nights?|weeks?|months?|years?|miles?|inch(?:es)?|percent|pounds?|quid|pence|dollars?|euros?|times?"
    r"|point|degrees|bar|grand|each|in (?:all|total))\b)"
)
_CHANGE = re.compile(r"\b(?:mov|chang|reschedul|rearrang|switch|swap|shift|push|bring|postpon)")


@dataclass(frozen=True)
class Reading(Found[Value]):
    doubt: bool = False
    """Whether another person might have taken the same words for something else."""


def month_number(name: str) -> int:
    return [month[:3].lower() for month in MONTHS].index(name[:3]) + 1


def weekday_number(name: str) -> int:
    """Monday is 0."""
    return [weekday[:2].lower() for weekday in WEEKDAYS].index(name[:2].replace("fi", "fr"))


def words_before(figures: str, start: int) -> str:
    """Only the last few, so that a long text with many values is still read quickly."""
    return figures[max(0, start - 60) : start]


def asks_for_a_change(figures: str, start: int) -> bool:
    """In "move it from Friday to Thursday", the two are the old and the new, and not the ends of a stretch."""
    return bool(_CHANGE.search(words_before(figures, start)))


def shift_of(amount: str) -> str:
    """A pattern for moving something by an `amount`: "push it back a day", "an hour earlier"."""
    return (
        r"(?:(?P<verb>push|put|mov|shift|bump|bring|pull|set|knock)[a-z]{0,4} (?:[a-z']+ ){0,3}?"
        r"(?P<way>back|forwards?|up|out|on(?= by)|ahead|later|earlier) (?:by )?"
        r"|(?P<delay>postpone|delay|extend|defer) (?:[a-z']+ ){0,3}?|(?P<by>later|earlier|sooner) by )?"
        rf"{amount}"
        r"(?(verb)|(?(delay)|(?(by)| (?P<then>later|earlier|sooner|(?:after|before|back|forward)"
        r"(?: that| then|(?=$|[,.;!?]| (?:please|instead|if|would|is|at|then|maybe)\b))))))"
    )


def direction_of(shift: re.Match[str]) -> tuple[int, bool]:
    """1 for later and -1 for earlier, and whether it is in doubt: people disagree on "move it forward"."""
    way, verb = (shift["way"] or shift["by"] or shift["then"] or "later").split()[0], shift["verb"]
    if way == "back":
        return -1 if verb in ("bring", "pull") else 1, verb not in ("push", "put", "set", "knock")
    if way.startswith("forward") or way in ("up", "ahead"):
        return 1 if verb == "push" else -1, verb not in ("bring", "pull")
    return -1 if way in ("earlier", "sooner", "before") else 1, False
