"""Phone numbers, typed or dictated."""

import re

from agent.language.en.digits import digit_runs
from memory.customers.identifiers import normalise_phone

_FEWEST_DIGITS = 7


def phone_in(text: str, country: str) -> str | None:
    """In E.164. Of two numbers, the later one, which corrects the first."""
    national, *international = re.split(r"\+|\bplus\b", text.replace("(0)", ""), flags=re.IGNORECASE)
    runs = digit_runs(national)
    # Whole first, for a number with a stray word in the middle; the last candidate is tried first.
    candidates = ["".join(runs), *runs]
    for part in international:
        runs = digit_runs(part)
        candidates += [f"+{''.join(runs)}", *(f"+{run}" for run in runs[:1])]
    numbers = (normalise_phone(digits, country) for digits in reversed(candidates) if len(digits) >= _FEWEST_DIGITS)
    return next(filter(None, numbers), None)
