"""Each way of naming a day: its pattern, and the function that reads it. A reader raises `ValueError` to refuse."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from memory.text.date_words import (
    ANY_MONTH,
    ANY_WEEKDAY,
    COUNTED,
    MONTH,
    ORDINAL,
    PHRASE_ENDS,
    TOMORROW,
    WEEKDAY,
    direction_of,
    month_number,
    shift_of,
    weekday_number,
)
from memory.text.day_choice import (
    Calendar,
    Meant,
    add_months,
    days_of_month,
    in_week_of,
    weekday_after,
    weekday_before,
)
from memory.text.locales import writes_month_first

Reader = Callable[[re.Match[str], Calendar], Meant]

COUNT = r"(?P<count>an?|another|the|\d{1,3}|(?:a )?couple(?: of)?) (?P<unit>day|night|week|fortnight|month|year)s?'?"
_STEPS = {"last": -1, "this": 0, "the": 0, "next": 1}
_HOLIDAYS = {
    r"(?:christmas|xmas) eve": (12, 24),
    r"(?:christmas|xmas) day|(?:(?<=on )|(?<=after )|(?<=before ))(?:christmas|xmas)": (12, 25),
    r"boxing day": (12, 26),
    r"new year'?s?'? eve|nye|hogmanay": (12, 31),
    r"new year'?s?'? day": (1, 1),
    r"valentine'?s(?: day)?": (2, 14),
    r"hallowe'?en": (10, 31),
}
_ON = rf"(?:(?:next |this (?:coming )?|last )?{WEEKDAY}\.?,? (?:on )?)?"
_THEN_WEEKDAY = rf"(?:,? (?:on |\()?(?P<trailing>{ANY_WEEKDAY})\b)?"
_DAY = rf"(?:the )?(?<![:£$€])(?<!\d\.)(?P<day>\d\d?)(?P<ordinal> ?{ORDINAL})?"
_NOT_A_CLOCK = r"(?! ?[ap]\.?m\b|[:.]\d| ?o.?clock)"
_YEAR = (
    rf"(?:(?:,| of| in)?[ -]?(?P<year>(?:19|20) ?\d\d\b{_NOT_A_CLOCK}|'\d\d|(?<=[ -])[3-9]\d(?=$|[,.!?](?!\d)))"
    r"|,? (?:of )?(?P<which_year>this|next|last) year)?"
)
_WHICH_MONTH = r"(?P<which_month>this|next|last|the) month"
_MAY_AS_VERB = r"(?<!of )may (?:be|not|have|well|also|just|suit|work|do|need|come|fit|go|get|want|seem|sound|i|we)\b"
_RANKED = (
    r" (?:of|1(?![:.]?\d| ?[ap]\.?m| o.?clock)|floor|time|option|choice|class|street|st|avenue|ave|road|birthday"
    r"|anniversary|century|grade|place|row|year|day|week|month|one|slot|attempt|call|visit|edition|person)\b"
)
_NOT_RANKING = r"(?<!\ba )(?<!\b1 )(?<!\bmy )(?<!our )(?<!his )(?<!\bher )(?<!their )(?<!\bat )(?<!\bin )(?<!every )"
_WEEK = r"(?:(?:next|last|this) week|(?:the )?week after next)"


def moved(day: date, match: re.Match[str], sign: int = 1) -> date:
    """The day, moved by the match's `COUNT`."""
    count = sign * (int(match["count"]) if match["count"].isdigit() else 2 if "couple" in match["count"] else 1)
    if match["unit"] in ("month", "year"):
        return add_months(day, count * (12 if match["unit"] == "year" else 1))
    return day + timedelta(count * {"week": 7, "fortnight": 14}.get(match["unit"], 1))


def _refuse(match: re.Match[str], calendar: Calendar) -> Meant:
    raise ValueError("this names no one day that can be worked out")


def _agreeing(match: re.Match[str], *candidates: Meant) -> Meant:
    """The first that falls on the weekday which was said with it, if one was."""
    said = match.groupdict().get("weekday") or match.groupdict().get("trailing")
    for day, doubt in candidates:
        if not said or weekday_number(said) == day.weekday():
            return day, doubt and not said
    raise ValueError("the weekday and the date disagree")


