"""People's names, said or spelled."""

import re

from agent.language.en.spelling import spelled_tokens

_WORD = r"[^\W\d_](?:[^\W\d_]|['’-](?=[^\W\d_]))*\.?"
_NAME = rf"(?P<name>{_WORD}(?:[ ]+{_WORD}){{0,30}})"
_MY_NAME_IS = re.compile(rf"\b(?:my|the) (?:full |first |last |sur)?name(?: is|['’]s|:)[ ,]+{_NAME}", re.I)
_THIS_IS = re.compile(rf"(?:^|[.,!] *|\b(?:hi|hello) )(?:this is|(?P<it>it['’]s|it is)|i['’]m|i am) {_NAME}", re.I)
_LEAD_IN = re.compile(
    r"^(?:(?:yes|yeah|yep|sure|ok|okay|hi|hello|um+|uh+|erm?|oh|well|of course|sorry|certainly|it['’]?s|it is|this is"
    r"|i['’]?m|i am|that['’]?s|you['’]re speaking to|speaking|name|spelled|spelt)\b[\s,.!:]*)+",
    re.I,
)
_NOT_IN_A_NAME = frozenset(
    re.findall(
        r"\S+",
        """a about actually after again all also an and any anything are at be because been but by bye call calling can
        can't cancel could did didn't does doesn't don't email e-mail for forget from get give going goodbye got had has
        have haven't hello help here hi how human i i'd i'll i'm i've if in interested is isn't it it's just know like
        looking me mind mine mobile my need never no none nope not nothing now number of okay ok on or our pardon
        person phone please postcode rather remember repeat ringing say skip someone sorry speak speaking spelled spelt
        still stop sure tell thank thanks that that's the there they this to trying us very wait want was we what
        what's when where which who why with won't wondering would yeah yes you your""",
    )
)
_MOST_WORDS = 5


def name_given(text: str, *, asked: bool, loosely: bool = True) -> str | None:
    """Unasked, "I'm" and "this is" give a name only if what follows is written like one. So, `loosely`, does "it's"."""
    if said := _MY_NAME_IS.search(text):
        return _as_name(said["name"])
    if said := next((each for each in _THIS_IS.finditer(text) if asked or loosely or not each["it"]), None):
        name = _as_name(said["name"])
        if name and (asked or (" " in name and all(word[0].isupper() for word in _name_words(said["name"])))):
            return name
    rest = _LEAD_IN.sub("", text.strip())
    # Speech recognition puts commas and hyphens between spelled letters, and may put a comma between two names.
    rest = re.sub(r"(?<=\b\w)[,-]\s*(?=\w\b)", " ", re.sub(r"^(\w+)[,.] (\w+\W*)$", r"\1 \2", rest))
    said = re.match(_NAME, rest) if asked else None
    return _as_name(said["name"]) if said and ("?" not in rest or len(rest.split()) <= 3 or "," in rest) else None


def names_spelled(text: str, heard: str) -> list[str]:
    """The names that a spelling may stand for. It keeps the title of the name that was `heard` before."""
    tokens = spelled_tokens(_LEAD_IN.sub("", _MY_NAME_IS.sub(r"\g<name>", text.strip())).casefold())
    pieces = [next(filter(str.isalpha, readings), "") for readings in tokens]
    letters, whole = "".join(piece for piece in pieces if len(set(piece)) == 1), "".join(pieces)
    title = found[0] if (found := re.match(r"(?:mr|mrs|ms|miss|mx|dr)\.? ", heard, re.I)) else ""
    generation = found[0] if (found := re.search(r" (?:jn?r|sn?r|junior|senior)\.?$", heard, re.I)) else ""
    spellings = [title + each.title() + generation for each in (letters, whole) if len(each) > 1]
    return list(dict.fromkeys(filter(None, [*spellings, name_given(text, asked=True)])))


def _name_words(text: str) -> list[str]:
    words: list[str] = []
    spelling = False
    for word in text.split():
        bare = word.rstrip(".")
        letters = bare.replace("-", "") if re.fullmatch(r"\w(?:-\w)+", bare) else None
        if len(bare) == 1 and spelling:
            words[-1] += bare.lower()
        elif bare.lower().replace("’", "'") in _NOT_IN_A_NAME and not re.match(r"\w \w \w\b", text):
            break
        else:
            words.append(letters.capitalize() if letters else bare)
            spelling = len(bare) == 1
        if word.endswith(".") and len(bare) > 4:
            break
    return words


def _as_name(text: str) -> str | None:
    words = _name_words(text)
    if not 0 < len(words) <= _MOST_WORDS or len(name := " ".join(words)) > 100 or len(name) < 2:
        return None
    return name.title() if name.islower() else name


def only_introduces(text: str, name: str, *, details: bool = False) -> bool:
    """Nothing is left for a brain to answer but the name and, with `details`, a number, address or postcode."""
    filler = "hi hello my full name is s this it i m am here speaking there"
    if details:
        filler += " and mobile phone number e mail email address post code postcode the on at please verify me"
        text = re.sub(r"\S*[\d@]\S*", " ", text)
    return set(re.findall(r"\w+", text.casefold())) <= set(re.findall(r"\w+", f"{filler} {name.casefold()}"))
