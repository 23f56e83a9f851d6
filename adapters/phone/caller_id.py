"""Tells a caller's number from the things that networks send in place of one."""

import re

from gateway.channel import CallerId

_NUMBER = re.compile(r"\+?[0-9]{3,20}")
# ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and UNAVAILABLE, spelled on a keypad.
_WITHHELD = frozenset({"266696687", "7378742833", "2562533", "8656696", "86282452253"})


def caller_id(spelled: str, verstat: str = "") -> CallerId | None:
    """The clue that a number gives. Pass `verstat`, the STIR/SHAKEN result, only from a party that is trusted."""
    number = re.sub(r"[-.() ]", "", spelled)
    digits = number.removeprefix("+")
    if not _NUMBER.fullmatch(number) or digits in _WITHHELD or not digits.strip("0"):
        return None
    return CallerId(number, attested=verstat.lower() == "tn-validation-passed-a")
