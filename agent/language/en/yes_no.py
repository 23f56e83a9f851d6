"""Whether an answer is yes or no. Consent and read-backs rest on this, so doubt is never a yes."""

import re

from memory.text.figures import plain

_LEAD = re.compile(r"^(?:(?:u+m+|u+h+(?! (?:huh|uh))|e+r+m*|a+h+|o+h+|hm+|well|so|actually|sorry|hi|hello)\b[ ,]*)+")
_UNSURE = re.compile(
    r"\b(?:not (?:really |quite |too |so )?(?:sure|certain)|unsure|(?:don'?t|do not) (?:know|remember|understand)"
    r"|can'?t remember|dunno|no idea|maybe|perhaps|possibly|depends|yes and no|yes or no)\b"
)
_YES_ANYWHERE = (
    r"no problem|no worries|why not(?=$|,)|(?:i )?don'?t mind|y(?:es+|eah?|eh|ep|up|ah|a)|aye|uh huh|mm+ ?hm+|mhm"
    r"|go (?:ahead|for it)|please do|(?:that|it)(?:'?s| is| was| sounds| would be|'d be|'ll be) (?:all |absolutely )?"
    r"(?:right|correct|fine|ok|okay|good|great|perfect|lovely|me|mine)|sounds (?:good|great|fine|right)"
    r"|i (?:agree|consent|confirm|accept)|that works"
)
# These also begin sentences that answer nothing ("okay so what does it cost", "I do need a visit").
_YES_ALONE = (
    r"y|sure(?: thing)?|ok(?:ay)?|o k|all ?right|right|correct|fine|good|great|perfect|lovely|absolutely|definitely"
    r"|certainly|exactly|indeed|of course|please|confirm(?:ed)?|agreed?|affirmative|true|go on(?: then)?|do it|spot on"
    r"|i (?:do|did|am|have|was|would|think so|guess so|suppose so)|it (?:is|was|does)|you (?:can|may)|that'?s it"
)
_NO_ANYWHERE = (
    r"no+(?! (?:one|hot|more than)\b)|nope|nah|uh uh|negative|(?:absolutely|definitely|certainly|of course) not"
    r"|not (?:really|now|yet|me|quite|today|at all|right|correct|that|at the moment|ok|okay)|i'?d rather not"
    r"|(?:that|it)(?:'?s not|(?: is| was)(?: not|n'?t))(?: quite)? (?:right|correct|me|mine|it|ok|okay|fine|what)"
    r"|(?:that|it)(?:'?s| is) (?:wrong|incorrect)|(?:i )?(?:don'?t|do not) (?:think so|agree|consent|want (?:that|you))"
    r"|please don'?t|(?:don'?t|do not) (?:do|go ahead)|(?:i'?m )?afraid not"
)
_NO_ALONE = (
    r"n|never|wrong|incorrect|false|don'?t|i (?:do|did|have|was|would)(?:n'?t| not)|i(?:'m| am) not|i refuse"
    r"|it (?:is|was|does)(?:n'?t| not)|it'?s not"
)
_CLAUSE_END = r"(?=$|,| (?:thanks?|please|then|cheers|and|that'?s|yes|yeah|go|sure)\b)"
_YES = re.compile(rf"(?:{_YES_ANYWHERE})\b|(?:{_YES_ALONE}){_CLAUSE_END}")
_NO = re.compile(rf"(?:{_NO_ANYWHERE})\b|(?:{_NO_ALONE}){_CLAUSE_END}")
_RESERVATION = re.compile(r"\b(?:but|except|unless|only if|instead|wait|hang on|hold on|actually)\b")


def yes_or_no(text: str) -> bool | None:
    """The answer at the head of `text`. None if there is none, or if a yes is hedged or taken back."""
    words = _LEAD.sub("", _clauses(text))
    if _UNSURE.search(",".join(words.split(",")[:2])):
        return None
    if yes := _YES.match(words):
        rest = words[yes.end() :].strip(" ,")
        later = [_LEAD.sub("", clause.strip()) for clause in rest.split(",")]
        taken_back = any(_NO.match(clause) and not _YES.match(clause) for clause in later)
        only_a_preamble = not re.match(_YES_ANYWHERE, words) and "?" in text and not _YES.match(rest)
        return None if taken_back or only_a_preamble or _RESERVATION.search(rest) else True
    if no := _NO.match(words):
        return None if re.fullmatch(r"(?:wait,? |sorry,? |i mean,? )+yes.*", words[no.end() :].strip(" ,")) else False
    return None


def _clauses(text: str) -> str:
    words = re.sub(r"[^\w',]+", " ", re.sub(r"[.!?;:]+| - ", ",", plain(text)))
    return re.sub(r" ?,[ ,]*", ", ", words).strip(" ,")
