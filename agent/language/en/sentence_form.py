"""What the form of an English sentence shows, whatever it is about."""

import re
import unicodedata

from memory.text.figures import plain

_FILLERS = (
    r"(?:(?:u+m+|u+h+|e+rm*|oh|ah|well|so|and|but|ok|okay|right|sorry|actually|also|hi|hello|yes|yeah|wait)\b\W*)*"
)
_CLAUSE = rf"(?:^|[.,!?] ){_FILLERS}"
_WH = re.compile(rf"{_CLAUSE}(?!(?:what|how) about|what if)(?:what|which|why|how|who|where|when)\b")
_YES_NO_QUESTION = re.compile(
    rf"{_CLAUSE}(?:do|does|did|is|are|can|could|will|would|should|have) (?:you|i|it|we|the)|^(?:is|are|does) "
)
_REQUEST = re.compile(
    rf"{_CLAUSE}(?:(?:can|could|may) (?:i|we|you|some)|(?:i|we)(?:'d| would)? (?:like|want|need)|please)"
)
_WHAT_IT_IS = re.compile(
    rf"{_CLAUSE}what(?:(?:'?s| is| exactly is) an?\b| does .* mean|(?:'?s| is) (?:in|the difference)\b)"
)
_UNDOING = re.compile(r"\b(?:cancel\w*|delete|remove|refund|call (?:it |that )?off|unsubscribe|undo)\b")
_NO_PREFERENCE = re.compile(
    r"\W*(?:either|any|whichever|whenever|(?:i |it )?(?:don'?t|doesn'?t) (?:mind|matter|care))\b"
)
_NEXT_QUESTION = re.compile(
    r"(?:\?|,? and)(?: and| also,?)* (?=(?:what|which|how|where|when|do you|are you|can i|is)\b)", re.I
)
_THEIR_OWN = re.compile(
    r"\b(?:when|what (?:time|day))(?:'s| is| are| will) .*\b(?:com(?:e|ing)|arriv(?:e|ing)|due)\b|"
    r"\b(?:(?:what|when|where|which \w+|what \w+|how much)(?:'s| is| was| were| are) my\b"
    r"|(?:what|when|how much)(?: \w+)? (?:was|were) (?:the|that|i)\b"
    r"|(?:what|when|how much)(?: \w+)? did (?:you|i)\b"
    r"|(?:about|check|check on|status of|find|see|look up|remind me of|remind me about|details of|update on) my\b"
    r"|(?:do|did) i (?:have|get)\b(?! to)|have i got\b|(?:is|has) my\b.*\b(?:still|yet)\b"
    r"|you (?:gave|sent|told) me\b|\bi (?:got|had|made) (?:an? \w+ )?(?:on|last|yesterday|earlier|the other)\b)"
)
_EARLIER_TALK = re.compile(
    r"\b(?:what|when) (?:did|have|had) (?:we|i|you)(?: \w+)? "
    r"(?:discuss|talk|speak|spoke|say|said|tell|told|ask|mention|agree)"
    r"|\b(?:do you remember|remind me) (?:what|when|our)\b|\bdid (?:i|we) (?:mention|discuss)\b"
)
_THEMSELVES = re.compile(r"\b(?:i|me|my|mine|we|us|our|ours)\b")
_CORRECTION = re.compile(
    r"^\W*(?:no|nope|and(?= (?:for|on|in|at|with|if)\b))\b|\b(?:actually|instead|i meant?|i said|make (?:it|that)"
    r"|change (?:it|that)|(?:what|how) about|what if|should (?:be|have been)|scratch that|rather)\b"
)
_SKIP = re.compile(r"\b(?:skip|none|nothing|neither|whatever|any|(?:don'?t|doesn'?t) (?:mind|matter|care|have|know))\b")
_DENIAL = re.compile(r"\b(?:don'?t|do not|no longer|never) (?:want|need|wish)\b|^\W*(?:please )?(?:don'?t|do not)\b")
_KEEPS = re.compile(
    r"\b(?:don'?t|do not|not|never|didn'?t)(?: (?:want|need|mean|wish|trying|asking|ask|you|to|it|actually))* "
    r"(?:cancel\w*|delet\w+|remov\w+|eras\w+|call (?:it )?off)\b"
)
_TAKES_BACK = re.compile(r"\b(?:cancel|undo|scrap|unbook|call) (?:that|it|this)\b(?! (?:number|a|back)\b)")
_SECOND_REQUEST = re.compile(
    r"[,.?]? (?:and also|oh and|and|also|plus),? "
    r"(?=(?:what|which|how|where|when|do you|does|are you|is there|can (?:i|you)|could (?:i|you)|i'?d like|i need)\b)",
    re.I,
)
_LEAD_IN = re.compile(
    rf"^{_FILLERS}(?:(?:it'?s|it is|that'?s|that would be|(?:my|the) [a-z ]{{1,20}}? is|my name'?s)\b[ ,:]*)?",
    re.IGNORECASE,
)


