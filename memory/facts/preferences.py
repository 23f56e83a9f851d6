"""Finding, in a customer's English words, how they like to be served, and wording it so that it can be said back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from memory.facts.topics import stance
from memory.text.redaction import redact

MAX_CHARACTERS = 200
READ_CHARACTERS = 20_000
HABIT = "You usually ask for"


@dataclass(frozen=True)
class Wish:
    text: str
    stated: bool
    """Put as a lasting preference. Otherwise it is a single request, which counts only once it has been repeated."""


@dataclass(frozen=True)
class _Form:
    pattern: str
    wording: str
    lasting: Literal["always", "about_service", "if_said_so", "never"]
    """When words of this form are a lasting preference and not a request for this one time."""
    habit: bool = False
    """Whether it may still count as a request."""


_CONTACT = r"(?:text|e-?mail|call|phone|ring|message|contact|whats ?app|write to)"
_FORMS = (
    _Form(r"i (?:(?!rarely|hardly)\w+ly |much |always |do |still )?prefer (?P<what>.+)", "You prefer {}", "always"),
    _Form(r"my preference is (?:for )?(?P<what>.+)", "You prefer {}", "always"),
    _Form(r"my preferred (?P<what>.+ is .+)", "Your preferred {}", "about_service"),
    _Form(r"i(?:'d| would) (?:much |really )?prefer (?P<what>.+)", "You prefer {}", "about_service"),
    _Form(r"i(?:'d| would) (?:much |really )?rather (?P<what>.+)", "You would rather {}", "about_service"),
    _Form(r"i (?:always |only |usually )?like (?P<what>.+)", "You like {}", "about_service"),
    _Form(r"i (?:don't like|do not like|dislike|hate) (?P<what>.+)", "You do not like {}", "about_service"),
    _Form(r"i (?:don't|do not|never) want (?P<what>to be .+|any .+)", "You do not want {}", "about_service"),
    _Form(
        r"(?:(?:you can |just )?call me|i go by|address me as) "
        r"(?P<what>(?-i:(?!\w+day\b|Back|Tomorrow|ASAP)[A-Z][\w.'-]+(?: [A-Z][\w'-]+)?))(?:,? (?:not|instead).*)?",
        "You like to be called {}",
        "always",
    ),
    _Form(
        r"(?P<what>.+?) (?:(?:is|are) (?:always |usually )?(?:best|better|easiest)"
        r"|(?:suits?|works?)(?: me)? (?:best|better))(?: for me)?",
        "You prefer {}",
        "about_service",
    ),
    _Form(
        r"(?:the )?best (?:way|time) to (?:reach|contact|get) me is (?P<what>.+)",
        "You prefer contact {}",
        "about_service",
    ),
    _Form(
        rf"(?:don't|do not|never) (?:ever )?(?P<what>(?:{_CONTACT}|send|book|come|knock|use)\b.*)",
        "You prefer us not to {}",
        "about_service",
    ),
    _Form(
        rf"(?:(?:can|could|would) you )?(?:please )?(?:always |only )?"
        rf"(?P<what>(?:{_CONTACT}|send|speak|talk|book|come|knock|use)\b.*)",
        "You prefer us to {}",
        "if_said_so",
    ),
    _Form(
        r"(?:(?:can|could|may) i (?:have|get|book)|i(?:'d| would) like|i (?:always |only )?(?:want|need))"
        r" (?!to )(?P<what>.+)",
        "You prefer {}",
        "if_said_so",
        habit=True,
    ),
    _Form(r"i(?: always| only)?(?:'d like| would like| want) (?P<what>to be .+)", "You prefer {}", "if_said_so"),
    _Form(r"i'm (?P<what>hard of hearing|deaf|partially sighted|blind)", "You are {}", "always"),
)
# Notes that staff or another system wrote about the customer.
_SUBJECT = r"(?:(?:the )?(?:customer|caller|client|user) |he |she |they |(?!i |we )(?-i:[A-Z]\w+ (?:[A-Z]\w+ )?))?"
_SAID = r"(?:(?:said|says|mentioned) (?:again )?(?:that )?(?:he|she|they) )?(?:again |always |still )?"
_NOTE_FORMS = (
    _Form(rf"{_SUBJECT}{_SAID}(?:prefers?|would prefer) (?P<what>.+)", "You prefer {}", "always"),
    _Form(rf"{_SUBJECT}{_SAID}(?:likes?|asked|asks|wants?) (?P<what>to be .+)", "You prefer {}", "about_service"),
    _Form(rf"{_SUBJECT}{_SAID}(?:asked for|requested|wanted|wants) (?P<what>.+)", "", "never", habit=True),
)

_SENTENCES = re.compile(r"(?<=[.!?;])(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bMrs\.)(?<![ap]\.m\.)\s+|\n")
_CLAUSES = re.compile(
    r",? (?:and|but|so|because|as) (?=(?:i|please|can|could|what|how|when|my)\b)|, (?=i\b|please \w)", re.I
)
_STANDING = r"from now on|in (?:the )?future|going forward|in general|generally|as a rule|every time|next time"
_LASTING = re.compile(rf"\b(?:{_STANDING}|always|only)\b", re.I)
_ONCE = re.compile(
    r"\b(?:this (?:time|once|one|week|\w+day|morning|afternoon)|today|tonight|tomorrow|(?:right|for) now|yet)\b"
    r"|(?<!until )(?<!until next )(?<!every )\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b",
    re.I,
)
_LEAD_IN = re.compile(
    rf"^(?:(?:{_STANDING}|actually|oh|um+|uh+|well|no|yes|ok|okay|hi|hello|also|and|but|so|sorry|please|thanks"
    r"|by the way|just so you know|(?:remember|note)(?: that)?|i've changed my mind|correction|i think|these days"
    r"|now)\b[\s,:-]*)+",
    re.I,
)
_TAIL = re.compile(
    rf"(?:[\s,]+(?:{_STANDING}|please|thanks|thank you|if possible|if you can|now|instead|though|again))+$", re.I
)
_BUSINESS = re.compile(
    r"[£$€%@\[]|\d{4}|\d{3}[ -]\d{3}|https?:|\b(?:pounds?|dollars?|euros?|percent|price[sd]?|discount\w*"
    r"|refund\w*|balance|owed?|entitled|warranty|reference|free of charge|for free|waive\w*"
    r"|(?:my|the|that|this) (?:quote|order|ticket|invoice|bill))\b",
    re.I,
)
# "I prefer the second one" and "I prefer not to say" only answer the question in hand.
_ANSWER = re.compile(
    r"^(?:that|this|it|those|these|not to(?: say| answer| give.*)?|(?:the|that|this) (?:\w+ )?(?:one|option)"
    r"|the (?:first|second|other|former|latter))$",
    re.I,
)
_PERSONS = {
    "i am": "you are",
    "i'm": "you're",
    "i was": "you were",
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
}
_PERSONS |= {"myself": "yourself", "you": "we", "your": "our"}
_PERSON = re.compile(rf"\b(?:{'|'.join(_PERSONS)})\b", re.I | re.ASCII)
_SPEAKER = re.compile(r"^\s*(?P<speaker>[\w ]{1,30}):\s+")
_STAFF = re.compile(r"agent|assistant|bot|ai|operator|staff|support|system", re.I)


def preference_in(text: str) -> str | None:
    """A lasting preference that the text states, as a sentence to the customer. Never a business fact."""
    return next((wish.text for wish in wishes_in(text) if wish.stated), None)


def wishes_in(text: str) -> list[Wish]:
    """From words that the customer spoke or wrote."""
    return list(_wishes(text, _FORMS))


def wishes_in_history(text: str) -> list[Wish]:
    """From imported history: the customer's lines of a transcript, or notes about them."""
    wishes: list[Wish] = []
    staff = False
    for line in text.splitlines():
        if label := _SPEAKER.match(line):
            staff = bool(_STAFF.fullmatch(label["speaker"]))
        if not staff:
            wishes += _wishes(_SPEAKER.sub("", line), _FORMS + _NOTE_FORMS)
    return wishes


