"""What only the customer can say: that a conversation was theirs, that we may remember, that a device is their own."""

from functools import partial

from agent.flows.yes_no import after, saying, yes_no
from agent.language.en import messages, statements
from agent.state import Outcome, ResumePending, ScriptedReply, TurnContext
from memory.customers.change_notices import touch
from memory.customers.consent import record_consent
from memory.customers.profiles import add_identifier
from memory.evidence import LINK_LIFE, Kind
from memory.live.ownership import settle_ownership
from memory.recall.pack import Pack, Unconfirmed
from memory.text.redaction import redact
from memory.text.relative_days import on_day

_MOST_WORDS_KEPT = 500


def talk_of(channel: str | None) -> str:
    return {"phone": "call", "web_voice": "call", "web_chat": "chat"}.get(channel or "", "conversation")


def follow_up(context: TurnContext) -> ScriptedReply | None:
    """The next question that is worth asking unbidden. None is asked twice."""
    conversation, state = context.conversation, context.state
    required = conversation.memory.recall.consent == "required"
    if (pack := conversation.identity.verified_pack()) is None:
        can_be_proved = conversation.own("phone", "email") or conversation.identity.mobile
        new_caller = required and conversation.recorder.introduced and can_be_proved and not context.recalled
        return consent_question() if new_caller and state.first_time("consent") else None
    earlier = next((each for each in _unconfirmed(context, pack) if each.id == state.mentioned), None)
    if earlier and state.first_time(f"own {earlier.id}"):
        return _ownership_question(earlier, f"Was that {talk_of(earlier.channel)} yours?")
    if required and pack.consent is None and state.first_time("consent"):
        return consent_question()
    kinds = {piece.kind for piece in conversation.identity.evidence if piece.customer_id == pack.customer_id}
    known = kinds & {Kind.AUTHENTICATED_SESSION, Kind.CONSENTED_LINK}
    if conversation.identity.decide().may_remember and not known and state.first_time("link"):
        return link_question(context)
    return None


def before_records(context: TurnContext, pack: Pack) -> ScriptedReply | None:
    """A conversation under a name like theirs may hold the very record that they are asking for."""
    for earlier in _unconfirmed(context, pack):
        if not earlier.filed and context.state.first_time(f"own {earlier.id}"):
            return _was_it_you(earlier, context)
    return None


def _was_it_you(earlier: Unconfirmed, context: TurnContext) -> ScriptedReply:
    context.state.mentioned = earlier.id
    question = f"I have a {talk_of(earlier.channel)} {on_day(earlier.at, context.now)}. Was that you?"
    return _ownership_question(earlier, question)


def before_recall(context: TurnContext, pack: Pack) -> ScriptedReply | None:
    """What must be settled before earlier conversations can be spoken of."""
    state, earlier = context.state, _meant(context, pack)
    if earlier and not (context.resuming and "settled" in state.asked) and state.first_time(f"own again {earlier.id}"):
        return _was_it_you(earlier, context)
    if not context.conversation.identity.decide().may_remember:
        state.asked |= {"consent"}
        return consent_question()
    return None


def consent_question() -> ScriptedReply:
    return yes_no(messages.MAY_REMEMBER, partial(set_consent, True), partial(set_consent, False))


def link_question(context: TurnContext) -> ScriptedReply | None:
    """A caller ID can be forged, so a number is never linked."""
    if not context.conversation.own("device", "handle"):
        return None
    question = messages.RECOGNISE_DEVICE if context.conversation.own("device") else messages.RECOGNISE_ACCOUNT
    return yes_no(question, _link, saying(ScriptedReply(f"{messages.OKAY} {messages.ANYTHING_ELSE}")))


def note_preference(context: TurnContext) -> ScriptedReply:
    """The recorder keeps it, if the gate allows."""
    context.preference = True
    return ScriptedReply(messages.NOTED if context.conversation.identity.decide().may_remember else messages.NOT_NOTED)


async def take_statements(context: TurnContext) -> Outcome:
    """Ownership and consent that a verified customer states in so many words, asked or not."""
    pack = context.conversation.identity.verified_pack()
    theirs, consents = statements.ownership_stated(context.text), statements.consent_stated(context.text)
    earlier = _meant(context, pack) if pack and theirs is not None else None
    if earlier and theirs is not None:
        return await _settle(earlier, theirs, context)
    return await set_consent(consents, context) if pack and consents is not None else None


