"""A tool and its arguments in English: what to ask, and how to say a value back."""

import re
from collections.abc import Sequence
from datetime import date, time

from agent.language.en import messages
from agent.tools.arguments import Argument, ArgumentKind, arguments_of, in_words
from agent.tools.decorator import Tool

_LISTED_CHOICES = 6
_LISTED_TOOLS = 4
_HINTS = {
    ArgumentKind.BOOLEAN: "Please say yes or no.",
    ArgumentKind.INTEGER: "I need a whole number.",
    ArgumentKind.NUMBER: "I need a number.",
    ArgumentKind.DATE: "I need a day, such as Tuesday or the 3rd of May.",
    ArgumentKind.TIME: "I need a time, such as half past two.",
    ArgumentKind.POSTCODE: "I need the whole postcode. You can spell it out.",
    ArgumentKind.EMAIL: "I need the whole address. You can spell it out.",
    ArgumentKind.PHONE: "I need the whole number, with its area code.",
}


def question(argument: Argument) -> str:
    if argument.ask:
        return argument.ask
    label = argument.label
    if argument.kind is ArgumentKind.CHOICE:
        listed = len(argument.choices) <= _LISTED_CHOICES
        return f"Which {label}: {either(argument.choices)}?" if listed else f"Which {label} would you like?"
    if argument.kind is ArgumentKind.BOOLEAN:
        return f"{label.capitalize()}: yes or no?"
    if argument.kind is ArgumentKind.INTEGER and label.endswith("s"):
        return f"How many {label.removeprefix('number of ').removeprefix('num ')}?"
    if argument.kind is ArgumentKind.TIME and label.endswith(("time", "when", "at")):
        return "What time?"
    if argument.kind in (ArgumentKind.DATE, ArgumentKind.DATETIME) and label in (
        "when",
        "on",
        "at",
        "day",
        "date",
        "time",
        "start",
    ):
        return "Which day?"
    if argument.kind is ArgumentKind.DATE and not re.search(r"date|day", label):
        return f"What's the {label} date?"
    personal = argument.kind in (ArgumentKind.POSTCODE, ArgumentKind.EMAIL, ArgumentKind.PHONE) or label in (
        "name",
        "address",
    )
    return f"What's {'your' if personal else 'the'} {label}?"


def hint(argument: Argument) -> str:
    """What would count as an answer, for a customer whose last one did not."""
    if argument.kind is ArgumentKind.CHOICE:
        some = argument.choices[:_LISTED_CHOICES]
        if all(in_words(choice).lower() in question(argument).lower() for choice in some):
            return ""
        return f"You can say {either(some)}{'' if some == argument.choices else ', among others'}."
    return f"I need all {argument.digits} digits." if argument.digits else _HINTS.get(argument.kind, "")


def either(options: Sequence[object], word: str = "or") -> str:
    *others, last = [in_words(option) for option in options]
    return f"{', '.join(others)} {word} {last}" if others else last


def _purpose(tool: Tool) -> str:
    """The first sentence of the tool's description, to follow "I can"."""
    first = " ".join(tool.description.split("\n\n")[0].split()).split(". ")[0].rstrip(".") or in_words(tool.name)
    first = first.replace("the customer's", "your").replace("the customer", "you")
    return first[0].lower() + first[1:] if not first[1:2].isupper() else first


def abilities(tools: Sequence[Tool], *, has_knowledge: bool) -> str:
    things = [_purpose(tool) for tool in tools if not tool.built_in][:_LISTED_TOOLS]
    things += ["answer questions"] if has_knowledge else []
    return f"I can {either(things)}. What would you like?" if things else messages.GO_ON


def did_you_mean_tool(tool: Tool) -> str:
    return f"Did you mean that you'd like me to {_purpose(tool)}?"


def did_you_mean(what: str) -> str:
    return f"Did you mean: {what.rstrip('?.')}?"


def without_verdict(answer: str) -> str:
    """The "Yes." of an answer belongs to its own question, and may be wrong for one that is only like it."""
    rest = re.sub(r"^(?:Yes|No)[.,!] (?=(?:\S+ ){3})", "", answer)
    return rest[0].upper() + rest[1:]


def refusal(reason: str) -> str:
    """A validation message, made fit to say."""
    reason = re.sub(r"^(?:Input|String|List|Value) should", "it must", reason.removeprefix("Value error, "))
    for written, said in (
        ("less than or equal to", "at most"),
        ("greater than or equal to", "at least"),
        (r"a valid integer.*", "a whole number"),
        (r"match pattern.*", "be in the usual form"),
    ):
        reason = re.sub(written, said, reason)
    return f"Sorry, {reason.rstrip('.')}."


def changed(values: Sequence[object]) -> str:
    return f"Okay, {either([_said(value) for value in values], 'and')}."


def again_with(values: Sequence[object]) -> str:
    new = either([_said(value) for value in values], "and")
    return f"The last one has already gone through. Shall I do another, with {new}?"


def _said(value: object) -> str:
    if isinstance(value, list):
        return either(value, "and")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        day = date.fromisoformat(str(value))
        return f"{day:%A} {day.day} {day:%B}"
    if re.fullmatch(r"\d\d:\d\d:00", str(value)):
        return f"{time.fromisoformat(str(value)):%I:%M %p}".lstrip("0").lower()
    return str(value)


def fixed_phrases(tools: Sequence[Tool]) -> list[str]:
    """Most used first."""
    arguments = [argument for tool in tools for argument in arguments_of(tool.arguments) if argument.required]
    return [
        *map(question, arguments),
        messages.WELCOME,
        messages.ANYTHING_MORE,
        messages.NOT_CAUGHT,
        messages.DONT_KNOW,
        messages.TRY_AGAIN,
        messages.GO_ON,
        messages.HELLO,
        messages.ROBOT,
    ]
