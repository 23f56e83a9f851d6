"""Abbreviations. Those with two meanings are read by the words on either side."""

import re

from gateway.voice.tts.english.dates import SHORT_MONTH, SHORT_WEEKDAY
from gateway.voice.tts.english.words import Match, Rule, after, any_of, before, spell

_TITLES = {
    "Mr": "Mister",
    "Mrs": "Missus",
    "Ms": "Miz",
    "Mx": "Mix",
    "Prof": "Professor",
    "Rev": "Reverend",
    "Sgt": "Sergeant",
    "Capt": "Captain",
    "Cllr": "Councillor",
    "Mt": "Mount",
    "Ft": "Fort",
}
_AFTER_A_NAME = {
    "Rd": "Road",
    "Ave": "Avenue",
    "Ln": "Lane",
    "Blvd": "Boulevard",
    "Sq": "Square",
    "Ct": "Court",
    "Pl": "Place",
    "Cres": "Crescent",
    "Cl": "Close",
    "Gdns": "Gardens",
    "Terr": "Terrace",
    "Hwy": "Highway",
    "Pkwy": "Parkway",
    "Ltd": "Limited",
    "Inc": "Incorporated",
    "Corp": "Corporation",
    "Bros": "Brothers",
    "Jr": "Junior",
    "Sr": "Senior",
}
_BEFORE_A_NUMBER = {
    "nos": "numbers",
    "ext": "extension",
    "tel": "telephone",
    "ref": "reference",
    "apt": "apartment",
    "ste": "suite",
    "rm": "room",
    "vol": "volume",
    "min": "minimum",
    "max": "maximum",
    "inc": "including",
    "ex": "excluding",
    "exc": "excluding",
}
_ANYWHERE = {
    "e.g": "for example",
    "i.e": "that is",
    "vs": "versus",
    "approx": "approximately",
    "incl": "including",
    "excl": "excluding",
    "appt": "appointment",
    "dept": "department",
    "acct": "account",
    "qty": "quantity",
    "misc": "miscellaneous",
    "w/o": "without",
    "c/o": "care of",
}
_WHOLE = {
    "24/7": "twenty-four seven",
    "N/A": "not applicable",
    "n/a": "not applicable",
    "T&Cs": "terms and conditions",
    "T&C": "terms and conditions",
    "P&P": "postage and packing",
    "FAQs": "F eigh Q's",
    # The phonemiser would make words of these.
    **{letters: spell(letters) for letters in ("FAQ", "ETA", "MOT", "DOB", "APR", "PO", "EV")},
    "A/C": "eigh C",
}
_SAINTS = r"(?:\w+['’]s|Albans|Andrews|Austell|Edmunds|Helens|Ives|Louis|Neots|Pancras|Petersburg)\b"
_NO_NAME = (
    "A|An|The|In|At|On|To|From|Near|By|For|With|And|But|Or|If|Is|It|I|We|You|They|He|She|Our|Your|That|This|There|"
    "Please|Thanks|Hello|Hi|Dear|Yes|No|Sorry|Visit|Try|Call|Ask|See|Meet|Do|Does|Can|Shall|Would|Will|What|When"
)
_A_NAME = rf"(?:\b(?!(?:{_NO_NAME}) )[A-Z][\w'’]+|\d(?:st|nd|rd|th)) "

LEADS_ON = re.compile(rf"\(?(?:{any_of(_TITLES)}|Dr|St|vs|e\.g|i\.e|[ap]\.m|[A-Z])\.")
"""Its full stop is never taken for the end of a sentence."""
MAY_LEAD_ON = re.compile(
    rf"\(?(?:(?i:{any_of([*_AFTER_A_NAME, *_BEFORE_A_NUMBER, *_ANYWHERE])}|no|etc|p\.[ap]|sq|fl)"
    rf"|\d*(?:ft|oz|lbs?|hrs?|mins?)|{SHORT_WEEKDAY}|{SHORT_MONTH})\."
)
"""Its full stop ends a sentence only if a capital follows."""


def _stop(match: Match) -> str:
    """The abbreviation's full stop, where it is also the sentence's."""
    return "." * (match[0].endswith(".") and before(r"$| [A-Z]", match))


def _street_or_saint(match: Match) -> str:
    name_follows = before(rf" (?!(?:{_NO_NAME})\b)[A-Z]", match)
    saint = name_follows and (before(f" {_SAINTS}", match) or not after(_A_NAME, match))
    return "Saint" if saint else "Street" + _stop(match)


def _drive_or_doctor(match: Match) -> str:
    name_follows = before(rf" (?!(?:{_NO_NAME})\b)[A-Z]", match)
    drive = after(rf"\d\w? (?:{_A_NAME})+" if name_follows else _A_NAME, match)
    return "Drive" + _stop(match) if drive else "Doctor" + _stop(match) * (not name_follows)


def _number_or_no(match: Match) -> str:
    """ "No. 5 is free" might be either, and is left as a no."""
    answer = after(r"^|[.?!] |\b(?:is|was|said|say|afraid,?|sorry,?) ", match)
    return match[0] if answer and not before(r"\d+\w?(?: [A-Z]|[.,]?$|, )", match) else "number "


def _before_a_number(match: Match) -> str:
    unit = after(r"\d ", match) and match[1].lower() == "min"
    return match[0] if unit else _BEFORE_A_NUMBER[match[1].lower()]


RULES: list[Rule] = [
    (rf"(?<![\w/&])(?:{any_of(_WHOLE)})(?![\w/&-])", lambda m: _WHOLE[m[0]]),
    (
        rf"(?<![\w/])((?ai:{any_of(_ANYWHERE)}))\b(?!/)\.?",
        lambda m: _ANYWHERE[m[1].lower()] + "." * (m[0][-1] == "." and before("$", m)),
    ),
    (r"\betc\b\.?", lambda m: "et cetera" + _stop(m)),
    (r"\bw/ ?(?=\w)", "with "),
    (rf"\b({any_of(_TITLES)})\b\.?(?= [A-Z&]| and )", lambda m: _TITLES[m[1]]),
    (r"\bSt\b\.?", _street_or_saint),
    (r"\bDr\b\.?", _drive_or_doctor),
    (
        rf"(?<=\w )({any_of(_AFTER_A_NAME)})\b\.?",
        lambda m: _AFTER_A_NAME[m[1]] + _stop(m) if after(_A_NAME, m) else m[0],
    ),
    (r"(?:\b[Nn]o\. ?|\bNo (?=\d+\w? [A-Z])|(?<=\w )No |№ ?)(?=\d)", _number_or_no),
    (rf"\b((?ai:{any_of(_BEFORE_A_NUMBER)}))\b\.?(?=:? (?:[£$€+(#]?\d|VAT\b|[A-Z]+-?\d|tax\b))", _before_a_number),
    (
        r"\b([Ff]lat|[Bb]lock|[Pp]lan|[Oo]ption|[Gg]ate|[Rr]ow|[Zz]one|[Bb]and|[Tt]ype|[Gg]rade|[Vv]itamin) A\b",
        r"\1 eigh",
    ),
]
