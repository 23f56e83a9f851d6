"""Runs of days that have a name: "next week", "the weekend", "early March"."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from memory.text.date_words import ALSO_NO_MONTH, MONTH, Reading, month_number
from memory.text.day_choice import add_months, days_of_month, in_week_of
from memory.text.figures import blank

_PORTION = (
    r"(?:(?:the )?(?P<portion>early|earlier|start|beginning|mid|middle|late|later|end|(?:1st|2nd) half|rest"
    r"|(?:1st|2nd|3rd|4th|last) week(?:end)?)(?: on)?(?: part)?(?: of| in)?[ -]?)?"
)
_WHICH = r"(?P<which>(?:the )?(?:next|following|same)|this(?: coming)?|(?:the )?coming|that|the)"
_Reader = Callable[[re.Match[str], date, date | None], tuple[list[date], bool]]


def run_of_days(first: date, count: int) -> list[date]:
    return [first + timedelta(offset) for offset in range(count)]


def periods_in(figures: str, today: date, settled: date | None) -> list[Reading[list[date]]]:
    """Each period's days, of which some may be past. "That week" and "the week after" count from the `settled` day."""
    found = []
    for pattern, read in _FORMS:
        for match in pattern.finditer(figures):
            figures = blank(figures, *match.span())
            days, doubt = read(match, today, settled)
            found.append(Reading(days, *match.span(), doubt))
    return found


def _counted_from(match: re.Match[str], today: date, settled: date | None) -> tuple[date, int]:
    """A day, and how many weeks or months on from it the period is."""
    which, then = match["which"] or "", match["then"] or ""
    if then == " after next":
        return today, 2
    if then or "following" in which:
        return settled or today, -1 if "before" in then else 1
    if "next" in which:
        return today, 1
    return (today if "this" in which else settled or today), 0


def _week(match: re.Match[str], today: date, settled: date | None) -> tuple[list[date], bool]:
    day, weeks = _counted_from(match, today, settled)
    week = run_of_days(in_week_of(day + timedelta(weeks=weeks), 0), 7)
    if match["weekend"]:
        return week[5:], weeks == 1 and day == today and today.weekday() < 5
    portion = (match["portion"] or "")[:3]
    if match["portion"] in ("later", "earlier") and settled and settled in week:
        return [one for one in week if (one > settled if portion == "lat" else one < settled)], False
    first, end = {"ear": (0, 3), "sta": (0, 2), "beg": (0, 2), "1st": (0, 3), "mid": (1, 4), "2nd": (2, 7)}.get(
        portion, (3, 7) if portion in ("lat", "end") else (0, 7)
    )
    # "Early in the week", said on a Friday, is next week.
    gone = week[end - 1] < today and match["which"] in (None, "the")
    return [one + timedelta(7 * gone) for one in week[first:end]], False


def _month(match: re.Match[str], today: date, settled: date | None) -> tuple[list[date], bool]:
    day, months = _counted_from(match, today, settled)
    days = _portion_of_month(add_months(day, months), match["portion"])
    if days[-1] < today and match["which"] == "the":
        return _portion_of_month(add_months(day, 1), match["portion"]), False
    return days, False


def _named_month(match: re.Match[str], today: date, settled: date | None) -> tuple[list[date], bool]:
    years = [int(match["year"])] if match["year"] else [today.year, today.year + 1]
    choices = [_portion_of_month(date(year, month_number(match["month"]), 1), match["portion"]) for year in years]
    return next((days for days in choices if days[-1] >= today), choices[0]), False


def _portion_of_month(day: date, portion: str | None) -> list[date]:
    days, portion = days_of_month(day), portion or ""
    place = -1 if portion.startswith("last") else int(portion[0]) - 1 if portion[:1].isdigit() else 0
    if portion.endswith("weekend"):
        return run_of_days([one for one in days if one.weekday() == 5][place], 2)
    if portion.endswith("week"):
        return days[-7:] if place < 0 else days[place * 7 :][:7]
    if portion.endswith("half"):
        return days[15:] if place else days[:15]
    if portion.startswith(("ear", "sta", "beg")):
        return days[:10]
    return days[9:20] if portion.startswith("mid") else days[-10:] if portion.startswith(("lat", "end")) else days


def _soon(match: re.Match[str], today: date, settled: date | None) -> tuple[list[date], bool]:
    said = match["count"] or "1"
    count = int(said) if said.isdigit() else 2 if "couple" in said else 4 if "few" in said else 1
    days = (count + bool(match["more"])) * {"day": 1, "week": 7, "fortnight": 14, "month": 31}[match["unit"]]
    return run_of_days(today, min(days, 365) + 1), False


def _new_year(match: re.Match[str], today: date, settled: date | None) -> tuple[list[date], bool]:
    return days_of_month(date(today.year + (today.month > 1), 1, 1))[1:], False


_THEN = r"(?P<then> after next| (?:after|before)(?: that|(?=$|[,.?!]| (?:please|instead|then|if|would|is|in the)\b)))?"
_SPAN = r"(?P<unit>day|week|fortnight|month)s?(?P<more> or (?:2|so))?"
_FORMS: list[tuple[re.Pattern[str], _Reader]] = [
    (re.compile(rf"\b(?:{pattern})\b"), read)
    for pattern, read in (
        (
            r"(?:(?:with)?in|over|during|(?=the next (?:\d|few|couple))) ?(?:the (?:next|coming) |(?<=within )"
            rf"(?:the )?|(?=a few|a \w+ or ))(?:(?P<count>\d\d?|(?:a )?(?:few|couple(?: of)?)|a) )?{_SPAN}",
            _soon,
        ),
        (rf"{_PORTION}(?(portion)(?:next |this )?|(?!)){MONTH}(?: (?P<year>20\d\d))?", _named_month),
        (
            rf"(?:(?!{ALSO_NO_MONTH})|(?<=\bin )|(?<=for )|(?<=during )|(?<=until )|(?<=not )"
            r"|(?<=after )|(?<=before )|(?<=from )|(?<=\bor )|(?<=\bby )|(?<=next )|^(?=\w+(?:$|[,.]| please)))"
            rf"(?<!\d )(?<!\d.. )(?<!\d.. of )(?P<portion>)(?:next |this )?{MONTH}(?! be\b| (?:the )?\d\d?(?!\d))"
            rf"(?: (?P<year>20\d\d))?",
            _named_month,
        ),
        (rf"{_PORTION}{_WHICH} month{_THEN}", _month),
        (
            rf"(?!(?:(?<=during )|(?<=\bin ))the week\b(?! after| before))"
            rf"{_PORTION}(?:{_WHICH} |(?<=mid)|(?<=mid.)|(?=week ?end|week after next))"
            rf"(?<!\ba )(?<!good )(?<!nice )(?<!great )(?<!lovely )week(?P<weekend> ?end)?"
            rf"(?! (?:of|commencing|beginning)\b){_THEN}",
            _week,
        ),
        (r"(?:early )?in the new year", _new_year),
    )
]
