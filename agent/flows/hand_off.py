"""Reaching a person: a transfer while someone is there, and a message when nobody is."""

from functools import partial
from typing import Any

from agent.flows.yes_no import after
from agent.language.en import messages, statements
from agent.language.en.digits import digits_in
from agent.language.en.emails import email_in
from agent.language.en.phones import phone_in
from agent.reply import Answer, Expectation, Transfer
from agent.state import Outcome, Say, Scene
from memory.errors import StoreUnavailable
from memory.text.redaction import redact

_TURNS_SUMMARISED = 8
_MESSAGE_CHARACTERS = 1200


async def hand_off(scene: Scene) -> Say:
    """Put the customer through to a person, or take a message for the staff."""
    visit, policy = scene.visit, scene.visit.definition.phone
    if visit.channel != "phone":
        return after(messages.WILL_PASS_ON, offer_message(scene))
    if not policy.is_open(scene.now):
        return after(messages.CLOSED, offer_message(scene))
    if policy.transfer_to is None:
        return after(messages.NOBODY_FREE, offer_message(scene))
    return await put_through(scene, policy.transfer_to)


async def put_through(scene: Scene, target: str) -> Say:
    await announce_hand_off(scene)
    scene.action = Transfer(target)
    scene.visit.journal.note("transfer")
    return Say(messages.PUTTING_THROUGH)


async def announce_hand_off(scene: Scene) -> None:
    await scene.commit()
    await scene.visit.courier.announce(_event("hand_off", scene, _contact(scene)))


def offer_message(scene: Scene) -> Say:
    """The way back to them comes first, so that the message is whole the moment that it has been said."""
    contact = _contact(scene)
    if contact or scene.visit.identity.verified_pack():
        return _ask_message(contact)
    return Say(messages.ASK_CONTACT, partial(_take_contact, 1), Expectation(Answer.DIGITS))


def _contact(scene: Scene) -> str | None:
    return scene.visit.identity.mobile or scene.visit.own("phone", "email")


async def _take_contact(tries: int, scene: Scene) -> Outcome:
    contact = email_in(scene.text) or phone_in(scene.text, scene.visit.definition.country)
    if statements.gives_up(scene.text) or (contact is None and "?" in scene.text):
        return None
    if contact is None and tries == 1 and digits_in(scene.text):
        return Say(
            f"{messages.NOT_HEARD} {messages.ASK_CONTACT}", partial(_take_contact, 2), Expectation(Answer.DIGITS)
        )
    return after(messages.THANKS if contact else messages.OKAY, _ask_message(contact))


def _ask_message(contact: str | None) -> Say:
    return Say(messages.ASK_MESSAGE, partial(_take_message, contact), free_text=True)


async def _take_message(contact: str | None, scene: Scene) -> Outcome:
    if statements.gives_up(scene.text):
        return Say(f"{messages.OKAY} {messages.ANYTHING_ELSE}")
    visit, message = scene.visit, redact(scene.text)
    await scene.commit()
    event = _event("message", scene, contact) | {"message": message}
    who = f"{event['name'] or 'a customer'} ({contact or event['customer_id'] or 'no number given'})"
    text = (
        f"Message from {who}, {'verified' if event['customer_id'] else 'not verified'}: {message[:_MESSAGE_CHARACTERS]}"
    )
    staff = [address for address in visit.definition.phone.staff if visit.courier.can_send_to(address)]
    for address in staff:
        await visit.courier.notify(address, text, "A customer left a message", visit.journal.id)
    await visit.courier.announce(event)
    visit.journal.note("message_taken")
    try:
        await visit.records.create("message", message, None, {"name": event["name"], "contact": contact})
    except StoreUnavailable:
        if not staff:
            raise
    return Say(f"{messages.MESSAGE_TAKEN} {messages.ANYTHING_ELSE}")


def _event(name: str, scene: Scene, contact: str | None) -> dict[str, Any]:
    visit = scene.visit
    exchanges = [exchange for exchange in scene.history if exchange.customer][-_TURNS_SUMMARISED:]
    lines = [f"Customer: {exchange.customer}\nAgent: {exchange.agent}" for exchange in exchanges]
    return {
        "event": name,
        "tenant": visit.memory.tenant,
        "conversation": visit.journal.id,
        "channel": visit.channel,
        "at": scene.now.isoformat(),
        "contact": contact,
        "name": visit.name(),
        "customer_id": visit.identity.decide().customer_id,
        "summary": "\n".join(map(redact, [*lines, f"Customer: {scene.text}"])),
    }
