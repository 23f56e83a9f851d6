"""How the agent begins: with a greeting, by taking up an earlier conversation, or after a transfer that failed."""

import re
from collections.abc import Awaitable, Callable

from agent.brains.protocol import Exchange
from agent.flows.collect_name import ask_who_answered
from agent.flows.hand_off import offer_message
from agent.flows.recall import changes_since
from agent.flows.yes_no import after
from agent.guardrails.notices import with_notice
from agent.language.en import messages
from agent.state import ScriptedReply, TurnContext
from memory.conversation_log.store import Earlier, LogEntry
from memory.live.identity import Identity

Opening = Callable[[TurnContext], Awaitable[ScriptedReply]]


async def greeting(context: TurnContext) -> ScriptedReply:
    """By name, if the gate is open."""
    text, identity = _with_notices(context), context.conversation.identity
    name = identity.disclose(identity.decide()).name
    if not name:
        return ScriptedReply(text)
    words = name.partition(",")[2].split() or name.split()
    first = " ".join(words) if words[0].rstrip(".").lower() in ("mr", "mrs", "ms", "miss", "mx", "dr") else words[0]
    hello = re.match(r"(?:hello|hi|hey|good \w+)(?=[,.!])", text, re.IGNORECASE)
    return ScriptedReply(f"{hello[0]} {first}{text[hello.end() :]}" if hello else f"Welcome back, {first}. {text}")


def _with_notices(context: TurnContext) -> str:
    definition = context.conversation.definition
    return with_notice(definition.greeting, definition.transcription_notice if context.conversation.spoken else "")


async def after_failed_transfer(context: TurnContext) -> ScriptedReply:
    return after(messages.NO_ANSWER, offer_message(context))


def calling_back(reason: str) -> Opening:
    async def opening(context: TurnContext) -> ScriptedReply:
        statements = re.sub(r"[^.!?]*\?", "", _with_notices(context)).strip()
        return after(statements, ask_who_answered(reason))

    return opening


def may_resume(earlier: Earlier, identity: Identity, channel: str) -> bool:
    """Knowing a conversation's id is not enough. It takes its verified owner, or else the device that it was on."""
    pack = identity.verified_pack()
    if earlier.channel != channel:
        return False
    if earlier.confirmed:
        mine = pack is not None and pack.customer_id == earlier.customer_id
        return mine and pack is not None and (pack.reset_at is None or pack.reset_at < earlier.started_at)
    return pack is None and earlier.device in {each.value for each in identity.identifiers if each.kind == "device"}


def repeatable(earlier: Earlier, identity: Identity) -> list[LogEntry]:
    """Its turns, unless they are those of a customer who has since asked not to be remembered."""
    return [] if earlier.confirmed and _refuses(identity) else earlier.turns


def taking_up(earlier: Earlier, restore: Callable[[Exchange], None]) -> Opening:
    """Records are read again. What was said of one that has changed is not shown to the brain, and neither is
    anything that was recalled: the gate decides that afresh.
    """

    async def opening(context: TurnContext) -> ScriptedReply:
        changes = await changes_since(context, earlier)
        for turn in repeatable(earlier, context.conversation.identity):
            if (turn.kind == "talk" or turn.operator) and not changes.keys() & set(turn.record_references):
                restore(Exchange(turn.customer_text, turn.agent_text))
        context.recalled = bool(changes)
        context.references += changes
        return ScriptedReply(" ".join(["Welcome back.", *changes.values(), messages.HOW_CAN_I_HELP]))

    return opening


def _refuses(identity: Identity) -> bool:
    pack = identity.verified_pack()
    return pack is None or (pack.consent is not None and not pack.consent.granted)
