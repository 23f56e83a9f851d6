"""A verified customer's requests about their own data. Each is confirmed, and only then done."""

from functools import partial

from pydantic_core import to_json

from agent.flows import consent
from agent.flows.recall import verified_pack
from agent.flows.yes_no import saying, yes_no
from agent.language.en import messages
from agent.language.en.emails import email_in
from agent.language.en.phones import phone_in
from agent.reply import Answer, End, Expectation
from agent.state import Outcome, ScriptedReply, Step, TurnContext
from memory.admin import erasure
from memory.admin.export import export_customer
from memory.customers.identifiers import Identifier
from memory.customers.profiles import add_identifier, get_customer, remove_identifiers, require_customer
from memory.text.relative_days import on_day

_LEFT_ALONE = saying(ScriptedReply(f"Okay, I've changed nothing. {messages.ANYTHING_ELSE}"))


def _confirm(context: TurnContext, question: str, step: Step) -> ScriptedReply:
    """The gate is asked again at the answer: it may have shut in between."""
    verified_pack(context)

    async def confirmed(context: TurnContext) -> Outcome:
        await context.commit()
        return (
            await step(context)
            if context.conversation.identity.verified_pack()
            else ScriptedReply(messages.CANNOT_VERIFY)
        )

    return yes_no(question, confirmed, _LEFT_ALONE)


async def give_consent(context: TurnContext) -> ScriptedReply:
    """Ask the customer to agree to being remembered between conversations."""
    if not context.conversation.recorder.introduced:
        verified_pack(context)
    return consent.consent_question()


async def withdraw_consent(context: TurnContext) -> ScriptedReply:
    """Stop remembering the customer between conversations. This erases nothing."""
    return _confirm(context, messages.STOP_REMEMBERING, partial(consent.set_consent, False))


async def show_consent(context: TurnContext) -> str:
    """Say whether the customer has agreed to being remembered, and when."""
    consent = verified_pack(context).consent
    context.recalled = True
    if consent is None:
        return "You haven't said whether we may remember our conversations."
    did = "agreed that we may remember" if consent.granted else "asked us not to remember"
    return f'You {did} our conversations {on_day(consent.at, context.now)}. Your words were: "{consent.words}"'


async def link_device(context: TurnContext) -> ScriptedReply:
    """Offer to recognise the customer on this device from now on."""
    verified_pack(context)
    return consent.link_question(context) or ScriptedReply("I can't recognise you that way here.")


async def reset_memory(context: TurnContext) -> ScriptedReply:
    """Clear what is remembered of the customer's earlier conversations, keeping their account and records."""

    async def reset(context: TurnContext) -> Outcome:
        memory = context.conversation.memory
        customer_id = await context.conversation.recorder.owner()
        async with memory.transaction() as tx:
            await erasure.reset_memory(tx, memory.stores.redis, memory.tenant, customer_id)
        await context.conversation.identity.reload()
        return ScriptedReply(f"Done. I've cleared what I remembered of our conversations. {messages.ANYTHING_ELSE}")

    return _confirm(context, "Shall I clear what I remember of our conversations? Your records stay.", reset)


async def forget_me(context: TurnContext) -> ScriptedReply:
    """Erase the customer's personal data for good, at their request."""

    async def forget(context: TurnContext) -> Outcome:
        conversation, memory = context.conversation, context.conversation.memory
        customer_id = await conversation.recorder.owner()
        async with memory.transaction() as tx:
            queued = await erasure.forget_on_request(tx, memory.stores.redis, memory.tenant, customer_id)
        conversation.identity.erased = True
        context.action = End()
        if queued:
            event = {"event": "erasure_requested", "tenant": memory.tenant, "customer_id": customer_id}
            await conversation.notifier.announce(event)
        rest = " Our staff will deal with your records and contact details." if queued else ""
        return ScriptedReply(f"Done. I've erased our conversations and all that I remembered about you.{rest} Goodbye.")

    return _confirm(
        context, "That erases our conversations and all that I remember about you, for good. Are you sure?", forget
    )


async def export_my_data(context: TurnContext) -> ScriptedReply:
    """E-mail the customer a copy of the data that is held about them."""

    async def send(context: TurnContext) -> Outcome:
        conversation = context.conversation
        customer_id = await conversation.recorder.owner()
        async with conversation.memory.transaction() as tx:
            identifiers = (await get_customer(tx, customer_id))["identifiers"]
            address = next((each["value"] for each in identifiers if each["kind"] == "email" and each["proved"]), None)
            if address is None or not conversation.notifier.can_send_to(address):
                return ScriptedReply(
                    "I have no confirmed e-mail address that I can send it to. Ask for a person, and they will help."
                )
            exported = await export_customer(tx, customer_id, for_customer=True)
        copy = to_json(exported, indent=2).decode()
        await conversation.notifier.notify(address, copy, "The data that we hold about you", conversation.recorder.id)
        return ScriptedReply(f"It's on its way. {messages.ANYTHING_ELSE}")

    return _confirm(context, "Shall I send a copy of your data to the e-mail address that we have on file?", send)


async def change_contact(context: TurnContext) -> ScriptedReply:
    """Change the mobile number or e-mail address on the customer's file."""
    verified_pack(context)
    expecting = Expectation(Answer.SPELLING)
    return await _heard_contact(context) or ScriptedReply(
        "What's the new number or e-mail address?", _heard_contact, expecting
    )


async def _heard_contact(context: TurnContext) -> ScriptedReply | None:
    email, phone = email_in(context.text), phone_in(context.text, context.conversation.definition.country)
    if (new := Identifier("email", email) if email else Identifier("phone", phone) if phone else None) is None:
        return None
    if context.conversation.identity.verified_pack() is None:
        return ScriptedReply(messages.CANNOT_VERIFY)
    return _confirm(context, f"Shall I change it to {new.value}?", partial(_replace_contact, new))


async def _replace_contact(new: Identifier, context: TurnContext) -> Outcome:
    """It stays unproved until a code reaches it, so naming someone else's number does not weaken theirs."""
    conversation = context.conversation
    customer_id = await conversation.recorder.owner()
    async with conversation.memory.transaction() as tx:
        await require_customer(tx, conversation.memory.tenant, customer_id)
        held = (await get_customer(tx, customer_id))["identifiers"]
        replaced = [each["value"] for each in held if each["kind"] == new.kind and each["value"] != new.value]
        for old in replaced:
            await remove_identifiers(tx, customer_id, new.kind, old)
        await add_identifier(tx, customer_id, new, proved=False)
    conversation.recorder.note("identifier_changed", kind=new.kind)
    thing = "phone number" if new.kind == "phone" else "e-mail address"
    for old in replaced:
        notice = f"The {thing} on your account has just been changed. If that wasn't you, please contact us."
        await conversation.notifier.notify(old, notice, f"Your {thing} was changed", conversation.recorder.id)
    return ScriptedReply(f"Done, I've changed your {thing}. {messages.ANYTHING_ELSE}")
