"""Saying when something happened. `now` is always in the tenant's time zone."""

from datetime import datetime


def days_since(at: datetime, now: datetime) -> int:
    return (now.date() - at.astimezone(now.tzinfo).date()).days


def full_date(at: datetime, now: datetime) -> str:
    """As in "Monday 4 May", with the year if it is another."""
    day = at.astimezone(now.tzinfo)
    return f"{day:%A} {day.day} {day:%B}" + (f" {day.year}" if day.year != now.year else "")


def short_day(at: datetime, now: datetime) -> str:
    """To follow "from": "today", "Monday", "Monday 4 May"."""
    days = days_since(at, now)
    if days in (0, 1):
        return ("today", "yesterday")[days]
    return f"{at.astimezone(now.tzinfo):%A}" if 0 < days < 7 else full_date(at, now)


def on_day(at: datetime, now: datetime) -> str:
    """As in "today, Friday 8 May" and "on Monday 4 May"."""
    return (
        f"{short_day(at, now)}, {full_date(at, now)}" if days_since(at, now) in (0, 1) else f"on {full_date(at, now)}"
    )


def age(at: datetime, now: datetime) -> str | None:
    """None within a week, where the day says it all."""
    days = days_since(at, now)
    for unit_days, unit, least_days in ((365, "years", 730), (30, "months", 63), (7, "weeks", 14), (1, "days", 7)):
        if days >= least_days:
            return f"{days // unit_days} {unit} ago"
    return None
