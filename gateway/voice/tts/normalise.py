"""Written text as it should be said."""

import re
from collections.abc import Callable
from datetime import date

from num2words import num2words

from memory.text.locales import MONTHS, writes_month_first

CURRENCIES = {"£": ("pound", "penny", "pence"), "$": ("dollar", "cent", "cents"), "€": ("euro", "cent", "cents")}
SCALES = {"k": "thousand", "m": "million", "bn": "billion"}
UNITS = {
    "%": "percent",
    "°C": "degrees Celsius",
    "°F": "degrees Fahrenheit",
    "kWh": "kilowatt hours",
    "kW": "kilowatts",
    "kg": "kilograms",
    "km": "kilometres",
    "cm": "centimetres",
    "mm": "millimetres",
    "ml": "millilitres",
    "oz": "ounces",
    "mph": "miles an hour",
    "p": "pence",
}
SHORT_FORMS = {"e.g.": "for example", "i.e.": "that is", "etc.": "et cetera.", "24/7": "twenty-four seven", "&": "and"}
SYMBOLS = {".": "dot", "@": "at", "-": "dash", "_": "underscore", "+": "plus", "/": "slash"}

_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)
_AMOUNT = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}"
_DAY = r"(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_MERIDIEM = r"(?i: ?([ap])(?:m\b|\.m\b(?:\.(?=,| [a-z]))?))"
_MARKUP = [
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"(?m)^\s*(?:#{1,6}|[-*+•>])\s+", ""),
    (r"</?[a-z]+ ?/?>|[*`~]+|(?<!\w)_+|_+(?!\w)|-{3,}", ""),
    (r"[\U0001F000-\U0001FFFF☀-➿️‍\x00-\x08]", ""),
    (r"\s*\|\s*|\s+[—–]\s+(?=\D)|—", ", "),
]


def spoken_form(text: str, language: str, country: str) -> str:
    """Markup is dropped and long numbers go digit by digit in any language. The rest is for English."""
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    rules = _English(country).rules() if language == "en" else [(_DIGIT_GROUPS, _digits_apart)]
    for pattern, say in rules:
        text = re.sub(pattern, say, text)
    return " ".join(text.split())


_DIGIT_GROUPS = (
    r"(?<![\w.,])(?:\+\d|\(0|0\d|\(\d{3}\)|\d{3,}-\d{3}|\d{5}|\d{3,4} \d{3})(?:[ ()-]{0,2}\d)*(?![\w%]|[.,]\d)"
)


def _groups(written: str) -> list[str]:
    """As written, except that a long group is cut up."""
    groups = []
    for group in re.findall(r"\d+", written):
        size = len(group) if len(group) <= 5 else 4 if len(group) % 4 == 0 else 3
        groups += [group[at : at + size] for at in range(0, len(group), size)]
    return groups


def _digits_apart(match: re.Match[str]) -> str:
    return "+" * match[0].startswith("+") + ", ".join(" ".join(group) for group in _groups(match[0]))