async def set_consent(granted: bool, context: TurnContext) -> Outcome:
    await _record_consent(granted, context)
    if context.conversation.identity.verified_pack() is None:
        return ScriptedReply(
            f"{messages.WILL_REMEMBER_ONCE_VERIFIED if granted else messages.OKAY} {messages.ANYTHING_ELSE}"
        )
    if not granted:
        return ScriptedReply(f"{messages.WONT_REMEMBER} {messages.ANYTHING_ELSE}")
    return _go_on(messages.WILL_REMEMBER, context)


async def _record_consent(granted: bool, context: TurnContext) -> None:
    """Below the threshold it counts later, and only for someone of whom nothing is proved yet."""
    conversation = context.conversation
    await context.commit()
    context.state.asked |= {"consent"}
    owner = await conversation.recorder.owner()
    verified = conversation.identity.decide().customer_id == owner
    on_file = conversation.identity.packs.get(owner)
    conversation.recorder.note("consent", granted=granted, effective=verified)
    if not verified and on_file and on_file.established:
        return
    async with conversation.memory.transaction() as tx:
        if await touch(tx, conversation.memory.tenant, owner):
            await record_consent(
                tx,
                owner,
                granted=granted,
                words=redact(context.text)[:_MOST_WORDS_KEPT],
                channel=conversation.channel,
                conversation_id=conversation.recorder.id,
                effective=verified,
            )
    await conversation.identity.reload()


def _unconfirmed(context: TurnContext, pack: Pack) -> list[Unconfirmed]:
    return [each for each in pack.unconfirmed if each.id != context.conversation.recorder.id]


def _meant(context: TurnContext, pack: Pack) -> Unconfirmed | None:
    """The one just spoken of; or else the latest of the kind named, and for choice one that left a record."""
    with_records = {head.conversation_id for head in pack.records}
    return max(
        _unconfirmed(context, pack),
        key=lambda each: (
            each.id == context.state.mentioned,
            statements.names_kind(context.text, talk_of(each.channel)),
            each.id in with_records,
            each.at,
        ),
        default=None,
    )


def _ownership_question(earlier: Unconfirmed, text: str) -> ScriptedReply:
    return yes_no(text, partial(_settle, earlier, True), partial(_settle, earlier, False))


async def own(earlier: Unconfirmed, theirs: bool, context: TurnContext) -> bool:
    """Record whether it was theirs. False if the gate has shut since they were asked."""
    conversation, memory = context.conversation, context.conversation.memory
    await context.commit()
    if (customer_id := conversation.identity.decide().customer_id) is None:
        return False
    async with memory.transaction() as tx:
        await settle_ownership(tx, memory.stores.redis, memory.tenant, customer_id, earlier.id, theirs)
    context.state.asked |= {"settled"}
    conversation.recorder.note("ownership", conversation=earlier.id, theirs=theirs)
    await conversation.identity.reload()
    return True


async def _settle(earlier: Unconfirmed, theirs: bool, context: TurnContext) -> Outcome:
    if not await own(earlier, theirs, context):
        return ResumePending()
    if (consents := statements.consent_stated(context.text)) is not None:
        return await set_consent(consents, context)
    return _go_on(messages.NOT_THEIRS if earlier.filed and not theirs else messages.THANKS, context)


async def _link(context: TurnContext) -> Outcome:
    conversation = context.conversation
    await context.commit()
    if (customer_id := conversation.identity.decide().customer_id) is None:
        return ScriptedReply(messages.CANNOT_VERIFY)
    await conversation.recorder.owner()
    async with conversation.memory.transaction() as tx:
        if await touch(tx, conversation.memory.tenant, customer_id):
            for identifier in conversation.identity.identifiers:
                if identifier.kind in ("device", "handle"):
                    await add_identifier(
                        tx, customer_id, identifier, proved=False, linked_until=context.now + LINK_LIFE
                    )
    conversation.recorder.note("linked")
    return ScriptedReply(f"{messages.LINKED} {messages.ANYTHING_ELSE}")


def _go_on(lead: str, context: TurnContext) -> Outcome:
    if context.state.pending_call:
        return ResumePending(lead)
    return after(lead, follow_up(context) or ScriptedReply(messages.ANYTHING_ELSE))
