"""Amounts and counts."""

import re
from dataclasses import dataclass
from decimal import Decimal

from memory.text.figures import Found

_SCALES = {
    "dozen": 12, "100": 100, "1000": 1000, "k": 1000, "grand": 1000, "1000000": 10**6, "mil": 10**6, "m": 10**6,
    "1000000000": 10**9, "bn": 10**9,
}  # fmt: skip
_WORDS = {
    "a couple": 2, "a pair": 2, "a single": 1, "none": 0, "nil": 0, "just me": 1, "only me": 1, "a fiver": 5,
    "a tenner": 10, "a": 1, "an": 1,
}  # fmt: skip
_END_OF_FIGURE = r"(?!\d|st\b|nd\b|rd\b|th\b|[:/⁄]\d)"
_SCALE = rf"(?:(?:dozen|grand|k|mil|bn)\b|(?:100|1000|1000000|1000000000){_END_OF_FIGURE}(?![.,]\d|[a-z]))"
_CURRENCY = r"(?:pounds?|quid|dollars?|bucks?|euros?)\b"
_PENCE = r" ?(?:p\b(?!\.? ?m\b)|pence\b|penn(?:y|ies)\b|cents?\b)"
_FRACTION = r"(?:(?:a |1 )?half|(?:a |1 )quarter|3 quarters|[1-7]⁄[2-8])"
_CLAUSE_ENDS = (
    r"(?= ?(?:$|[,.!?;·]|(?:please|thanks|each|an?|per|for|to|of|on|in|at|from|and|or|but|is|was|will|would|then|if|i|"
    r"worth|cash|back|off|extra|more|less|total|max|long|ago)\b))"
)
_DECIMALS = r"point (?P<decimals>(?:(?:oh|\d) ){0,5}\d{1,6})"
_START = re.compile(
    r"(?<![\w.:/⁄])(?P<minus>minus |negative |-)?"
    rf"(?:(?:(?P<units>\d{{1,15}}|oh) |(?<!that )(?<!this )(?<!the )(?<!some )(?<!which )(?<!your )){_DECIMALS}"
    rf"{_END_OF_FIGURE}"
    rf"|(?P<fraction>\d⁄[1-9]|{_FRACTION}(?= (?:of )?(?:an? (?!sec|mo\b|moment|mind)|{_SCALE}(?<! 100)))"
    rf"|(?:^|(?<=just )|(?<=about )){_FRACTION}(?=\W*(?:please\W*)?$))"
    rf"|(?P<figure>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d{{1,15}}(?:\.\d+)?|(?<![^ £$€])\.\d+){_END_OF_FIGURE}"
    r"|(?P<word>a couple|a pair|a single|none|nil|just me|only me|a fiver|a tenner"
    rf"|an?(?= (?:dozen|grand\b{_CLAUSE_ENDS}|{_CURRENCY}(?! of)"
    rf"|[a-z]+ and {_FRACTION})))\b)"
)
_AND_A_FRACTION = re.compile(
    rf"(?P<unit> (?!and )[a-z]+)? and (?P<said>{_FRACTION})\b(?(unit){_CLAUSE_ENDS})"
    r"| (?P<typed>[1-7]⁄[2-8]|[13]/[24])\b(?!/)"
)
_TIMES = re.compile(rf"(?:(?: of)?(?: a)? |(?=[a-z]))(?P<scale>{_SCALE})")
_AFTER_HUNDREDS = re.compile(rf" (?:{_CURRENCY}|{_SCALE}|people\b)|{_CLAUSE_ENDS}")
_MILLIONS = re.compile(r"(?P<scale>m)\b")
_REST = re.compile(rf"(?: and)? (?P<figure>\d{{1,3}})(?: (?P<scale>{_SCALE})|{_END_OF_FIGURE}{_CLAUSE_ENDS})")
_SMALL_CHANGE = re.compile(
    rf"(?P<currency> {_CURRENCY})?(?:,?(?: and)? (?P<named>\d\d?){_PENCE}"
    r"| (?:and )?(?P<bare>\d\d|oh \d|(?<=s )\d)\b(?![.,:]\d)"
    rf"{_CLAUSE_ENDS})"
)
_ONLY_PENCE = re.compile(_PENCE)
_TENS_OF_POUNDS = re.compile(rf" (?P<tens>[1-9]\d)(?= {_CURRENCY}{_CLAUSE_ENDS})")
_ONE_AS_A_WORD = re.compile(
    r"\b(?:the|that|this|which|no|an?|another)(?: \w+)? 1(?=$|[,.!?]| please)|\b1 moment|\b1(?= for \d)"
)

