"""What a preference is about, and whether two of them agree or conflict.

Embeddings cannot tell: "you prefer mornings" and "you prefer afternoons" lie close together.
"""

import re
from dataclasses import dataclass

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "weekend", "weekday")
_HOUR = r"(?:\d|noon|midday|lunch|work|school|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_NOT_THEIRS = r"(?<!my )(?<!your )(?<!their )(?<!his )(?<!her )"

# Topic, then value, then the words for it.
_TOPICS = {
    "contact": {
        "text": rf"{_NOT_THEIRS}(?:text(?:s|ed|ing)?|sms)\b",
        "email": rf"{_NOT_THEIRS}e-?mail(?:s|ed|ing)?\b(?! address)",
        "whatsapp": r"whats ?app\b",
        "post": r"(?:by post|by letter|letters)\b",
        "phone": r"(?:(?:by|the) (?:tele)?phone|(?:phone|call)(?:s|ing)|phoned|rung|a (?:phone )?call(?![- ]out)"
        r"|(?:call|phone|ring|called|rang)(?: you)?(?= (?:in|on|at|after|before|instead|rather|than|first)\b|\W*$))\b",
    },
    "time": {part: rf"(?<!good ){part}s?\b" for part in ("morning", "afternoon", "evening", "lunchtime")}
    | {side: rf"{side} {_HOUR}\w*" for side in ("before", "after", "between")},
    "day": {day: rf"{day}s\b|{day} (?:appointment|visit|slot|deliver)" for day in _DAYS},
    "name": {"name": r"(?:be called|be addressed as|call you|go by) (?-i:[A-Z])"},
    "language": {
        language: rf"(?:in|speak|speaking|prefer) {language}\b"
        for language in (
            *("english", "welsh", "spanish", "french", "german", "italian", "portuguese", "polish"),
            *("arabic", "urdu", "hindi", "punjabi", "bengali", "mandarin", "cantonese"),
        )
    },
    "pace": {
        "slow": r"(?:speak|spoke|talk)\w* (?:\w+ ){0,3}slow",
        "fast": r"(?:speak|spoke|talk)\w* (?:\w+ ){0,3}fast",
    },
    "detail": {"brief": r"(?:short|brief) (?:answers|replies)", "full": r"(?:long|full|detailed) (?:answers|replies)"},
    "print": {"large": r"large print\b", "braille": r"braille\b"},
    "door": {"knock": r"knock", "bell": r"(?:door)?bell\b"},
    "entrance": {side: rf"{side} (?:door|gate|entrance)\b" for side in ("front", "back", "side")},
}
_PATTERNS = [
    (topic, value, re.compile(rf"\b(?:{words})", re.IGNORECASE))
    for topic, values in _TOPICS.items()
    for value, words in values.items()
]
_NEGATIVE = re.compile(r"\b(?:not|never|no|cannot|can't|don't|dislike|hate|stop)\b", re.IGNORECASE)
_REJECTED = re.compile(r"(?:,? (?:rather than|instead of|over|than)|(?:,| and| but) not) ", re.IGNORECASE)
_VISIT = re.compile(r"\b(?:appointment|visit|slot|deliver|booking|come)", re.IGNORECASE)
_FILLER = re.compile(r"your?|prefer|would|rather|like|usually|ask|for|to|be|do|the|an?|it|us|we|that|in|on|with")


@dataclass(frozen=True)
class Stance:
    wanted: frozenset[tuple[str, str]]
    """Topics, each with a value."""
    refused: frozenset[tuple[str, str]]
    occasion: str | None
    """`visit` or `contact`. A time for visits does not conflict with a time for calls."""
    words: tuple[str, ...]
    rejected_words: frozenset[str]

    @property
    def has_topic(self) -> bool:
        return bool(self.wanted or self.refused)


def stance(preference: str) -> Stance:
    chosen, rejected = [*_REJECTED.split(preference, 1), ""][:2]
    # In "you prefer texts to calls" the second is the one turned down.
    before, _, after = chosen.rpartition(" to ")
    if not rejected and {topic for topic, _ in _mentions(before)} & {topic for topic, _ in _mentions(after)}:
        chosen, rejected = before, after
    named = _mentions(chosen)
    topics = {topic for topic, _ in named}
    occasion = "visit" if _VISIT.search(chosen) else "contact" if "contact" in topics else None
    if topics & {"time", "day"}:
        # "Don't call before nine" is about the hour, and says nothing for or against the phone.
        named = frozenset(each for each in named if each[0] != "contact" or not _NEGATIVE.search(chosen))
    if _NEGATIVE.search(chosen):
        return Stance(_mentions(rejected), named, occasion, ("not", *_words(chosen)), frozenset())
    return Stance(named, _mentions(rejected) - named, occasion, _words(chosen), frozenset(_words(rejected)))


def agree(one: Stance, other: Stance) -> bool:
    """Whether they say the same thing. Hours, names and dates must be the very same."""
    if one.words == other.words:
        return True
    particular = any(value in ("name", "before", "after", "between") for _, value in one.wanted | one.refused) or any(
        word.isdigit() for word in one.words + other.words
    )
    alike = (one.wanted or one.refused, bool(one.wanted)) == (other.wanted or other.refused, bool(other.wanted))
    return one.has_topic and alike and not particular and _same_occasion(one, other)


def conflict(one: Stance, other: Stance) -> bool:
    """Whether the later of the two must replace the earlier."""
    if agree(one, other):
        return False
    if not one.has_topic and not other.has_topic:
        mine, theirs = set(one.words), set(other.words)
        turned_down = (one.rejected_words - mine) & theirs or (other.rejected_words - theirs) & mine
        same_thing = one.words[-1:] == other.words[-1:] and ("not" in mine) == ("not" in theirs)
        return bool(turned_down) or same_thing or mine ^ theirs == {"not"}
    shared = {topic for topic, _ in one.wanted} & {topic for topic, _ in other.wanted}
    if shared & {"contact", "name", "language"}:
        return True
    opposed = one.wanted & other.refused or one.refused & other.wanted
    restated = not one.wanted and not other.wanted and one.refused == other.refused
    return bool(shared or opposed or restated) and _same_occasion(one, other)


def _same_occasion(one: Stance, other: Stance) -> bool:
    return {one.occasion, other.occasion} != {"visit", "contact"}


def _mentions(text: str) -> frozenset[tuple[str, str]]:
    return frozenset((topic, value) for topic, value, pattern in _PATTERNS if pattern.search(text))


def _words(text: str) -> tuple[str, ...]:
    words = re.findall(r"[\w']+", _NEGATIVE.sub("", text.casefold()))
    return tuple(word.removesuffix("s") for word in words if not _FILLER.fullmatch(word))
