"""A spreadsheet cell as its number format shows it: 85.5 as £85.50, and 0.2 as 20%."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

_PIECE = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    r"|(?P<code>general|am/pm|a/p|@|[#0?][#0?,]*(?:\.[#0?]+)?,*|\.[#0?]+|d+|m+|y+|h+|s+)|(?P<plain>.)",
    re.IGNORECASE,
)
_SECTION_BREAK = re.compile(r';(?=(?:[^"]*"[^"]*")*[^"]*$)')
# These show a date in the order of the reader's own computer, which the file does not hold.
_READER_DATES = re.compile(r"^mm-dd-yy$|^m/d/yy(?= h:mm$)|^\[\$-(?:F800|x-sysdate)\].*", re.IGNORECASE)
_DATE_CODES = {"dd": "%d", "ddd": "%a", "dddd": "%A", "mm": "%m", "mmm": "%b", "mmmm": "%B", "yy": "%y", "yyyy": "%Y"}


def shown(value: object, number_format: str) -> str:
    sections = _SECTION_BREAK.split(number_format)
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(Decimal(f"{value:.15g}"), sections)
        case timedelta():
            return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
        case date() | time():
            return _moment(value, _READER_DATES.sub("d mmmm yyyy", sections[0]))
    return "" if sections[3:] == [""] else str(value)


def _pieces(section: str) -> list[tuple[str, str]]:
    """Each is a code to fill in, or else text to show as it stands."""
    return [
        (
            (piece["code"] or "").lower(),
            piece["quoted"] or piece["escaped"] or piece["currency"] or piece["plain"] or "",
        )
        for piece in _PIECE.finditer(section)
    ]


def _number(value: Decimal, sections: list[str]) -> str:
    """A format has up to three sections for numbers: positive, negative and zero."""
    wanted = 1 if value < 0 else 2 if value == 0 else 0
    has_own = wanted < len(sections) and sections[wanted] != "@"
    section = sections[wanted if has_own else 0]
    pieces = _pieces(section)
    if "%" in re.sub(r'"[^"]*"|\\.', "", section):
        value *= 100
    figures = [code for code, _ in pieces if code]
    if re.search(r"\[[<>=]|\?/|E[+-]", sections[0]) or (len(figures) > 1 and value % 1):
        return f"{value.normalize():f}"  # conditions, fractions and exponents: the exact value serves as well
    if len(figures) > 1:  # digits in groups, as in a phone number
        digits = str(abs(int(value))).zfill(sum(code.count("0") for code in figures))
        parts: list[str] = []
        for code in reversed(figures[1:]):
            digits, parts = digits[: -len(code)], [digits[-len(code) :], *parts]
        filled = iter([digits, *parts])
    else:
        filled = iter([_figure(abs(value), code) for code in figures])
    text = "".join(next(filled) if code else text for code, text in pieces).strip()
    # Where only its colour marks a number as negative, the text needs the sign.
    return f"-{text}" if value < 0 and text and not re.search(r"[-(]", text) else text


def _figure(value: Decimal, code: str) -> str:
    if code in ("general", "@"):
        return f"{value.normalize():f}"
    bare = code.rstrip(",")
    whole, _, fraction = bare.partition(".")
    value = (value / 1000 ** (len(code) - len(bare))).quantize(Decimal(10) ** -len(fraction), ROUND_HALF_UP)
    before, _, after = f"{value:{',' if ',' in whole else ''}f}".partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    before = before.zfill(whole.count("0")) if value or "0" in bare else ""
    return f"{before}.{after}" if after else before


def _moment(value: date | time, section: str) -> str:
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    pieces = _pieces(section)
    codes = [code for code, _ in pieces if code]
    hour = int(f"{value:%I}") if {"am/pm", "a/p"} & set(codes) else value.hour
    numbers = {"d": value.day, "m": value.month, "h": hour, "s": value.second}
    filled = []
    for before, code, after in zip(["", *codes], codes, [*codes[1:], ""], strict=False):
        if code in ("m", "mm") and (before.startswith("h") or after.startswith("s")):
            filled.append(f"{value.minute:0{len(code)}}")
        elif code in _DATE_CODES:
            filled.append(value.strftime(_DATE_CODES[code]))
        elif code[0] in numbers:
            filled.append(f"{numbers[code[0]]:0{min(len(code), 2)}}")
        else:
            filled.append(value.strftime({"a": "%p", "y": "%Y"}.get(code[0], "")))
    parts = iter(filled)
    return "".join(next(parts) if code else text for code, text in pieces).strip()