def is_business(text: str) -> bool:
    """Prices, references, entitlements and identifiers belong to the system of record."""
    return bool(_BUSINESS.search(redact(text)))


def _wishes(text: str, forms: tuple[_Form, ...]) -> Iterator[Wish]:
    for sentence in _SENTENCES.split(text[:READ_CHARACTERS].replace("’", "'")):
        for clause in _CLAUSES.split(" ".join(sentence.split())):
            if len(clause) <= MAX_CHARACTERS and not _ONCE.search(clause) and (wish := _wish(clause, forms)):
                yield wish


def _wish(clause: str, forms: tuple[_Form, ...]) -> Wish | None:
    core = _TAIL.sub("", _LEAD_IN.sub("", clause.rstrip(" .!?;,")))
    found = next(((form, match) for form in forms if (match := re.fullmatch(form.pattern, core, re.I))), None)
    if found is None or is_business(core):
        return None
    form, match = found
    if _ANSWER.match(match["what"]) or (clause.endswith("?") and form.lasting != "if_said_so"):
        return None
    what = _PERSON.sub(lambda word: _PERSONS[word[0].lower()], match["what"])
    if match.start("what") == 0:
        what = what[0].lower() + what[1:] if not re.match(r"\w+day|.[A-Z]", what) else what
    position = stance(form.wording.format(what) or what)
    about_service = position.has_topic
    # "Text me instead of calling" is meant to last; "a morning instead of an afternoon" only moves one booking.
    said_so = bool(_LASTING.search(clause)) or any(topic == "contact" for topic, _ in position.refused)
    lasting = {
        "always": True,
        "about_service": about_service or bool(re.search(rf"\b(?:{_STANDING}|always)\b", clause, re.I)),
        "if_said_so": about_service and said_so,
        "never": False,
    }
    if lasting[form.lasting]:
        return Wish(f"{form.wording.format(what)}.", stated=True)
    return Wish(f"{HABIT} {what}.", stated=False) if form.habit and about_service else None
