"""Reaching a person: a transfer while someone is there, and a message when nobody is."""

from functools import partial
from typing import Any

from agent.flows.yes_no import after
from agent.language.en import messages, statements
from agent.language.en.digits import digits_in
from agent.language.en.emails import email_in
from agent.language.en.phones import phone_in
from agent.reply import Answer, Expectation, Transfer
from agent.state import Outcome, ScriptedReply, TurnContext
from memory.errors import StoreUnavailable
from memory.text.redaction import redact

_TURNS_SUMMARISED = 8
_MESSAGE_CHARACTERS = 1200


async def hand_off(context: TurnContext) -> ScriptedReply:
    """Put the customer through to a person, or take a message for the staff."""
    conversation, policy = context.conversation, context.conversation.definition.phone
    if conversation.channel != "phone":
        return after(messages.WILL_PASS_ON, offer_message(context))
    if not policy.is_open(context.now):
        return after(messages.CLOSED, offer_message(context))
    if policy.transfer_to is None:
        return after(messages.NOBODY_FREE, offer_message(context))
    return await put_through(context, policy.transfer_to)


async def put_through(context: TurnContext, target: str) -> ScriptedReply:
    await announce_hand_off(context)
    context.action = Transfer(target)
    context.conversation.recorder.note("transfer")
    return ScriptedReply(messages.PUTTING_THROUGH)


async def announce_hand_off(context: TurnContext) -> None:
    await context.commit()
    await context.conversation.notifier.announce(_event("hand_off", context, _contact(context)))


def offer_message(context: TurnContext) -> ScriptedReply:
    """The way back to them comes first, so that the message is whole the moment that it has been said."""
    contact = _contact(context)
    if contact or context.conversation.identity.verified_pack():
        return _ask_message(contact)
    return ScriptedReply(messages.ASK_CONTACT, partial(_take_contact, 1), Expectation(Answer.DIGITS))


def _contact(context: TurnContext) -> str | None:
    return context.conversation.identity.mobile or context.conversation.own("phone", "email")


async def _take_contact(tries: int, context: TurnContext) -> Outcome:
    contact = email_in(context.text) or phone_in(context.text, context.conversation.definition.country)
    if statements.gives_up(context.text) or (contact is None and "?" in context.text):
        return None
    if contact is None and tries == 1 and digits_in(context.text):
        return ScriptedReply(
            f"{messages.NOT_HEARD} {messages.ASK_CONTACT}", partial(_take_contact, 2), Expectation(Answer.DIGITS)
        )
    return after(messages.THANKS if contact else messages.OKAY, _ask_message(contact))


def _ask_message(contact: str | None) -> ScriptedReply:
    return ScriptedReply(messages.ASK_MESSAGE, partial(_take_message, contact), free_text=True)


async def _take_message(contact: str | None, context: TurnContext) -> Outcome:
    if statements.gives_up(context.text):
        return ScriptedReply(f"{messages.OKAY} {messages.ANYTHING_ELSE}")
    conversation, message = context.conversation, redact(context.text)
    await context.commit()
    event = _event("message", context, contact) | {"message": message}
    who = f"{event['name'] or 'a customer'} ({contact or event['customer_id'] or 'no number given'})"
    text = (
        f"Message from {who}, {'verified' if event['customer_id'] else 'not verified'}: {message[:_MESSAGE_CHARACTERS]}"
    )
    staff = [address for address in conversation.definition.phone.staff if conversation.notifier.can_send_to(address)]
    for address in staff:
        await conversation.notifier.notify(address, text, "A customer left a message", conversation.recorder.id)
    await conversation.notifier.announce(event)
    conversation.recorder.note("message_taken")
    try:
        await conversation.records.create("message", message, None, {"name": event["name"], "contact": contact})
    except StoreUnavailable:
        if not staff:
            raise
    return ScriptedReply(f"{messages.MESSAGE_TAKEN} {messages.ANYTHING_ELSE}")


def _event(name: str, context: TurnContext, contact: str | None) -> dict[str, Any]:
    conversation = context.conversation
    exchanges = [exchange for exchange in context.history if exchange.customer][-_TURNS_SUMMARISED:]
    lines = [f"Customer: {exchange.customer}\nAgent: {exchange.agent}" for exchange in exchanges]
    return {
        "event": name,
        "tenant": conversation.memory.tenant,
        "conversation": conversation.recorder.id,
        "channel": conversation.channel,
        "at": context.now.isoformat(),
        "contact": contact,
        "name": conversation.name(),
        "customer_id": conversation.identity.decide().customer_id,
        "summary": "\n".join(map(redact, [*lines, f"Customer: {context.text}"])),
    }