_RELATION = (
    r"(?:wife|husband|partner|spouse|(?:girl|boy)?friend|fianc[eé]e?|other half|date|mate|buddy|pal|colleague|"
    r"co-?worker|boss|client|mum|mom|mother|dad|father|parent|brother|sister|sibling|(?:grand)?(?:son|daughter)|"
    r"grand(?:ma|pa|dad|mother|father|parent)|nan|gran|aunt|uncle|cousin|niece|nephew|neighbou?r|carer|companion|other)"
)
_PERSON = (
    rf"(?:{_RELATION}|person|adult|grown ?up|(?:grand)?(?:child|kid)|baby|infant|toddler|teen(?:ager)?|senior|student|"
    r"pensioner|guest|diner|passenger|travell?er|visitor|attendee|member|player|man|woman|lady|boy|girl|guy|little 1)"
)
_PEOPLE = rf"(?:people|ppl|pax|folks?|(?:grand)?children|babies|men|women|ladies|buddies|little ones|{_PERSON}s)"
_KIND = r"(?:(?:other|more|extra|little|small|young|younger|older|old|best|good|close|work|family|\d+ year old) ){0,2}"
_COUNT = r"(?<![\w.:/£$])(?<!\d-)\d{1,4}(?![\d:/]|[.,]\d)"
_THEIR = r"(?:my|our|his|her|their)"
_MEMBER = re.compile(
    rf"(?P<couples>{_COUNT}) couples\b"
    rf"|(?P<all>{_COUNT})(?: of us|[ -]?(?:people|persons?|ppl|pax|guests?|top|seater))\b"
    rf"|\b(?:party|group|family|team|table) (?:of|size is) (?P<party>{_COUNT})"
    rf"(?! {_KIND}(?:{_PEOPLE}|{_PERSON}|couples)\b)"
    rf"|(?:\b(?:{_THEIR}|the) )?(?P<some>{_COUNT}) (?:of {_THEIR} )?{_KIND}(?:{_PEOPLE}|{_PERSON})(?: in law)?\b(?!')"
    r"|(?:(?<=plus )|(?<=\+ )|(?<=\+)|(?<=me and )|(?<=self and ))"
    rf"(?P<more>{_COUNT})(?: more\b|(?= ?(?:$|[,.!?·]|please)))"
    rf"|\b(?P<two>(?:{_THEIR}|the) (?:parents|twins)|both of us|us 2|a couple of {_PEOPLE})\b"
    rf"|\b(?P<unknown>(?:(?:{_THEIR}|the|some|a few|several) )?{_KIND}(?:{_PEOPLE}|family|team))\b"
    rf"|\b(?P<one>(?:{_THEIR}|the|an?|another) {_KIND}{_PERSON}(?: in law)?|wife|husband|partner|mum|dad)\b(?!')"
    r"|\b(?P<speaker>me|myself|i)\b"
)
_JOINED = re.compile(r",? ?(?:and|plus|&|\+|with|along with|as well as|and also)? ?")
_TOTAL = re.compile(
    rf"(?P<before>{_COUNT})(?: of us| {_PEOPLE})?,? (?:in all|in total|total|all ?together(?! with)|altogether|all told"
    rf"|(?:including|counting|incl?\.?) "
    rf"(?:me|myself|us|(?:(?:{_THEIR}|the|an?|\d+) )?{_KIND}(?:{_PEOPLE}|{_PERSON})))\b"
    rf"|\btotal (?:of|is) (?P<after>{_COUNT})(?: {_PEOPLE}\b|(?= ?(?:$|[,.!?·]|please)))"
)
_ALONE = re.compile(r"\b(?:(?:just|only) (?:for )?(?:me|myself)|(?:me|myself) (?:only|alone)|by myself|on my own)\b")
_OF_SOME_ONLY = re.compile(
    r" (?:is|are|has|have|will be|uses?|needs?|can't|cannot|could ?n'?o?t|won't|dropped|cancell?ed|fewer|less|more)\b"
    r"(?! (?:coming|going|attending|dining|eating|there|in (?:the|my|our) (?:party|group)|a table))"
)
_NOT_THE_WHOLE = re.compile(
    r"(?:\b(?:not|add|adding|another|extra|minus|without|except|or|to|per|than)|n't) (?:be |for )?$"
)
_CHANGED = re.compile(r"\b(?:no|sorry|actually|i mean|make (?:it|that)|now|instead)\b")
_BARE_SIZE = re.compile(rf"\b(?:for|make (?:it|that)|so|are|be) {_COUNT}(?= ?(?:$|[,.!?·]|(?:please|at|on|in|now)\b))")


