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
from agent.state import Say, Scene
from memory.conversation_log.store import Earlier, LogEntry
from memory.live.identity import Identity

Opening = Callable[[Scene], Awaitable[Say]]


async def greeting(scene: Scene) -> Say:
    """By name, if the gate is open."""
    text, identity = _with_notices(scene), scene.visit.identity
    name = identity.disclose(identity.decide()).name
    if not name:
        return Say(text)
    words = name.partition(",")[2].split() or name.split()
    first = " ".join(words) if words[0].rstrip(".").lower() in ("mr", "mrs", "ms", "miss", "mx", "dr") else words[0]
    hello = re.match(r"(?:hello|hi|hey|good \w+)(?=[,.!])", text, re.IGNORECASE)
    return Say(f"{hello[0]} {first}{text[hello.end() :]}" if hello else f"Welcome back, {first}. {text}")


def _with_notices(scene: Scene) -> str:
    definition = scene.visit.definition
    return with_notice(definition.greeting, definition.transcription_notice if scene.visit.spoken else "")


async def after_failed_transfer(scene: Scene) -> Say:
    return after(messages.NO_ANSWER, offer_message(scene))


def calling_back(reason: str) -> Opening:
    async def opening(scene: Scene) -> Say:
        statements = re.sub(r"[^.!?]*\?", "", _with_notices(scene)).strip()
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

    async def opening(scene: Scene) -> Say:
        changes = await changes_since(scene, earlier)
        for turn in repeatable(earlier, scene.visit.identity):
            if (turn.kind == "talk" or turn.operator) and not changes.keys() & set(turn.record_references):
                restore(Exchange(turn.customer_text, turn.agent_text))
        scene.recalled = bool(changes)
        scene.references += changes
        return Say(" ".join(["Welcome back.", *changes.values(), messages.HOW_CAN_I_HELP]))

    return opening


def _refuses(identity: Identity) -> bool:
    pack = identity.verified_pack()
    return pack is None or (pack.consent is not None and not pack.consent.granted)
