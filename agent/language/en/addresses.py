"""Street addresses, typed or dictated."""

import re

from agent.language.en.postcodes import postcode_in
from memory.text.figures import in_figures

_LONGEST = 300
# Letters that no address has. They carry a word through `in_figures` unchanged.
_KEEP, _HYPHEN = "ʬ", "ʭ"
_MOST_WORDS_IN_A_POSTCODE = 21
_STREET = (
    r"(?:street|st|road|rd|lane|ln|avenue|ave|av|drive|dr|close|court|ct|crescent|cres|way|place|pl|terrace|gardens|"
    r"grove|square|sq|mews|row|hill|park|parade|walk|rise|view|green|gate|boulevard|blvd|highway|hwy|parkway|circle|"
    r"circus|wharf|quay|broadway|croft|vale|meadows?|fields?|yard|approach|esplanade|promenade|embankment|trail|wynd)"
)
_DWELLING = r"(?:flat|apartment|apt|unit|suite|floor|p\.?o\.? box)"
_NAMED_HOUSE = r"(?:house|cottages?|farm|lodge|hall|barn|manor|mill|vicarage|rectory|bungalow|buildings?|mansions)"
_NOT_IN_A_NAME = (
    r"(?:a|about|am|an|and|are|at|be|but|by|can|could|did|do|does|don't|down|for|from|have|how|i|i'd|i'll|i'm|if|in|is|"
    r"it|it's|me|my|need|no|not|of|on|or|our|please|pm|sorry|thanks?|that|that's|there|this|to|up|want|was|we|we're|"
    r"what|when|where|which|why|will|with|would|yes|you|your)(?![\w'])"
)
_UNIT = (
    r"(?:sec|second|2nd(?! [a-z])|moment|min|minute|hour|day|night|week|month|year|mile|bed|bedroom|people|o'clock|"
    r"more|car|pound|dollar|euro|quid|buck|adult|kid|room|thing|question|ish|[ap]\.m)s?\b"
)
_WORD = rf"(?<!')(?!{_NOT_IN_A_NAME})(?:[^\W\d_][\w'-]*|\d+(?:st|nd|rd|th))\.?"
_NUMBER = r"(?<![\w:£$.])\d{1,5}[a-z]?(?:[-/]\d{1,5})?"
_FLAT = rf"(?:\b{_DWELLING} (?:\d{{1,5}}[a-z]?|[a-z]\d{{0,3}})\b,? (?:at )?)"
_HOUSE = rf"(?:\b(?:{_WORD} ){{1,3}}{_NAMED_HOUSE},? )"
_NUMBERED = rf"{_FLAT}?{_HOUSE}?{_NUMBER},? (?!{_UNIT})"
_STREET_ADDRESS = re.compile(rf"{_NUMBERED}(?:{_WORD} ){{1,4}}{_STREET}\b")
_ANY_ADDRESS = re.compile(
    rf"{_NUMBERED}{_WORD}|{_FLAT}{_WORD}|\b(?:{_WORD} ){{1,3}}(?:{_NAMED_HOUSE}|{_STREET}),? {_WORD}"
)
_FURTHER_PART = re.compile(rf"\.?,? (?:(?:in|on) )?(?:{_WORD}|{_NUMBER}(?![\w:])(?! {_UNIT}| ?[ap]\.?m\b))")
_HESITATION = re.compile(r"\b(?:u+m+|u+h+|erm?)\b,? ?|\b(?:house )?(?:number|no\.) (?=\d)")
_OPENING = re.compile(r"^(?:(?:yeah|yep|sure|ok|okay|oh|well|so|right|hi|hello|its)\b\W*)+")
_BEFORE_AN_ADDRESS = re.compile(
    r"(?:^|[,.:] |\b(?:it'?s|that's|(?:it|address) is|would be|yes|(?:live|i'm|we're|am|are) (?:at|in)) )$"
)
_AFTERTHOUGHT = re.compile(r"\b(?:today|tomorrow|tonight|next|cheers|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")
_CORRECTION = re.compile(r"\b(?:no|sorry|i mean|actually|rather|moved|now)\b")


