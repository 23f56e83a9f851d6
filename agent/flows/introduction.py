"""Noting who a caller says they are."""

from agent.dialogue.commands import Result
from agent.language.en.names import name_given, names_spelled
from agent.turn_context import Commands, TurnContext
from memory.text.name_matching import is_name


async def note_introduction(
    context: TurnContext, name: str | None = None, mobile: str | None = None, email: str | None = None
) -> Commands:
    conversation, identity = context.conversation, context.conversation.identity
    await context.commit()
    if name:
        identity.claim(name, spoken=conversation.spoken)
        conversation.recorder.introduced = identity.claims[-1]
    identity.mobile, identity.email = mobile or identity.mobile, email or identity.email
    return [Result()]


async def note_who_answered(context: TurnContext) -> Commands:
    identity = context.conversation.identity
    spelt = names_spelled(context.text, identity.claims[-1].name) if identity.claims else []
    theirs = [name for name in spelt for pack in identity.packs.values() if is_name(name, pack.name)]
    if name := theirs[0] if theirs else name_given(context.text, asked=True):
        await note_introduction(context, name)
        await context.conversation.step_up.check_callback(identity.claims[-1])
    context.recalled |= identity.decide().customer_id is not None
    return [Result("whole_name" if name and " " in name else "no_name")]