def _year(match: re.Match[str], calendar: Calendar) -> int | None:
    if which := match.groupdict().get("which_year"):
        return calendar.today.year + _STEPS[which]
    return calendar.full_year(match["year"]) if match["year"] else None


def _in_month(match: re.Match[str], calendar: Calendar, month: int, day: int) -> Meant:
    year = _year(match, calendar)
    return _agreeing(match, (date(year, month, day), False) if year else calendar.day_of_year(month, day))


def _iso(match: re.Match[str], calendar: Calendar) -> Meant:
    return date(*map(int, match.groups())), False


def _numeric(match: re.Match[str], calendar: Calendar) -> Meant:
    day, month = int(match["day"]), int(match["number"])
    if not match.groupdict().get("ordinal") and (month > 12 or (writes_month_first(calendar.country) and day <= 12)):
        day, month = month, day
    return _in_month(match, calendar, month, day)


def _named_month(match: re.Match[str], calendar: Calendar) -> Meant:
    return _in_month(match, calendar, month_number(match["month"]), int(match["day"]))


def _last_or_nth(match: re.Match[str], calendar: Calendar) -> Meant:
    """ "The last Friday of March", "the first day of next month"."""
    today, year = calendar.today, _year(match, calendar)
    if match["month"]:
        years = [year] if year else [today.year, today.year + (-1 if calendar.past else 1)]
        months = [date(one, month_number(match["month"]), 1) for one in years]
    else:
        steps = [0, -1 if calendar.past else 1] if match["which_month"] == "the" else [_STEPS[match["which_month"]]]
        months = [add_months(today, step) for step in steps]
    place = -1 if match["nth"] == "last" else int(match["nth"][0]) - 1
    for month in months:
        days = [
            day
            for day in days_of_month(month)
            if not match["weekday"] or day.weekday() == weekday_number(match["weekday"])
        ]
        if place >= len(days):
            break
        if len(months) == 1 or (days[place] <= today if calendar.past else days[place] >= today):
            return days[place], False
    raise ValueError("the month has no such day")


def _day_of_month(match: re.Match[str], calendar: Calendar) -> Meant:
    number, which = int(match["day"]), match.groupdict().get("which_month")
    from_today = Calendar(calendar.today, calendar.country, calendar.past).day_of_month(number)
    if which in ("next", "last"):
        return _agreeing(match, (add_months(calendar.today, _STEPS[which]).replace(day=number), False))
    if which == "this":
        # Said when that day has gone, it is most likely a slip for the month about to begin.
        return _agreeing(match, (from_today[0], from_today[0].month != calendar.today.month))
    return _agreeing(match, calendar.day_of_month(number), from_today)


def _weekday_of_week(match: re.Match[str], calendar: Calendar) -> Meant:
    week = match["week"]
    weeks = 2 if "after" in week else _STEPS[week.split()[0]]
    day = in_week_of(calendar.today + timedelta(weeks=weeks), weekday_number(match["weekday"]))
    if weeks == 0 and day < calendar.today and not calendar.past:
        return day + timedelta(7), True
    return day, False


def _weekday_in_weeks(match: re.Match[str], calendar: Calendar) -> Meant:
    weekday = weekday_number(match["weekday"])
    day = in_week_of(moved(calendar.today, match), weekday)
    return day, weekday < calendar.today.weekday()


def _weekday(match: re.Match[str], calendar: Calendar) -> Meant:
    """ "Next Tuesday" is the Tuesday of next week, though some mean the first one to come."""
    today, weekday, which = calendar.today, weekday_number(match["weekday"]), match["which"] or ""
    coming = weekday_after(today, weekday)
    if match["later"]:
        return coming + timedelta(14 if "fortnight" in match["later"] else 7), "next" in match["later"]
    if which.endswith("next") and calendar.anchor:
        return weekday_after(calendar.anchor, weekday), True
    if which.endswith("next"):
        day = in_week_of(today + timedelta(7), weekday)
        return day, (day - today).days <= 2 or (day != coming and (coming - today).days > 1)
    if which.endswith(("last", "past")):
        return weekday_before(today, weekday), which.startswith("the ") or today.weekday() - weekday > 1
    if which == "this" and weekday == today.weekday():
        return today, True
    if which:
        return weekday_before(today, weekday) if calendar.past and which == "this" else coming, False
    return calendar.weekday(weekday)


