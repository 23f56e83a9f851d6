"""The values that have one reading or none: codes, addresses, names, dates of birth, and free text."""

import re
from collections.abc import Sequence

from agent.dialogue.commands import SetValue
from agent.language.en import sentence_form
from agent.language.en.addresses import address_in
from agent.language.en.birth_dates import birth_date_in
from agent.language.en.digits import digit_runs
from agent.language.en.emails import email_in
from agent.language.en.names import name_given
from agent.language.en.phones import phone_in
from agent.language.en.postcodes import postcode_from, postcode_in
from agent.tools.arguments import Argument, ArgumentKind
from agent.understanding.candidates import Reading

CODES = (ArgumentKind.EMAIL, ArgumentKind.PHONE, ArgumentKind.POSTCODE, ArgumentKind.DIGITS)

_PROSE = {"message", "description", "problem", "issue", "reason", "details", "note", "notes", "comment", "feedback"}
_WHOLE_TURN = {"query", "question", "request"}
_BIRTH = re.compile(r"\b(?:birth\w*|born|dob|d\.o\.b)\b")
_ENDS_A_DATE = re.compile(r"[.;!?](?: |$)|,? (?:and|but|so) (?!\d)|, (?=(?:can|could|i|we|please|my)\b)")


def is_birth_date(argument: Argument) -> bool:
    wording = f"{argument.label} {argument.ask or ''}".lower()
    speaks_of_birth = _BIRTH.search(wording) and not re.search(r"\b(?:party|cake|celebrat\w+|due)\b", wording)
    return argument.kind is ArgumentKind.BIRTH_DATE or (argument.kind is ArgumentKind.DATE and bool(speaks_of_birth))


def find_details(reading: Reading, arguments: Sequence[Argument], country: str) -> None:
    taken = set()
    amount_asked = any(one.name == reading.setting.asked and one.kind is ArgumentKind.NUMBER for one in arguments)
    for argument in sorted(arguments, key=lambda one: one.name != reading.setting.asked):
        if amount_asked and argument.kind is ArgumentKind.DIGITS:
            continue
        if argument.secret and argument.secret in reading.text:
            reading.settle(SetValue(argument.name, argument.secret))
        elif (value := _detail(reading, argument, country)) and value not in taken:
            taken.add(value)
            pieced_together = argument.kind is ArgumentKind.POSTCODE and value != postcode_in(reading.text, country)
            reading.settle(SetValue(argument.name, [value] if argument.many else value, doubt=pieced_together))


def free_text(text: str, argument: Argument, country: str) -> SetValue:
    if argument.kind is ArgumentKind.NAME and (name := name_given(text, asked=True)) and not argument.many:
        return SetValue(argument.name, name)
    if argument.kind is ArgumentKind.ADDRESS and (address := address_in(text, country, asked=True)):
        return SetValue(argument.name, [address] if argument.many else address)
    short = not _PROSE.intersection(argument.label.split()) and len(text.split()) <= 10
    answer = sentence_form.bare_answer(text, short=short)
    unlike_its_kind = argument.kind in (ArgumentKind.NAME, ArgumentKind.ADDRESS)
    return SetValue(argument.name, re.split(r",? and |, ", answer) if argument.many else answer, unlike_its_kind)


def _detail(reading: Reading, argument: Argument, country: str) -> str | None:
    text, setting = reading.text, reading.setting
    asked = argument.name == setting.asked
    if argument.offered and argument.kind is ArgumentKind.TEXT:
        return None
    match argument.kind:
        case ArgumentKind.EMAIL:
            return email_in(text)
        case ArgumentKind.PHONE:
            return phone_in(text, country)
        case ArgumentKind.POSTCODE:
            return postcode_from([*setting.tries, text], country) if asked else postcode_in(text, country)
        case ArgumentKind.DIGITS:
            runs = digit_runs(text)
            whole = ["".join(runs)] if asked else []
            return next((run for run in reversed([*whole, *runs]) if len(run) == argument.digits), None)
        case ArgumentKind.ADDRESS:
            return address_in(text, country, asked=asked)
        case ArgumentKind.NAME:
            return _name(reading, argument)
        case ArgumentKind.TEXT:
            return _named_text(reading, argument)
    return _birth_date(reading, country, asked=asked) if is_birth_date(argument) else None


def _name(reading: Reading, argument: Argument) -> str | None:
    """Unasked, "my name is" fills only an argument that could be the speaker's own name."""
    if argument.name == reading.setting.asked:
        return name_given(reading.text, asked=True)
    if set(argument.label.lower().split()) <= {"name", "full", "your", "customer", "caller", "guest", "contact"}:
        under = re.search(r"\b(?i:under(?: the name(?: of)?)?|in the name of) ((?:[A-Z][\w'-]+ ?){1,4})", reading.text)
        return under[1].strip() if under else name_given(reading.text, asked=False, loosely=False)
    return _named_text(reading, argument)


def _named_text(reading: Reading, argument: Argument) -> str | None:
    until = r"$" if _PROSE.intersection(argument.label.split()) else r"[,.!?](?: |$)| and | but |$"
    said = re.search(rf"\b(?:my|the) {re.escape(argument.label)}(?: is|'s|:) (.+?)(?:{until})", reading.text, re.I)
    if said:
        return None if re.match(r"(?i)(?:wrong|incorrect|not right|right|correct|fine)\W*$", said[1]) else said[1]
    setting = reading.setting
    is_the_request = setting.asked is None and not setting.correcting and argument.name not in setting.known
    return reading.text if argument.label in _WHOLE_TURN and not argument.ask and is_the_request else None


def _birth_date(reading: Reading, country: str, *, asked: bool) -> str | None:
    """Its words are rubbed out, so that they give no other argument a day."""
    figures, today = reading.figures, reading.setting.now.date()
    parts = [(0, len(figures))] if asked else []
    if cue := _BIRTH.search(figures):
        end = _ENDS_A_DATE.search(figures, cue.end())
        parts.append((cue.end(), end.start() if end else len(figures)))
    elif reading.setting.correcting and re.search(r"\b(?:19|20)\d\d\b", figures):
        parts.append((0, len(figures)))
    for start, stop in parts:
        day = birth_date_in(reading.text if stop - start == len(figures) else figures[start:stop], today, country)
        if day and (asked or cue or day.year < today.year):
            reading.take(None, start, stop)
            return day.isoformat()
    if asked and not sentence_form.is_correction(reading.text):
        reading.take(None, 0, len(figures))
    return None