def address_in(text: str, country: str, *, asked: bool = False) -> str | None:
    """As on an envelope. Unless an address was `asked` for, it takes a number and a word such as "Road" to make one."""
    if len(text) > _LONGEST:
        return None
    words, postcode = _without_postcode(re.sub(r"\s*\n\s*", ", ", text.strip()), country)
    figures = _HESITATION.sub("", _OPENING.sub("", _house_numbers(_in_figures(words))))
    starts = list(_STREET_ADDRESS.finditer(figures))
    if not starts and asked and (start := _ANY_ADDRESS.search(figures)):
        starts = [start] if _BEFORE_AN_ADDRESS.search(figures, 0, start.start()) else []
    if not starts or (len(starts) > 1 and not _CORRECTION.search(figures, starts[-2].end(), starts[-1].start())):
        return None
    begin, end = starts[-1].span()
    if re.search(r"(?:\bnot|n't)(?: at)? $", figures[:begin]):
        return None
    while (part := _FURTHER_PART.match(figures, end)) and not _AFTERTHOUGHT.search(part[0]):
        if re.search(r"\w{4}\.$", figures[:end]) or part[0].startswith(". "):
            break
        end = part.end()
    return ", ".join(filter(None, (_written(figures[begin:end], words), postcode)))


def _without_postcode(text: str, country: str) -> tuple[str, str | None]:
    """The postcode is the fewest words that still give it. A number that opens the address is the house's."""
    words = text.split()
    if not (postcode := postcode_in(" ".join(words[2:]), country)):
        return text, None
    end = len(words)
    while postcode_in(" ".join(words[2 : end - 1]), country) == postcode:
        end -= 1
    starts = range(end - 1, max(end - _MOST_WORDS_IN_A_POSTCODE, 1), -1)
    start = next((at for at in starts if postcode_in(" ".join(words[at:end]), country) == postcode), 2)
    if postcode.isdigit() and re.match(rf"(?:\S+ ){{1,3}}{_STREET}\b", " ".join(words[end:]), re.I):
        return text, None
    before = re.sub(
        r"(?i)\b(?:and )?(?:the |my )?(?:post ?code|zip(?: code)?)(?: is|'s|:)?$", "", " ".join(words[:start])
    )
    return f"{before.rstrip(' ,')}, {' '.join(words[end:])}".rstrip(" ,"), postcode


def _in_figures(text: str) -> str:
    """The names of places stay as they are: "12 Seven Sisters Road", "Stoke-on-Trent"."""
    text = re.sub(r"\b[A-Za-z]+(?:-[A-Za-z]+)+", lambda name: _kept(name[0]) if _is_a_name(name[0]) else name[0], text)
    text = re.sub(r"(?i)(?<!flat )\b(\d+ )([a-z]{3,})", lambda pair: pair[1] + _kept(pair[2]), text)
    return in_figures(text).replace(_HYPHEN, "-").replace(_KEEP, "")


def _is_a_name(word: str) -> bool:
    return not re.search(r"\d", in_figures(word))


def _kept(name: str) -> str:
    return _KEEP + name.replace("-", _HYPHEN)


def _house_numbers(figures: str) -> str:
    """ "One four two" is 142 and "twelve B" is 12b, but in "flat two fourteen" the numbers are two."""
    figures = re.sub(rf"\b({_DWELLING} \d+[a-z]?) (?=\d+[a-z]? [a-z])", r"\1, ", figures)
    figures = re.sub(
        r"\b\d{1,2}(?: (?:\d{1,2}|oh)\b){1,3}", lambda run: run[0].replace(" ", "").replace("oh", "0"), figures
    )
    return re.sub(r"(?<=\d) ([a-d])\b(?=,? [a-z]{2})(?! (?:little|bit|few))", r"\1", figures)


def _written(address: str, said: str) -> str:
    """With capitals, the customer's own where they used any, and a comma after the street."""
    address = re.sub(r",? in (?=\w)", ", ", re.sub(r",? at (?=\d)", ", ", address.rstrip(".")))
    direction = r"(?:north|south|east|west|[ns][ew]?|[ew])\b"
    address = re.sub(rf"(?<=[a-z] )({_STREET}) (?!{_STREET}\b|{direction})(?=[a-z])", r"\1, ", address, count=1)
    typed = re.findall(r"[^\W\d_][\w'-]*", said)
    own = {word.lower(): word for word in typed if not word.islower() and not said.isupper()}

    def capitalised(word: re.Match[str]) -> str:
        if word[0][0].isdigit():
            return word[0].upper() if re.fullmatch(r"\d+[a-z]", word[0]) else word[0]
        return own.get(word[0]) or (word[0] if word[0] in ("on", "upon", "under") else word[0].capitalize())

    return re.sub(r"\w[\w'-]*", capitalised, address)
