"""Noticing that the person is not the customer whom the gate has opened for."""

import re

from agent.dialogue.effects import Close
from agent.dialogue.tasks.offer import ModelQuestion
from agent.dialogue.tasks.tool import ToolTask
from agent.flows.introduction import note_introduction
from agent.language.en.names import name_given, says_own_name
from agent.language.en.someone_else import own_part, says_not_to_be
from agent.turn_context import Commands, TurnContext
from memory.live.identity import ClaimedName
from memory.text.name_matching import could_be_name, is_name, sounds_the_same

_WORDS_OF_A_CORRECTION = 6


async def note_someone_else(context: TurnContext) -> bool:
    """True if these words say so, and the gate has shut. It must come before anything else reads them."""
    conversation, identity = context.conversation, context.conversation.identity
    identity.decide()
    if (pack := identity.packs.get(identity.opened_for or identity.job_for or "")) is None:
        return False
    name = _own_name(context, pack.name) if pack.name else None
    theirs = name and (is_name(name, pack.name) or ClaimedName(name, False).may_be(pack.name, heard=False))
    # A name that has been checked in this conversation may well be misheard when it is said again.
    checked = pack.customer_id in identity.named and (conversation.spoken or pack.name_heard)
    misheard = name and (
        could_be_name(name, pack.name) if checked else conversation.spoken and sounds_the_same(name, pack.name)
    )
    if not says_not_to_be(context.text, re.findall(r"[^\W\d_]+", pack.name or "")) and (not name or theirs or misheard):
        return False
    await context.commit()
    identity.disown(pack.customer_id)
    conversation.recorder.start_afresh(pack.customer_id)
    conversation.records.start_afresh()
    return True


async def after_someone_else(context: TurnContext) -> Commands:
    """Empty if the words go on to something that needs an answer."""
    text = context.text
    name = name_given(own_part(text), asked=False)
    if name:
        await note_introduction(context, name)
    only_says_who = len(text.split()) <= _WORDS_OF_A_CORRECTION + len((name or "").split()) and "?" not in text[-1:]
    return [Close("how_can_i_help")] if only_says_who or re.match(r"\W*who\b", text, re.I) else []


def _own_name(context: TurnContext, on_file: str) -> str | None:
    """ "This is Worcester Bosch" and "I'm Gas Safe" are no names, so those count only with the customer's surname."""
    name = name_given(own_part(context.text), asked=False, loosely=False)
    if name is None or says_own_name(context.text):
        return name
    answering = isinstance(context.state.top, ToolTask | ModelQuestion)
    housemate = name.split()[-1].casefold() in re.findall(r"[^\W\d_]+", on_file.casefold())
    introduces = re.search(
        rf"\b(?:i['’]?m|i am) {re.escape(name)}\s*(?:[,.!]|$|and\b)|{re.escape(name)},? (?:here|speaking)",
        context.text,
        re.I,
    )
    return name if not answering and (housemate or introduces) else None
