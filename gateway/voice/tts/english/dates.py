"""Days, months, dates and times."""

import functools
import re
from datetime import date

from num2words import num2words

from gateway.voice.tts.english.words import Match, Rule, after, before, spell
from memory.text.locales import MONTHS

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

SHORT_WEEKDAY = "Mon|Tues?|Weds?|Thu(?:rs?)?|Fri|Sat|Sun"
SHORT_MONTH = "Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
_WEEKDAY = f"{'|'.join(WEEKDAYS)}|{SHORT_WEEKDAY}"
_MONTH = f"{'|'.join(MONTHS)}|{SHORT_MONTH}"
_NAME = f"{_WEEKDAY}|{_MONTH}"
_FULL = {name[:3]: name for name in (*WEEKDAYS, *MONTHS)}
_ALSO_WORDS = ("Sat", "Sun", "Jan", "Mar", "Jun")
_JOINED = r"(?:,| ?/ ?| (?:and|or|to|&))? ?"
_DAY = r"(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (\d{4})\b)?"
_MERIDIEM = r"(?i: ?([ap])(?:m\b|\.m\b(?:\.(?=,| [a-z]))?))"


def _full(name: str) -> str:
    return _FULL[name[:3].title()]


def _short_name(match: Match) -> str:
    """ "Jan" and "Sun" are left alone, unless what is beside them makes them dates."""
    sure = (
        match[1] not in _ALSO_WORDS
        or after(rf"\b(?:{_NAME})\.?{_JOINED}|\d(?:st|nd|rd|th)? (?:of )?", match)
        or after(r"(?i:\b(?:on|in|next|this|last|every|until|till|since|closed|open)) ", match)
        or before(rf"{_JOINED}(?:{_NAME})\b|[:,]? \d|:? (?i:closed|morning|afternoon|evening|night)", match)
    )
    return _full(match[1]) if sure else match[0]


def _date(month_first: bool, match: Match, day: str, month: str, year: str | None) -> str:
    number = int(month) if month.isdecimal() else MONTHS.index(_full(month)) + 1
    year = f"20{year}" if year and len(year) == 2 else year
    try:
        date(int(year or 2000), number, int(day))
    except ValueError:
        return match[0]
    name, ordinal = MONTHS[number - 1], _ordinal(day)
    said = f"{name} {ordinal}" if month_first else f"the {ordinal} of {name}"
    return f"{said}, {_year(year)}" if year else said


def _ordinal(day: str) -> str:
    return str(num2words(int(day), to="ordinal"))


def _year(year: str) -> str:
    return str(num2words(int(year), to="year"))


def _time(match: Match) -> str:
    hour, minute = int(match[1]), int(match[2] or 0)
    half = match[3].upper() or ("A" if match[1].startswith("0") else "P" if hour >= 12 else "")
    if hour == 12 and minute and not match[3]:
        half = ""
    minutes = f"oh {num2words(minute)}" if 0 < minute < 10 else num2words(minute) if minute else ""
    suffix = spell(f"{half}M") if half else "" if minute else "o'clock"
    return f"{num2words(hour % 12 or 12)} {minutes} {suffix}".strip()


def days(month_first: bool) -> list[Rule]:
    say = functools.partial(_date, month_first)

    def in_figures(match: Match, first: str, second: str, year: str | None) -> str:
        day, month = (second, first) if month_first else (first, second)
        return say(match, *((month, day) if int(month) > 12 else (day, month)), year)

    def without_year(match: Match) -> str:
        cued = after(rf"(?i:\b(?:on|by|from|until|till|due|for|{_WEEKDAY})),? ", match)
        fraction = re.fullmatch(r"1/[2348]|2/3|3/4", match[0]) and before(" [a-z]", match) and not before(" at ", match)
        return in_figures(match, match[1], match[2], None) if cued and not fraction else match[0]

    return [
        (r"\b(\d{4})-(\d\d)-(\d\d)(?:\b|(T)(?=\d\d:))", lambda m: say(m, m[3], m[2], m[1]) + " at " * bool(m[4])),
        (r"\b(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b", lambda m: in_figures(m, m[1], m[2], m[3])),
        (r"(?<![\w.-])(\d\d?)([.-])(\d\d?)\2((?:19|20)\d\d)\b(?!-)", lambda m: in_figures(m, m[1], m[3], m[4])),
        (r"\b(\d\d?)/(\d\d?)\b(?!/)", without_year),
        (
            rf"(?i:\bthe )?(?<![\w:.]){_DAY} ?[-–] ?(?={_DAY} (?:of )?(?:{_MONTH})\b)",
            lambda m: f"the {_ordinal(m[1])} to ",
        ),
        (rf"\b({_MONTH})( \d{{4}})? ?[-–] ?(?={_DAY} (?:{_MONTH})\b)", r"\1\2 to "),
        (
            rf"\b({_MONTH}) {_DAY} ?[-–] ?{_DAY}\b(?![:.]\d| ?[ap]m)",
            lambda m: f"{m[1]} {_ordinal(m[2])} to {_ordinal(m[3])}",
        ),
        (rf"(?i:\bthe )?(?<![\w:.£$€]){_DAY} (?:of )?({_MONTH})\b{_YEAR}", lambda m: say(m, m[1], m[2], m[3])),
        (rf"\b({_MONTH}) {_DAY}\b(?!:){_YEAR}", lambda m: say(m, m[2], m[1], m[3])),
        (r"\b((?:19|20)\d\d)[-–/]((?:19|20)\d\d)\b(?!-)", lambda m: f"{_year(m[1])} to {_year(m[2])}"),
    ]


NAMES: list[Rule] = [
    (rf"\b((?ai:{_WEEKDAY}))\.? ?[-–—] ?((?ai:{_WEEKDAY}))\b", lambda m: f"{_full(m[1])} to {_full(m[2])}"),
    (rf"\b({_MONTH})\.? ?[-–—] ?({_MONTH})\b", lambda m: f"{_full(m[1])} to {_full(m[2])}"),
    (r"\bM[-–]F\b", "Monday to Friday"),
    (rf"\b({SHORT_WEEKDAY}|{SHORT_MONTH})\b(?!['’])(?:\.(?=,| [a-z\d&]))?", _short_name),
]
TIMES: list[Rule] = [
    (rf"\b(\d\d?)(?:[:.]([0-5]\d))?{_MERIDIEM}", _time),
    (r"\b([01]?\d|2[0-3]):([0-5]\d)(?::00)?\b()", _time),
    (r"\b(\d+):(\d)\b", r"\1 to \2"),
]
YEARS: list[Rule] = [
    (rf"\b([Ii]n|[Ss]ince|until|established|{_MONTH}) ((?:19|20)\d\d)\b", lambda m: f"{m[1]} {_year(m[2])}"),
    (r"\b((?:1[89]|20)\d0|[2-9]0)'?s\b", lambda m: re.sub("y$", "ie", _year(m[1])) + "s"),
]
