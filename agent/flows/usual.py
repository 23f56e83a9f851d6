"""What a turn must know to offer remembered values."""

from collections.abc import Mapping
from dataclasses import replace

from agent.dialogue.form import Form
from agent.dialogue.usual_values import DETAILS, kind_of
from agent.turn_context import TurnContext
from memory.disclosure import Disclosure, EarlierCall, Given, Preference
from memory.facts.preferences import preference_in


def given_so_far(context: TurnContext, forms: Mapping[str, Form], disclosure: Disclosure) -> Given:
    """What the gate lets through, after what this conversation has added and the stores may not have yet.

    Of this conversation's calls only details count, since a second order is seldom the same as the first.
    """
    given = disclosure.given
    if not context.conversation.identity.decide().may_remember:
        return given
    calls = [
        EarlierCall(call.name, {name: call.arguments[name] for name in details & call.arguments.keys()}, context.now)
        for exchange in reversed(context.history)
        for call in reversed(exchange.calls)
        if call.status == "done" and call.name in forms and (details := _details(forms[call.name]))
    ]
    wishes = [Preference(wish) for each in context.history[-1:] if (wish := preference_in(each.customer))]
    return replace(given, calls=(*calls, *given.calls), preferences=(*wishes, *given.preferences))


def said_so_far(context: TurnContext) -> str:
    """The customer's words, and the replies that asked them something."""
    asked = [each.agent for each in context.history if "?" in each.agent]
    return "\n".join([*(each.customer for each in context.history), context.text, *asked])


def _details(form: Form) -> set[str]:
    return {name for name, argument in form.arguments.items() if kind_of(argument) in DETAILS}
