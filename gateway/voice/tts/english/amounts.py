"""Money and measures, with their signs, scales, ranges and rates."""

import re
import unicodedata
from fractions import Fraction

from num2words import num2words

from gateway.voice.tts.english.units import CURRENCIES, CURRENCY_CODES, DOLLARS, PER, PERIODS, SCALES, UNITS, named
from gateway.voice.tts.english.words import Match, Rule, after, any_of, before, spell

_SIGN = f"[{''.join(CURRENCIES)}]"
_WHOLE = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}"
_NUMBER = rf"(?:{_WHOLE})(?:\.\d+)?"
_SCALE = rf"(?:{any_of(SCALES)})\b| (?:thousand|million|billion|trillion|bn)\b"
_UNIT = any_of(UNITS)
_CODE = any_of(CURRENCY_CODES)
_COUNTED = (
    "(?:mile|metre|meter|kilometre|litre|liter|gallon|watt|hour|day|year|point|word|step|unit|item|pound|dollar|euro|"
    "customer|user|member|home|view|visitor)s|people|copies|feet|square"
)
_A_LABEL = (
    r"(?i:\b(?:flat|apartment|unit|suite|room|seat|row|gate|platform|stand|bay|bus|route|junction|exit|number|table|"
    r"class|year|size|form|section|option|plot|block|floor|reference|code|order|model|ticket|booking))(?: is|:)? "
)
_NO_NOUN = r"(?:a|an|and|or|of|off|to|for|in|on|at|by|per|each|is|was|if|with|from|plus)\b"


def _describes_a_thing(match: Match) -> bool:
    """As in "a 13 amp fuse", where the unit has no plural."""
    return after(r"\b[Aa]n? ", match) and before(rf" (?!{_NO_NOUN})(?:[a-z]|[A-Z]{{2}})", match)


def _money(match: Match) -> str:
    unit, penny, pence = CURRENCIES[match[1]]
    whole, fraction = int(match[2].replace(",", "") or 0), match[3] or ""
    said = str(num2words(whole)).replace(",", "")
    scale = (match[4] or "").strip()
    if scale or len(fraction) > 2 or (fraction and not penny):
        point = f" point {spell(fraction)}" * bool(fraction)
        return f"{said}{point} {SCALES.get(scale, scale)} {named(unit, one=_describes_a_thing(match))}"
    minor = int(fraction.ljust(2, "0"))
    major = f"{said} {named(unit, one=whole == 1 or (not minor and _describes_a_thing(match)))}"
    small = f"{num2words(minor)} {penny if minor == 1 else pence}"
    return major if not minor else f"{major} and {small}" if whole else small


def _money_range(match: Match) -> str:
    """In "£20-30" and "£2-3k", what is said once stands for both."""
    whole, _, fraction = match[2].replace(",", "").partition(".")
    low = f"{match[1]}{match[2]}" if fraction else str(num2words(int(whole))).replace(",", "")
    return f"{low} to {match[1]}"


def _rate(match: Match) -> str:
    amount, count, per = match[1], match[2], match[3]
    if per == "m" and re.match(_SIGN, amount):
        return f"{amount} per M"  # A metre, a minute or a month.
    if per in PERIODS or per in UNITS:
        return f"{amount} per {count or ''} {named(PERIODS.get(per) or UNITS[per], one=not count)}"
    priced = re.search(rf"{_SIGN}|\dp$", amount) and per.islower() and not count
    return f"{amount} per {per}" if priced else match[0]


def _measure(match: Match) -> str:
    number, gap, unit = match[1], match[2], match[3]
    if len(unit) == 1 and unit.isupper():
        if after(_A_LABEL, match) or before(r" [A-Z][a-z]|-[A-Z\d]", match):
            return match[0]
        if gap and unit == "A" and before(r" (?!fuse|plug|socket|supply|circuit|breaker)", match):
            return match[0]
    if gap and unit in ("in", "s", "st", "t", "v", "w"):
        return match[0]
    if unit == "st" and number.endswith("1") and number != "11":
        return match[0]
    if unit == "s" and number.endswith("0"):
        decade = len(number) == 4 or after(r"(?i:\b(?:the|their|your|his|her|my|early|mid|late|over|under))[ -]", match)
        if decade:
            return match[0]
    if unit == "m" and before(rf" (?:{_COUNTED})\b", match):
        return f"{number} million"
    return f"{_with_commas(number)} {named(UNITS[unit], one=number == '1' or _describes_a_thing(match))}"


def _with_commas(number: str) -> str:
    """Without them, a long number would be taken for a code."""
    return f"{int(number):,}" if number.isdecimal() and len(number) > 4 else number


def _fraction(whole: str | None, top: int, bottom: int) -> str:
    part = {2: "half", 4: "quarter"}.get(bottom) or num2words(bottom, to="ordinal")
    said = f"{'an' if bottom == 8 else 'a'} {part}" if top == 1 else f"{num2words(top)} {part}s"
    return f"{whole} and {said}" if whole else "half" if bottom == 2 else said


def _slashed(match: Match) -> str:
    top, bottom = match[2], int(match[3])
    if top.isdecimal() and 0 < int(top) < bottom and bottom in (2, 3, 4, 8, 16):
        return _fraction(match[1], int(top), bottom)
    between = " out of " if bottom in (5, 10, 20, 100) and float(top) <= bottom else " " if top == match[3] else "/"
    return f"{match[1] or ''} {top}{between}{match[3]}"


