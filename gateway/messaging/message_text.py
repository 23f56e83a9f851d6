"""A turn's messages as one text, with a civil word on whatever could not be read."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from gateway.channel import SendFailed
from gateway.channel.messaging import MAX_TEXT_CHARACTERS, Messenger
from gateway.messaging.encryption import unseal
from gateway.messaging.reactions import reaction_in
from gateway.messaging.voice_notes import MAX_SECONDS
from gateway.tenant import Tenant, VoiceProfile
from memory.queues.inbox import InboxMessage

log = logging.getLogger(__name__)

Transcriber = Callable[[VoiceProfile, bytes], Awaitable[str]]


@dataclass
class MessageText:
    words: str = ""
    """For the agent."""
    logged: str = ""
    apologies: list[str] = field(default_factory=list)


async def read(
    tenant: Tenant, messenger: Messenger, messages: Sequence[InboxMessage], transcribe: Transcriber
) -> MessageText:
    words, logged, apologies = [], [], []
    say = tenant.definition.messages
    for message in messages:
        heard = await _hear(tenant, messenger, message.voice_note, transcribe) if message.voice_note else ""
        text = f"{await unseal(tenant.memory, message)}\n{heard}".strip()
        words.append("" if reaction_in(text) else text)
        logged.append(text)
        if message.voice_note and not heard:
            logged.append("[voice note]")
            apologies.append(say("voice_note", minutes=MAX_SECONDS // 60))
        if message.attachment:
            logged.append("[attachment]")
    whole = "\n".join(filter(None, words))
    if len(whole) > MAX_TEXT_CHARACTERS:
        apologies.append(say("too_long", characters=f"{MAX_TEXT_CHARACTERS:,}"))
    if any(message.attachment for message in messages):
        apologies.append(say("attachment_too" if whole else "attachment"))
    if not whole and not apologies:
        apologies.append(say("empty"))
    return MessageText(whole[:MAX_TEXT_CHARACTERS], "\n".join(filter(None, logged)), list(dict.fromkeys(apologies)))


async def _hear(tenant: Tenant, messenger: Messenger, voice_note: str, transcribe: Transcriber) -> str:
    try:
        sound_file = await messenger.fetch(voice_note)
    except SendFailed as failure:
        log.warning("A voice note could not be fetched: %s", failure)
        return ""
    return await transcribe(VoiceProfile(tenant.definition), sound_file)
