"""The checks by which a person steps up. None tells whether a customer exists, unless it was passed."""

from agent.dialogue.commands import Finish, Note, Result
from agent.dialogue.lines import line
from agent.dialogue.state import Start
from agent.dialogue.tasks.verification import Verification
from agent.flows.consent import own
from agent.language.en import statements
from agent.language.en.names import names_spelled
from agent.turn_context import Commands, TurnContext
from memory import gate
from memory.customers.identifiers import Identifier
from memory.live.identity import ClaimedName
from memory.live.step_up import CODE_LIFE_S
from memory.text.name_matching import is_name
from memory.text.relative_days import short_day

_VERIFYING_QUESTION = "verifying question"


async def begin_verification(context: TurnContext) -> Commands:
    return ask_to_verify(context)


def ask_to_verify(context: TurnContext) -> Commands:
    """For the task on top, which ends here if the gate cannot open."""
    identity = context.conversation.identity
    decision = identity.decide()
    if decision.reason != "below_threshold":
        return [line("store_down" if decision.reason == "store_down" else "cannot_verify"), Finish(failed=True)]
    task = Verification(serves=True, name=identity.claims[-1].name if identity.claims else None)
    pack = identity.packs.get(gate.may_ask_about(decision, identity.evidence, context.now) or "")
    heads = pack.records if pack and _VERIFYING_QUESTION not in context.state.asked else ()
    if record := next((head for head in heads if statements.names_kind(context.text, head.kind)), None):
        task.which_record = line("which_record", kind=record.kind, day=short_day(record.created_at, context.now))
    return [line("must_verify"), Note(asked=_VERIFYING_QUESTION if record else None), Start(task)]


async def try_reference(context: TurnContext) -> bool | None:
    """Whether a reference in the customer's words opened a record. None if they gave none."""
    if (key := statements.reference_in(context.text)) is None:
        return None
    await context.commit()
    if opened := await context.conversation.step_up.check_reference(key):
        context.conversation.records.opened.append(opened)
    return opened is not None


async def check_reference(context: TurnContext) -> Commands:
    return [Result("opened" if await try_reference(context) else "not_opened")]


async def check_details(context: TurnContext, name: str | None, postcode: str | None) -> Commands:
    conversation = context.conversation
    await context.commit()
    if name:
        conversation.identity.claim(name, spoken=conversation.spoken)
    if name and postcode:
        await conversation.step_up.check_postcode(name, postcode)
    return [Result("postcode_checked" if name and postcode else "noted")]


async def send_code(context: TurnContext, name: str, address: str) -> Commands:
    conversation, by_email = context.conversation, "@" in address
    if not (conversation.notifier.can_send_to(address) if by_email else conversation.can_text(address)):
        return [Result("cannot_email" if by_email else "not_a_mobile")]
    await context.commit()
    identifier = Identifier("email" if by_email else "phone", address)
    if code := await conversation.step_up.make_code(ClaimedName(name, conversation.spoken), identifier):
        text = conversation.say("code_text", code=code, minutes=CODE_LIFE_S // 60)
        conversation.notifier.send(address, text, conversation.say("code_subject"))
    return [Result("sent")]


async def check_code(context: TurnContext, code: str) -> Commands:
    step_up = context.conversation.step_up
    if not step_up.awaits_code:  # It was sent by a node that has since stopped.
        return [Result("lost")]
    await context.commit()
    return [Result("passed" if await step_up.check_code(code) else "wrong")]


async def check_spelling(context: TurnContext, heard: str | None, postcode: str | None) -> Commands:
    holder = context.conversation.step_up.like_name
    if holder is None or not any(is_name(name, holder.name) for name in names_spelled(context.text, heard or "")):
        return [Result("misspelt")]
    await _accept_name(context, holder.name, postcode)
    return [Result("passed", {"name": holder.name})]


async def accept_first_call(context: TurnContext, name: str | None, postcode: str | None) -> Commands:
    """The name on file is as it was heard on their first call, so that call is all that can tell them apart."""
    holder = context.conversation.step_up.like_name
    await _accept_name(context, name, postcode)
    pack = context.conversation.identity.verified_pack()
    filed = [each for each in pack.unconfirmed if each.filed] if holder and pack else []
    return [*(await own(filed[-1].id, True, context) if filed else ()), Result("passed")]


async def _accept_name(context: TurnContext, name: str | None, postcode: str | None) -> None:
    await context.commit()
    await context.conversation.step_up.accept_name()
    if name and postcode:
        await context.conversation.step_up.check_postcode(name, postcode)