def _one_character_fraction(match: Match) -> str:
    value = Fraction(unicodedata.numeric(match[2])).limit_denominator(10)
    return _fraction(match[1], value.numerator, value.denominator) + " "


SIGNS_AND_RANGES: list[Rule] = [
    (r"\b(US|AU?|CA?|NZ)\$(" + _NUMBER + rf"(?:{_SCALE})?)", lambda m: f"${m[2]} {DOLLARS[m[1][0]]}"),
    (rf"({_SIGN}{_NUMBER}) ?(?:{_CODE})\b", r"\1"),
    (rf"\b({_CODE}) ?(?=-?\d)", lambda m: CURRENCY_CODES[m[1]]),
    (r"(?<![\w.,])(\d+),(\d\d) ?€", r"€\1.\2"),
    (
        rf"(?<![\w.,])({_NUMBER}(?:{_SCALE})?) ?({_SIGN}(?! ?[\d.]\d|\d)|(?:{_CODE})\b)",
        lambda m: CURRENCY_CODES.get(m[2], m[2]) + m[1],
    ),
    (rf"({_SIGN}) (?=\d)", r"\1"),
    (rf"({_SIGN})[-−–](?=\d)", r"-\1"),
    (rf"(?<![^\s(:=])(?<!\d )(?<![ap]m )[-−–](?={_SIGN}?\.?\d)|−", " minus "),
    (r"(?<![\w.,)£$€])\.(?=\d)", "0."),
    (rf"({_SIGN})({_NUMBER})[-–](?=\d)", _money_range),
    (rf"(?:(?<=\d)|(?<=\d[ap]m)|(?<=\d [ap]m)|(?<=\d[ap]\.m\.)|(?<=\d[kKmM%p])) ?[-–] ?(?={_SIGN})", " to "),
    (
        rf"(?<![\w.,-])(?!0\d(?![:.]))({_NUMBER}(?::\d\d)?(?: ?(?:(?i:[ap]\.?m\.?)|{_UNIT}))?|noon) ?[-–] ?"
        rf"(?=\d\d?(?::\d\d|\b(?!-)|(?i:[ap]m))|\d+,\d{{3}}|noon|midnight|late|"
        rf"{_NUMBER} ?(?:{_UNIT}|k|{_COUNTED})(?!\w))",
        r"\1 to ",
    ),
    (r"(?<![\w.,-])(\d{1,2}0)[-–](\d{1,3}0)\b(?!-)", r"\1 to \2"),
    (rf"(\d ?(?:{_UNIT}|[\"'])?) ?[x×] ?(?=\d)", lambda m: f"{m[1]} {'times' if before(r'[0-9.]+ ?=', m) else 'by'} "),
    (rf"(?<=\d) ?[x×] ?(?={_SIGN})", " times "),
    (r"\b(\d+) ?[x×](?= (\w+))", lambda m: m[1] + " times" * bool(re.match(r"a$|per|the|as|more|.+er$|.+ly$", m[2]))),
    (r"(?<!\w)[x×](?=\d+\b)", "times "),
    (rf"({_SIGN}{_NUMBER}) ?p/(?=[a-z])", r"\1/"),
    (rf"({_SIGN}?{_NUMBER}(?: ?[A-Za-z]+)?) ?/ ?(\d+(?= ?[a-z]))? ?([A-Za-z]+[²³23]?)(?!\w)", _rate),
    (
        rf"({_SIGN}{_NUMBER}[kK]?) ?(pppn|pp|pcm|pw|pa|ph|pm|ea|p\.[pa]\b\.?(?! [A-Z]))(?!\w)",
        lambda m: f"{m[1]} {PER[m[2].replace('.', '')]}",
    ),
]
MONEY: list[Rule] = [(rf"({_SIGN})({_WHOLE}|(?=\.\d))(?:\.(\d+))?(?:p\b)?({_SCALE})?", _money)]
MEASURES: list[Rule] = [
    (r"\b(\d+) ?(?:h|hrs?) ?(\d\d?)(?: ?(?:m|mins?)|(?<=h\d\d))\b", r"\1 hr \2 min"),
    (r"\b(\d+)['′] ?(\d\d?)(?:[\"″”]|'')", r"\1 foot \2"),
    (r"(?<![\w\"“])(\d+(?:\.\d+)?)[\"″]", lambda m: m[0] if m.string[: m.start()].count('"') % 2 else f"{m[1]}in"),
    (rf"(?<![\w.,])(?<![A-Z\d]-)({_NUMBER})( ?|-(?=[a-z]{{2}}))({_UNIT})(?![\w'’])(?:\.(?=,| [a-z]))?", _measure),
    (
        rf"(?<![\w.,])({_NUMBER})(k|bn|M|(?<=\d\d)K)\b(?!-)",
        lambda m: m[0] if after(_A_LABEL, m) else f"{m[1]} {SCALES[m[2]]}",
    ),
    (rf"(?<![\w.,])[1-9]\d{{4,14}}(?= (?:{_COUNTED})\b)", lambda m: _with_commas(m[0])),
    (r"(?<![\w./])(?:(\d+) )?(\d{1,3}(?:\.\d)?)/(\d{1,3})\b(?!/)", _slashed),
    (r"(\d+)? ?([¼-¾⅓-⅞])", _one_character_fraction),
]