def numbers_in(figures: str) -> list[Found[Decimal]]:
    """Every number in text that has been through `in_figures`. Money is in pounds, dollars or euros.

    "Two fifty" may be 2.50 or 250, so with no sign of which it stays two numbers.
    """
    pronouns = {match.start() + match[0].rindex("1") for match in _ONE_AS_A_WORD.finditer(figures)}
    numbers = []
    end = 0
    while start := _START.search(figures, end):
        priced = figures.endswith(("£", "$", "€"), 0, start.start())
        value, end = _scaled(_first_value(start), figures, start.end(), priced=priced)
        value, end = _as_money(value, figures, end, priced=priced)
        if start.start() not in pronouns:
            numbers.append(Found(-value if start["minus"] else value, start.start(), end))
    return numbers


def _first_value(start: re.Match[str]) -> Decimal:
    if start["decimals"]:
        return Decimal(f"{start['units'] or 0}.{start['decimals']}".replace("oh", "0").replace(" ", ""))
    if start["fraction"]:
        return _fraction(start["fraction"])
    return Decimal(_WORDS[start["word"]] if start["word"] else start["figure"].replace(",", ""))


def _fraction(words: str) -> Decimal:
    parts = [int(figure) for figure in re.findall(r"\d", words)] or [1]
    return Decimal(parts[0]) / (2 if "half" in words else 4 if "quarter" in words else parts[1])


def _scaled(value: Decimal, figures: str, end: int, *, priced: bool) -> tuple[Decimal, int]:
    """Reads on through "and a half", "thousand" and the like."""
    if (part := _AND_A_FRACTION.match(figures, end)) and not _TIMES.match(figures, end):
        # "A million and a half" comes here as 1000000.
        unit = value if str(value) in _SCALES and value >= 1000 else 1
        value, end = value + unit * _fraction(part["said"] or part["typed"]), part.end()
    scale = 1
    while times := _TIMES.match(figures, end) or (_MILLIONS.match(figures, end) if priced else None):
        factor = _SCALES[times["scale"]]
        # "2 100 watt bulbs" are two bulbs, and "2000 1000" are two numbers.
        counted = factor == 100 and not _AFTER_HUNDREDS.match(figures, times.end())
        if factor <= scale or counted or (times["scale"].isdigit() and value >= 1000):
            break
        value, scale, end = value * factor, factor, times.end()
    if scale > 1 and (part := _AND_A_FRACTION.match(figures, end)):
        return value + scale * _fraction(part["said"] or part["typed"]), part.end()
    while scale >= 100 and (rest := _REST.match(figures, end)):
        factor = _SCALES.get(rest["scale"], 1)
        if int(rest["figure"]) * factor >= scale:
            break
        value, scale, end = value + int(rest["figure"]) * factor, factor, rest.end()
    return value, end


def _as_money(value: Decimal, figures: str, end: int, *, priced: bool) -> tuple[Decimal, int]:
    if pence := _ONLY_PENCE.match(figures, end):
        return value / 100, pence.end()
    if value != value.to_integral_value():
        return value, end
    if (change := _SMALL_CHANGE.match(figures, end)) and (priced or change["currency"]):
        return value + Decimal((change["named"] or change["bare"]).removeprefix("oh ")) / 100, change.end()
    if value < 10 and (tens := _TENS_OF_POUNDS.match(figures, end)):
        return value * 100 + int(tens["tens"]), tens.end()
    return value, end


@dataclass(frozen=True)
class _Group:
    """People who are named one after another, as in "me, my wife and 2 kids"."""

    members: list[re.Match[str]]

    @property
    def start(self) -> int:
        return self.members[0].start()

    @property
    def end(self) -> int:
        return self.members[-1].end()