def _from_today(match: re.Match[str], calendar: Calendar) -> Meant:
    rough = match["unit"] in ("month", "year") or "couple" in match["count"]
    return moved(calendar.today, match, -1 if match[0].endswith("ago") else 1), rough


def _settled(calendar: Calendar) -> date:
    if settled := calendar.current or calendar.anchor:
        return settled
    raise ValueError("there is no day to count from")


def _shifted(match: re.Match[str], calendar: Calendar) -> Meant:
    sign, doubt = direction_of(match)
    nights_of_stay = match["unit"] == "night" and match["then"] and match["count"] not in ("a", "1")
    return moved((calendar.anchor if nights_of_stay else None) or _settled(calendar), match, sign), doubt


def _neighbour(match: re.Match[str], calendar: Calendar) -> Meant:
    """ "The next day", "the following week", "the Friday before"."""
    settled, back = _settled(calendar), match["way"] in ("previous", "before")
    if not match["weekday"]:
        return settled + timedelta((-1 if back else 1) * (7 if "week" in match[0] else 1)), False
    day = (weekday_before if back else weekday_after)(settled, weekday_number(match["weekday"]))
    return day, not back and day == in_week_of(settled, day.weekday())


def _same_day_next_week(match: re.Match[str], calendar: Calendar) -> Meant:
    settled = calendar.today if match[0].startswith("this") else calendar.current or calendar.anchor
    day = (settled or calendar.today) + timedelta(7)
    return day, not settled or day != in_week_of(calendar.today + timedelta(7), day.weekday())


def _holiday(month: int, day: int) -> Reader:
    return lambda _, calendar: calendar.day_of_year(month, day)


def _offset(days: int, doubt: bool = False) -> Reader:
    return lambda _, calendar: (calendar.today + timedelta(days), doubt)


def _form(pattern: str, read: Reader) -> tuple[re.Pattern[str], Reader]:
    return re.compile(rf"\b(?:{pattern})(?:\b|(?=t\d))"), read


LENGTH_OF_STAY = _form(
    rf"(?!the|another){COUNT}(?! (?:ago|from|on|before|after)\b)",
    lambda match, calendar: (moved(calendar.anchor or calendar.today, match), match["unit"] == "day"),
)
"""Names a day only after an anchor. "Three days" may or may not count the first."""

