"""Which day is meant by a part of a date, given what has been settled already."""

from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

Meant = tuple[date, bool]
"""A day, and whether it is in doubt."""

_LONGEST_STAY_DAYS = 183
_JUST_MISSED_DAYS = 335


@dataclass(frozen=True)
class Calendar:
    """The methods raise `ValueError` where there is no such day."""

    today: date
    country: str
    past: bool = False
    """For a birthday or a purchase: "Monday" and "3 May" are the last ones, not the next."""
    anchor: date | None = None
    """A day that this one follows. After arriving on 10 March, "the 14th" and "3 nights later" are in March."""
    current: date | None = None
    """The value being corrected, which "a day later" starts from."""

    def day_of_year(self, month: int, day: int) -> Meant:
        days = _existing((self.today.year + offset, month, day) for offset in range(-4, 5))
        nearest = self._nearest(days)
        if not self.anchor:
            return nearest, not self.past and (nearest - self.today).days > _JUST_MISSED_DAYS
        following = [one for one in days if 0 <= (one - self.anchor).days <= _LONGEST_STAY_DAYS]
        return (following[0], False) if following else (nearest, nearest < self.anchor)

    def day_of_month(self, day: int) -> Meant:
        if self.anchor and not (self.current and self.current > self.anchor):
            return min(one for one in _around(self.anchor, day) if one >= self.anchor), False
        if self.current:
            current, days = self.current, [one for one in _around(self.current, day) if self._allows(one)]
            same_month = [one for one in days if one.month == current.month]
            # From the 30th, "the 1st" is more likely two days on than a month back.
            if close := [one for one in days if abs((one - current).days) < 7]:
                return close[0], bool(same_month) and close != same_month
            if same_month:
                return same_month[0], False
        nearest = self._nearest(_around(self.today, day))
        return nearest, bool(self.anchor and nearest < self.anchor)

    def weekday(self, weekday: int) -> Meant:
        """ "Tuesday", said on a Tuesday, is a week away."""
        if self.anchor:
            return weekday_after(self.anchor, weekday), False
        nearest = (weekday_before if self.past else weekday_after)(self.today, weekday)
        if self.current and self._allows(beside := in_week_of(self.current, weekday)) and beside != self.today:
            return beside, beside != nearest and abs((beside - self.current).days) > 2
        return nearest, weekday == self.today.weekday()

    def full_year(self, written: str) -> int:
        year = int(written.replace(" ", "").lstrip("'"))
        if year >= 100:
            return year
        return year + (1900 if 2000 + year > self.today.year + (0 if self.past else 10) else 2000)

    def _allows(self, day: date) -> bool:
        return (day <= self.today if self.past else day >= self.today) and day >= (self.anchor or day)

    def _nearest(self, days: list[date]) -> date:
        if self.past:
            return max(day for day in days if day <= self.today)
        return min(day for day in days if day >= self.today)


def weekday_after(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday()) % 7 or 7)


def weekday_before(day: date, weekday: int) -> date:
    return day - timedelta((day.weekday() - weekday) % 7 or 7)


def in_week_of(day: date, weekday: int) -> date:
    """Weeks begin on Monday."""
    return day + timedelta(weekday - day.weekday())


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def days_of_month(day: date) -> list[date]:
    return [day.replace(day=number + 1) for number in range(monthrange(day.year, day.month)[1])]


def _around(near: date, day: int) -> list[date]:
    months = (add_months(near, offset) for offset in range(-2, 3))
    return _existing((month.year, month.month, day) for month in months)


def _existing(candidates: Iterable[tuple[int, int, int]]) -> list[date]:
    days = []
    for candidate in candidates:
        with suppress(ValueError):
            days.append(date(*candidate))
    return days
