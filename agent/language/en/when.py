"""A stretch of time, as a tool's argument. `when_phrases` reads one from a customer's words."""

from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from memory.text.locales import MONTHS, WEEKDAYS

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
PartOfDay = Literal["morning", "afternoon", "evening"]

WEEK: tuple[Weekday, ...] = get_args(Weekday)
START_OF_DAY, END_OF_DAY = time(0), time(23, 59)
HOURS_OF: dict[PartOfDay, tuple[time, time]] = {
    "morning": (START_OF_DAY, time(11, 59)),
    "afternoon": (time(12), time(17, 59)),
    "evening": (time(17), END_OF_DAY),
}
"""People call half past five both afternoon and evening, so the two overlap."""
MOST_DAYS = 366


class When(BaseModel):
    """The days that suit the customer, and the hours of each in which to start. All bounds are inclusive and local."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    first_day: date
    last_day: date
    earliest: time = START_OF_DAY
    latest: time = END_OF_DAY
    weekdays: tuple[Weekday, ...] = Field((), description="Only these. Empty for any.")
    not_on: tuple[date, ...] = ()

    @field_validator("earliest", "latest")
    @classmethod
    def _local(cls, clock: time) -> time:
        # JSON Schema's "time" format asks for an offset, so models add a "Z" to what is a local time.
        return clock.replace(second=0, microsecond=0, tzinfo=None)

    @model_validator(mode="after")
    def _holds_some_time(self) -> Self:
        if self.earliest > self.latest:
            raise ValueError("earliest is after latest")
        if not 0 <= (self.last_day - self.first_day).days <= MOST_DAYS:
            raise ValueError("last_day must be first_day, or up to a year after it")
        if not self.days():
            raise ValueError("weekdays and not_on leave no day")
        return self

    @classmethod
    def at(cls, moment: datetime) -> Self:
        """One moment, by the clock of its own time zone."""
        return cls.on(moment.date(), moment.time(), moment.time())

    @classmethod
    def on(cls, day: date, earliest: time = START_OF_DAY, latest: time = END_OF_DAY) -> Self:
        return cls(first_day=day, last_day=day, earliest=earliest, latest=latest)

    @property
    def start(self) -> datetime:
        """The first moment, with no time zone. For a `When.at`, it is the only one."""
        return datetime.combine(self.days()[0], self.earliest)

    @property
    def is_exact(self) -> bool:
        """Whether it is one time on one day."""
        return self.earliest == self.latest and len(self.days()) == 1

    def days(self) -> list[date]:
        """Every day that suits, in order."""
        span = (self.first_day + timedelta(offset) for offset in range((self.last_day - self.first_day).days + 1))
        return [day for day in span if day in self]

    def __contains__(self, moment: date | datetime) -> bool:
        """A datetime is read by its own clock, so give it in the business's time zone."""
        if isinstance(moment, datetime):
            return moment.date() in self and self.earliest <= time(moment.hour, moment.minute) <= self.latest
        return (
            self.first_day <= moment <= self.last_day
            and WEEK[moment.weekday()] in (self.weekdays or WEEK)
            and moment not in self.not_on
        )

    def overlaps(self, day: date, start: time, end: time) -> bool:
        """Whether any of a slot suits. The slot's end is no part of it: 8 to 12 is not in the afternoon."""
        return day in self and start <= self.latest and (self.earliest < end or self.earliest <= start)

    def __str__(self) -> str:
        hours = self._said_hours()
        if not hours:
            return self._said_days()
        return f"{self._said_days()}{' ' if self.is_exact else ', '}{hours}"

    def _said_days(self) -> str:
        days = self.days()
        if len(days) <= 2:
            return _either([_said_day(day) for day in days])
        skipped = sorted(day for day in set(self.not_on) if days[0] < day < days[-1])
        if len(days) <= len(skipped):
            return _either(_said_runs(days))
        left_out = _said_runs(skipped)
        span = f"from {_said_day(days[0])} to {_said_day(days[-1])}"
        passed = {(days[0].weekday() + offset) % 7 for offset in range((days[-1] - days[0]).days + 1)}
        wanted = sorted(WEEK.index(weekday) for weekday in set(self.weekdays or WEEK))
        unwanted = sorted(passed - set(wanted))
        if not unwanted:
            kind = "day"
        elif wanted == [0, 1, 2, 3, 4]:
            kind = "weekday"
        elif len(unwanted) < len(wanted):
            kind, left_out = "day", [*(WEEKDAYS[weekday] for weekday in unwanted), *left_out]
        else:
            kind = _either([WEEKDAYS[weekday] for weekday in wanted])
        return f"any {kind} {span}" + (f", but not {_either(left_out)}" if left_out else "")

    def _said_hours(self) -> str:
        for part, hours in HOURS_OF.items():
            if (self.earliest, self.latest) == hours:
                return f"in the {part}"
        if self.earliest == self.latest:
            return f"at {_said_time(self.earliest)}"
        if self.latest == END_OF_DAY and self.earliest.minute % 5 == 1:
            return f"after {_said_time(self.earliest.replace(minute=self.earliest.minute - 1))}"
        if self.latest == END_OF_DAY:
            return "" if self.earliest == START_OF_DAY else f"from {_said_time(self.earliest)}"
        # A window that ends at 2:59 was asked for as "before 3".
        short = self.latest.minute % 5 == 4
        end = _said_time((datetime.combine(self.first_day, self.latest) + timedelta(minutes=short)).time())
        if self.earliest == START_OF_DAY:
            return f"{'before' if short else 'by'} {end}"
        return f"between {_said_time(self.earliest)} and {end}"


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _said_runs(days: list[date]) -> list[str]:
    """Three or more days in a row are said by their ends."""
    said = []
    for _, numbered in groupby(enumerate(days), lambda pair: pair[1].toordinal() - pair[0]):
        run = [_said_day(day) for _, day in numbered]
        said += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return said


def _said_day(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]} {day.day} {MONTHS[day.month - 1]}"


def _said_time(clock: time) -> str:
    if clock in (time(0), time(12)):
        return "noon" if clock.hour else "midnight"
    minutes = f":{clock.minute:02}" if clock.minute else ""
    return f"{clock.hour % 12 or 12}{minutes} {'am' if clock.hour < 12 else 'pm'}"