FORMS = [
    _form(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", _iso),
    _form(rf"{_ON}(?P<day>\d\d?)([-/.])(?P<number>\d\d?)\3(?P<year>\d{{4}}|\d\d){_NOT_A_CLOCK}", _numeric),
    _form(rf"{_ON}(?<![\d:])(?P<day>\d\d?)[-/. ](?P<number>\d\d?)[-/,.]? ?\b(?P<year>(?:19|20)\d\d)", _numeric),
    _form(
        rf"{_ON}(?!24/7|1/2 (?:an?|past|hour|price)\b)(?P<day>\d\d?)/(?P<number>\d\d?)\b(?!{COUNTED}){_YEAR}", _numeric
    ),
    _form(
        rf"{_ON}{_DAY} (?:of (?:the )?|the (?=\w+ (?:19|20))|(?=\d+{ORDINAL} (?:19|20)\d\d))"
        rf"(?P<number>\d\d?){ORDINAL}{_YEAR}",
        _numeric,
    ),
    _form(
        rf"(?:the )?(?P<nth>[1-5]{ORDINAL}|last) (?:{WEEKDAY}|day) (?:of |in )?(?:{MONTH}\b|{_WHICH_MONTH}){_YEAR}",
        _last_or_nth,
    ),
    _form(
        rf"{_ON}(?<!\bat ){_DAY}(?: day of | of | in (?!may)|[ -])?(?!{_MAY_AS_VERB}){MONTH}\b"
        r"(?! (?:road|street|lane|avenue|close)\b)"
        rf"(?(ordinal)|(?! (?:the )?\d\d?{ORDINAL})){_YEAR}{_THEN_WEEKDAY}",
        _named_month,
    ),
    _form(
        rf"{_ON}(?<!\bi )(?<!\bwe )(?<!you ){MONTH}(?:\.? ?|,? on |, (?=the)){_DAY}\b"
        rf"(?(ordinal)|{_NOT_A_CLOCK}(?!{COUNTED}| (?:ask|come|have|be|go|bring)\b)){_YEAR}{_THEN_WEEKDAY}",
        _named_month,
    ),
    *(_form(name, _holiday(*day)) for name, day in _HOLIDAYS.items()),
    _form(rf"{_ON}{_DAY}(?: day)? (?:of |(?<=[a-z] )){_WHICH_MONTH}", _day_of_month),
    _form(rf"{_WHICH_MONTH},? (?:on )?{_ON}(?:the )?(?P<day>\d\d?){ORDINAL}", _day_of_month),
    _form(
        rf"(?:good|black|easter|holiday|[1-5]{ORDINAL}) {ANY_WEEKDAY}|{ANY_WEEKDAY} (?:in|of) {ANY_MONTH}"
        rf"|{ANY_WEEKDAY} (?:of |in )?(?:next|last) month",
        _refuse,
    ),
    # "First", "second" and "third" mostly rank things, so they need more around them to be days.
    _form(
        rf"{_ON}(?:the |{_NOT_RANKING}(?(weekday)|(?:(?<=\bon )|(?<=for )|^(?=\w+\W*$|\w+ (?:at|please))|(?![123]\D))))"
        rf"(?P<day>\d\d?){ORDINAL}(?!{_RANKED}|(?<=\b1st) (?:available|free))"
        rf"(?:(?<!\b[123]..)|{PHRASE_ENDS}|(?= \d| 1st thing|-)){_THEN_WEEKDAY}",
        _day_of_month,
    ),
    _form(
        rf"(?:{WEEKDAY} |(?<=\bon ))the (?P<day>\d\d?){_NOT_A_CLOCK}(?! in the){PHRASE_ENDS}",
        _day_of_month,
    ),
    _form(rf"(?:next |this )?{WEEKDAY},? (?:of |in )?(?P<week>{_WEEK})", _weekday_of_week),
    _form(rf"(?P<week>{_WEEK})(?:'s)?,? (?:on )?(?:the )?{WEEKDAY}", _weekday_of_week),
    _form(rf"{WEEKDAY},? in (?=\w+ (?:week|fortnight)){COUNT}(?: time)?", _weekday_in_weeks),
    _form(rf"in (?=\w+ (?:week|fortnight)){COUNT}(?: time)?,? on (?:the |a )?{WEEKDAY}", _weekday_in_weeks),
    _form(
        rf"(?:the )?(?P<way>following|previous|(?<=the )next(?! week| {ANY_WEEKDAY})) "
        rf"(?:{WEEKDAY}|day|week|(?=morning|evening|night))",
        _neighbour,
    ),
    _form(
        rf"the {WEEKDAY} (?P<way>after|before)(?: that|(?=$|[,.;!?]| (?:please|instead|if|would|is|at|then)\b))",
        _neighbour,
    ),
    _form(
        rf"(?:(?P<which>(?:the )?(?:next|last|coming)|this(?: coming| past)?) )?{WEEKDAY}"
        r"(?P<later> after next| week| fortnight)?",
        _weekday,
    ),
    _form(r"(?:(?:the )?same (?:day|time)(?: and time)?,? (?:but )?|this time )next week", _same_day_next_week),
    _form(r"(?:the )?same (?:day|date)(?= as before|$|[,.!?]| but| at| please)", lambda _, on: (_settled(on), False)),
    _form(rf"in (?!the){COUNT}\b(?!'? (?:or|ago)\b)'?(?: time| from (?:now|today))?", _from_today),
    _form(rf"(?!the){COUNT} (?:from now|ago|time)", _from_today),
    _form(shift_of(COUNT), _shifted),
    _form(rf"{TOMORROW} week", _offset(8)),
    _form(TOMORROW, _offset(1)),
    _form(r"yesterday|last night", _offset(-1)),
    _form(r"today|toni(?:ght|te)|this (?=morning|afternoon|evening|lunch ?time)", _offset(0)),
    _form(r"asap|as soon as (?:possible|you can)", _offset(0, doubt=True)),
]
"""In the order to try them: where two would match, the one that uses more words is first."""