def asks_for_information(text: str) -> bool:
    """ "What is a…", but not "what about Tuesday?"."""
    return bool(_WH.search(plain(text)))


def is_question(text: str) -> bool:
    return "?" in text or asks_for_information(text) or bool(_YES_NO_QUESTION.search(plain(text)))


def is_only_emoji(text: str) -> bool:
    return not any(map(str.isalnum, text)) and any(unicodedata.category(each) == "So" for each in text)


def is_request(text: str) -> bool:
    return bool(_REQUEST.search(plain(text))) and not asks_for_information(text)


def is_inquiry(text: str) -> bool:
    """A question that wants an answer, unlike "can I book?"."""
    return is_question(text) and not is_request(text)


def asks_what_it_is(text: str) -> bool:
    return bool(_WHAT_IT_IS.search(plain(text)))


def undoes(text: str) -> bool:
    return bool(_UNDOING.search(plain(text)))


def forbids_undoing(text: str) -> bool:
    return bool(_KEEPS.search(plain(text)))


def after_forbidding(text: str) -> str:
    """What is wanted in its place: "don't cancel, just change the day"."""
    return _KEEPS.split(plain(text))[-1].strip(" ,.")


def takes_back(text: str) -> bool:
    """What has just been done: "actually, cancel that"."""
    return bool(_TAKES_BACK.search(plain(text))) and not forbids_undoing(text) and not is_inquiry(text)


def separate_requests(text: str) -> list[str]:
    return _SECOND_REQUEST.split(text)


def has_no_preference(text: str) -> bool:
    return bool(_NO_PREFERENCE.match(plain(text))) and len(text.split()) <= 4 and "?" not in text


def separate_questions(text: str) -> list[str]:
    return _NEXT_QUESTION.split(text)


def asks_about_their_own(text: str) -> bool:
    """About something that the customer already has, and so no request for another."""
    return bool(_THEIR_OWN.search(plain(text)))


def asks_about_earlier_talk(text: str) -> bool:
    return bool(_EARLIER_TALK.search(plain(text)))


def is_impersonal(text: str) -> bool:
    return not asks_about_their_own(text) and not _THEMSELVES.search(plain(text))


def is_correction(text: str) -> bool:
    return bool(_CORRECTION.search(plain(text)))


def declines_to_say(text: str) -> bool:
    return bool(_SKIP.search(plain(text)))


def refuses(text: str) -> bool:
    """ "I don't want a…" is as near to a tool's examples as "I want a…"."""
    return bool(_DENIAL.search(plain(text)))


def bare_answer(text: str, *, short: bool) -> str:
    """A free-text answer as it was given. A `short` one, such as a name, loses its "it's" and its "please"."""
    if not short:
        return text.strip()
    words = _LEAD_IN.sub("", text.strip().replace("’", "'"))
    words = re.sub(r"^(?:i'?m|i am|this is) |[ ,]*\b(?:please|thanks|thank you)\W*$", "", words, flags=re.IGNORECASE)
    return words.strip(" .,!") or text.strip()
