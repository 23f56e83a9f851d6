"""Finding, in a customer's own words, the few things that the built-in flows act on. English only."""

import re

from agent.language.en.digits import digit_runs
from agent.language.en.spelling import spelled_tokens
from memory.facts.preferences import preference_in
from memory.records.store import reference_key

_WORD = r"[^\W\d_](?:[^\W\d_]|['’-](?=[^\W\d_]))*\.?"
_NAME = rf"(?P<name>{_WORD}(?:[ ]+{_WORD}){{0,30}})"
_MY_NAME_IS = re.compile(rf"\b(?:my|the) (?:full |first |last |sur)?name(?: is|['’]s|:)[ ,]+{_NAME}", re.I)
_THIS_IS = re.compile(rf"(?:^|[.,!] *|\b(?:hi|hello) )(?:this is|it['’]s|it is|i['’]m|i am) {_NAME}", re.I)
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


def name_given(text: str, *, asked: bool) -> str | None:
    """Unasked, "I'm" and "this is" give a name only if what follows is written like one."""
    if said := _MY_NAME_IS.search(text):
        return _as_name(said["name"])
    if said := _THIS_IS.search(text):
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


def reference_in(text: str) -> str | None:
    """The key of the last thing that is shaped like a random reference: eight digits, or letters and digits mixed."""
    mixed = [
        key
        for token in re.findall(r"(?<![\w@.-])[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*(?![\w@-])", text)
        if len(key := reference_key(token)) >= 8 and not key.isalpha() and not key.isdigit()
    ]
    keys = mixed or [run for run in digit_runs(text) if len(run) == 8]
    return keys[-1] if keys else None


def is_about_a_reference(text: str) -> bool:
    return bool(re.search(r"\bref(?:erence)?\b", text, re.I)) or len(re.findall(r"[A-Za-z]{3,}", text)) < 2


def names_kind(text: str, kind: str) -> bool:
    return bool(re.search(rf"\b{re.escape(kind.replace('_', ' '))}(?:e?s)?\b", text, re.I))


def _says(pattern: str, text: str) -> bool:
    """In a clause that is neither a question nor a condition."""
    clauses = re.findall(r"[^.!?]+[.!?]?", text.lower().replace("’", "'"))
    unsure = r"\b(?:if|whether|unless|maybe|perhaps|not sure|(?:don't|do not) think|(?:never|didn't) sa(?:y|id))\b"
    asks = r"\W*(?:do|did|does|can|could|will|would|was|were|is|are|have|has|should|why|what|when|who|how)\b"
    return any(
        (found := re.search(pattern, clause))
        and not re.search(unsure, clause)
        and not re.match(asks, re.split(r",| and | but ", clause[: found.end()])[-1])
        for clause in clauses
    )


_TALK = r"(?:phone )?(?:call|caller|chat|conversation)"
_WHEN = r"(?: (?:on|from|earlier|last|this|yesterday|today)(?: \w+)?)?"
_WHICH = rf"\b(?:that|it|this|(?:that|the|this|\w+'s)(?: \w+)? {_TALK}{_WHEN})"
_MINE = rf"(?:me|mine|my {_TALK})\b"
_DISOWNS = rf"{_WHICH} (?:was|is) ?n[o']t {_MINE}|\bi (?:didn't|did not|never) make (?:that|the) call\b"
_OWNS = (
    rf"{_WHICH}(?: was| is|'s)(?: indeed| definitely| really)? (?:from )?{_MINE}"
    r"|\bi made (?:that|the) call\b|\bi(?: was| am|'m) the (?:caller|(?:one|person) who (?:called|rang|phoned))\b"
)

_ME = r"(?:me|(?:this|our|my|that|the) (?:\w+ )?(?:calls?|chats?|conversations?|details|history))\b"
_REFUSES = (
    r"\b(?:withdraw|revoke|retract|cancel|remove|take back) (?:my )?consent|\bstop remembering\b"
    rf"|(?:^\W*|, |\band |\bbut |\bplease )don't remember {_ME}|\byou (?:may not|must not|mustn't) remember\b"
    r"|\bi (?:don't|no longer) (?:consent|(?:agree|want|wish)(?: you)? to (?:be remembered|remember me))\b"
)
_CONSENTS = (
    r"\bi(?: also| hereby| do)? (?:agree|consent|give (?:you )?(?:my )?(?:consent|permission))\b[\w ]{0,25}\bremember"
    r"|\bi(?: also| hereby| do)? (?:consent|give (?:you )?(?:my )?consent)\W*$"
    rf"|(?:\bi(?:'m| am) (?:happy|fine|ok|okay)|\bi(?: want|'d like| would like))[\w ]{{0,15}} remember(?:ed| {_ME})"
    rf"|(?:\byou (?:can|may)(?: also)?|\bplease(?: do)?|\b(?:free|ok|okay|fine) to|\byes,?|\band) remember {_ME}"
    r"|^\W*remember me[^?]*$"
)


def ownership_stated(text: str) -> bool | None:
    """As in "that call was me"."""
    return False if _says(_DISOWNS, text) else _says(_OWNS, text) or None


def consent_stated(text: str) -> bool | None:
    """As in "you may remember me" and "I withdraw my consent"."""
    text = text.lower().replace("’", "'").replace("do not", "don't")
    if re.search(r"(?:n't|\bnot|\bnever)\b[\w ]{0,12}(?:withdraw|revoke|stop)", text):
        return None
    if _says(_REFUSES, text):
        return False
    return (_says(_CONSENTS, text) and not re.search(r"(?:n't|\bnot|\bnever)\b[\w ]{0,12}remember", text)) or None


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def only_states_preference(text: str) -> bool:
    """One sentence about how they like things in general, with no request in it."""
    lasting = _has(r"\b(?:i prefer|always|never|from now on|in (?:the )?future|remember that|note that)\b", text)
    return lasting and not _has(r"\?|[.!;] +\w|, (?:so|and|can|could|i'd)\b", text) and bool(preference_in(text))


def wants_new_code(text: str) -> bool:
    return _has(r"re-?send|send.*again|new (?:one|code)|another|(?:n't|not|never) (?:get|got|rec|arriv|c[oa]me)", text)


def asks_to_wait(text: str) -> bool:
    return _has(r"\b(?:wait|waiting|hold on|hang on|moment|second|sec|minute|let me|not yet)\b", text)


def means_this_number(text: str) -> bool:
    return _has(r"\b(?:this|same) (?:one|number|phone|mobile)\b|\bcalling (?:from|on)\b", text)


def gives_up(text: str) -> bool:
    refusal = r"(?:no|nope|never ?mind|cancel|stop|forget it|nothing|leave it)"
    return _has(rf"^\W*(?:no\W+)?{refusal}\W*(?:thanks|thank you|that|it)?\W*$", text)