class _English:
    def __init__(self, country: str) -> None:
        self._month_first = writes_month_first(country)

    def rules(self) -> list[tuple[str, Callable[[re.Match[str]], str]]]:
        """Each leaves no digits behind, so that a later one cannot read them again."""
        return [
            (r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", lambda m: self._address(m[0])),
            (r"(?:https?://(?:www\.)?|\bwww\.)([\w.-]*\w)(\S*[\w/])?", self._url),
            (r"\b[a-z\d-]+(?:\.[a-z\d-]+){0,3}\.(?:com|org|net|uk|io)\b", lambda m: self._address(m[0])),
            (r"(?<!\w)(?:e\.g\.|i\.e\.|etc\.|24/7(?!\w)|&)", lambda m: SHORT_FORMS[m[0]]),
            (r"\b(\d{4})-(\d\d)-(\d\d)\b", lambda m: self._date(m, m[3], m[2], m[1])),
            (r"\b(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b", self._slashed_date),
            (r"(?:(?<=\d)|(?<=\d[ap]m)|(?<=\d [ap]m)) ?[-–] ?(?=[£$€]|\d\d?(?::\d\d|\b(?!-)|[ap]m))", lambda _: " to "),
            (
                rf"(?i:\bthe )?\b{_DAY} (?:of )?({_MONTH})\b(?:,? (\d{{4}})\b)?",
                lambda m: self._date(m, m[1], m[2], m[3]),
            ),
            (rf"\b({_MONTH}) {_DAY}\b(?!:)(?:,? (\d{{4}})\b)?", lambda m: self._date(m, m[2], m[1], m[3])),
            (rf"([£$€])({_AMOUNT})(?:\.(\d+))?(?:(k|m|bn)\b| (thousand|million|billion)\b)?", self._money),
            (rf"\b(\d\d?)(?:[:.]([0-5]\d))?{_MERIDIEM}", self._time),
            (r"\b([01]?\d|2[0-3]):([0-5]\d)\b()", self._time),
            (r"\b([A-Z]{1,2}\d[A-Z\d]?) ?(\d[A-Z]{2})\b", lambda m: f"{self._spell(m[1])}, {self._spell(m[2])}"),
            (rf"(?<=\d) ?({'|'.join(UNITS)})(?!\w)", lambda m: f" {UNITS[m[1]]}"),
            (r"\b(?=[A-Z-]*\d)(?=[\d-]*[A-Z])[A-Z\d]{1,12}(?:-[A-Z\d]{1,12}){0,5}\b(?!-)", self._reference),
            (r"(?<![\w.,-])(\d{1,2}0)[-–](\d{1,3}0)\b(?!-)", lambda m: f"{m[1]} to {m[2]}"),
            (_DIGIT_GROUPS, self._digits),
            (rf"\b(in|since|until|{_MONTH}) ((?:19|20)\d\d)\b", lambda m: f"{m[1]} {num2words(m[2], to='year')}"),
        ]

    def _spell(self, text: str) -> str:
        # A lone "A" would be read as the article.
        return " ".join(num2words(c) if c.isdecimal() else {"A": "eigh"}.get(c, c) for c in text)

    def _digits(self, match: re.Match[str]) -> str:
        return "plus " * match[0].startswith("+") + ", ".join(map(self._spell, _groups(match[0])))

    def _reference(self, match: re.Match[str]) -> str:
        return ", ".join(map(self._spell, match[0].split("-")))

    def _address(self, address: str) -> str:
        parts = re.findall(r"[^\W\d_]+|.", address)
        return " ".join(
            SYMBOLS.get(p) or ("U K" if p == "uk" else self._spell(p.upper()) if len(p) == 1 else p) for p in parts
        )

    def _url(self, match: re.Match[str]) -> str:
        """A path is said only if someone could write it down."""
        path = (match[2] or "").rstrip("/")
        return self._address(match[1] + (path if re.fullmatch(r"(?:/[a-z-]{1,20}){1,2}", path) else ""))

    def _slashed_date(self, match: re.Match[str]) -> str:
        day, month = (match[2], match[1]) if self._month_first else (match[1], match[2])
        return self._date(match, day, month, match[3] if len(match[3]) == 4 else f"20{match[3]}")

    def _date(self, match: re.Match[str], day: str, month: str, year: str | None) -> str:
        number = int(month) if month.isdecimal() else [name[:3] for name in MONTHS].index(month[:3]) + 1
        try:
            date(int(year or 2000), number, int(day))
        except ValueError:
            return match[0]
        name, ordinal = MONTHS[number - 1], num2words(int(day), to="ordinal")
        said = f"{name} {ordinal}" if self._month_first else f"the {ordinal} of {name}"
        return f"{said}, {num2words(int(year), to='year')}" if year else said

    def _money(self, match: re.Match[str]) -> str:
        unit, penny, pence = CURRENCIES[match[1]]
        whole, fraction = int(match[2].replace(",", "")), match[3] or ""
        said = str(num2words(whole)).replace(",", "")
        scale = SCALES.get(match[4]) or match[5]
        if scale or len(fraction) > 2:
            return f"{said}{f' point {self._spell(fraction)}' * bool(fraction)} {scale or ''} {unit}s"
        minor = int(fraction.ljust(2, "0"))
        major = f"{said} {unit}{'s' * (whole != 1)}"
        small = f"{num2words(minor)} {penny if minor == 1 else pence}"
        return major if not minor else f"{major} and {small}" if whole else small

    def _time(self, match: re.Match[str]) -> str:
        hour, minute = int(match[1]), int(match[2] or 0)
        half = match[3].upper() or ("P" if hour >= 12 else "A" if match[1].startswith("0") else "")
        if hour == 12 and minute and not match[3]:
            half = ""
        minutes = f"oh {num2words(minute)}" if 0 < minute < 10 else num2words(minute) if minute else ""
        suffix = self._spell(f"{half}M") if half else "" if minute else "o'clock"
        return f"{num2words(hour % 12 or 12)} {minutes} {suffix}".strip()