def head_count_in(figures: str) -> Found[int] | None:
    """How many people a phrase such as "me and my wife" comes to. None if it does not say, or says two things."""
    if totals := list(_TOTAL.finditer(figures)):
        total = totals[-1]
        return Found(int(total["before"] or total["after"]), *total.span())
    groups = [group for group in _groups(figures) if _is_a_party(group, figures)]
    if not groups:
        return None
    last = groups[-1]
    size = _size(last, figures)
    rivals = [group for group in groups[:-1] if _size(group, figures) not in (size, None)]
    if size is None or (rivals and not _CHANGED.search(figures, rivals[-1].end, last.start)):
        return None
    if any(not last.start <= bare.end() - 1 < last.end for bare in _BARE_SIZE.finditer(figures)) and not re.search(
        r"\d", figures[last.start : last.end]
    ):
        return None
    return Found(size, last.start, last.end)


def _groups(figures: str) -> list[_Group]:
    groups: list[_Group] = []
    for member in _MEMBER.finditer(figures):
        joint = _JOINED.fullmatch(figures, groups[-1].end, member.start()) if groups else None
        # In "2 people and I want a booth", "I" begins a new clause. In "my wife and I want a booth" it does not.
        new_clause = (
            joint is not None
            and member[0] == "i"
            and not re.match(r" ?(?:$|[,.!?·]|(?:and|plus|please|at|on|for)\b)", figures[member.end() :])
            and not (groups[-1].members[0][0].startswith("my ") and "and" in joint[0])
        )
        # "Book me 2 people" and "4 kids friendly" join nobody: only figures follow each other with no word between.
        unjoined = joint is not None and joint[0] == " " and not re.match(r"\d|my ", member[0])
        after_object = (
            joint is not None and joint[0] == " " and groups[-1].members[-1]["speaker"] and member[0][0] != "m"
        )
        a_part = member[0].endswith("of us") and _OF_SOME_ONLY.match(figures, member.end())
        if joint and not (new_clause or unjoined or after_object or a_part):
            groups[-1].members.append(member)
        else:
            groups.append(_Group([member]))
    return groups


def _is_a_party(group: _Group, figures: str) -> bool:
    """Not someone who is merely mentioned, and not a part of the party, as in "1 of us is vegan"."""
    first = group.members[0]
    if _NOT_THE_WHOLE.search(figures[max(0, group.start - 20) : group.start]) and not re.match("m[ey]", first[0]):
        return False
    if len(group.members) > 1:
        return True
    if first["speaker"]:
        around = (max(0, group.start - 9), group.end + 6)
        return bool(_ALONE.search(figures, *around)) and not re.match(r",? (?:and|plus|with)\b", figures[group.end :])
    return not (first["one"] or first["unknown"] or first["more"] or _OF_SOME_ONLY.match(figures, group.end))


def _size(group: _Group, figures: str) -> int | None:
    members = group.members
    if any(member["unknown"] for member in members):
        return None
    first, *rest = (_heads(member) for member in members)
    if rest and (members[0]["all"] or members[0]["party"]):
        joint = figures[members[0].end() : members[1].start()]
        if not re.search(r"and|plus|[&+]", joint):
            return first if first == sum(rest) else None  # What follows may be a part of them, or may be more.
    if any(member["all"] and "of us" in member[0] for member in members[1:]):
        return rest[-1] if rest[-1] >= first + sum(rest[:-1]) else None
    # Companions may or may not be counted with the speaker.
    companions = re.search(rf"\b{_RELATION}s?\b", figures[group.start : group.end])
    if companions and not any(member["speaker"] or member["all"] for member in members):
        brought = re.search(r"\b(?:with|bring|bringing|taking) $", figures[max(0, group.start - 10) : group.start])
        return first + sum(rest) + 1 if brought else None
    # "Me, John and 2 others" names someone who was not counted.
    if re.match(
        r"(?:,| and| plus) (?!(?:it|i|we|that|please|thanks)\b)[a-z]+(?:$|[.!?]| and (?:\d|my\b))", figures[group.end :]
    ):
        return None if members[0]["speaker"] and " and" not in figures[group.start : group.end] else first + sum(rest)
    return first + sum(rest)


def _heads(member: re.Match[str]) -> int:
    if member["couples"]:
        return 2 * int(member["couples"])
    figure = member["all"] or member["party"] or member["some"] or member["more"]
    return int(figure) if figure else 2 if member["two"] else 1
