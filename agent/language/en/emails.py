"""E-mail addresses, typed or dictated."""

import re

from agent.language.en.digits import REPEATS
from memory.text.figures import in_figures, plain

_ADDRESS = re.compile(r"(?<![\w.%+'-])\w[\w.%+'-]{0,63}@(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}\b")
_SIGNS = {"dot": ".", "period": ".", "point": ".", "underscore": "_", "dash": "-", "hyphen": "-", "plus": "+"}
_LEAD_IN = re.compile(
    r"is|it'?s|that'?s|e-?mail|address|to|use|try|on|me|yes|yeah|sure|ok|okay|um|uh|er|erm|so|be|at|please|no|sorry|and"
)
_SPELLED = re.compile(r"\b[a-z0-9](?:(?:-|[,.] )[a-z0-9]\b)+")
_DICTATED_DOMAIN = re.compile(r"(?:[a-z0-9-]+ ){0,12}?[a-z0-9-]+(?: ?\. ?[a-z0-9-]+(?: [a-z]\b)*)+")


def email_in(text: str) -> str | None:
    """In lower case: "Jo dot Smith at example dot com" is "jo.smith@example.com"."""
    words = plain(text)
    if typed := list(_ADDRESS.finditer(words)):
        before = words[: typed[-1].start()].split()
        if not before or before[-1] not in _SIGNS:
            return typed[-1].group()
    words = re.sub(r"\bat sign\b|@", " at ", in_figures(words)).replace("under score", "underscore")
    words = _SPELLED.sub(lambda letters: re.sub(r"[-,.] ?", " ", letters.group()), words)
    words = re.sub(r"\b(double|triple) (\w)\b", lambda said: said[2] * REPEATS[said[1]], words)
    # A full stop before a space ends a sentence, unless the rest of a domain follows.
    words = re.sub(r"\.(?= (?!(?:com|co|org|net|uk)\b)|$)|[,!?:;]", " , ", words)
    tokens = [_SIGNS.get(token, token) for token in words.split()]
    for at in reversed([index for index, token in enumerate(tokens) if token == "at"]):
        after = re.sub(r"^, |, (?=\.)|(?<=\. ), ", "", " ".join(tokens[at + 1 :]))
        if domain := _DICTATED_DOMAIN.match(after):
            address = f"{_local_part(tokens[:at])}@{domain.group().replace(' ', '')}"
            if _ADDRESS.fullmatch(address):
                return address
    return None


def _local_part(tokens: list[str]) -> str:
    taken: list[str] = []
    for token in reversed(tokens):
        if _LEAD_IN.fullmatch(token) and not (taken and taken[-1] in _SIGNS.values()):
            break
        if token != ",":
            taken.append(token)
    return "".join(reversed(taken))
