"""Telling a customer their records and their earlier conversations."""

from agent.dialogue.commands import Note
from agent.dialogue.lines import line
from agent.flows import consent
from agent.flows.verification import ask_to_verify, try_reference
from agent.language.en import statements
from agent.turn_context import Scripted, TurnContext
from memory.conversation_log.store import Earlier
from memory.recall.pack import Pack
from memory.records.store import Record, reference_key
from memory.text.relative_days import full_date, on_day, short_day

_SEARCH_S = 3.0
_CRM_S = 0.3
"""After this, "welcome back" goes by our copy of the records."""
_RECORDS_TOLD = {True: 2, False: 5}
_EPISODES_TOLD = {True: 1, False: 3}
"""By whether the reply is spoken."""


def verified_pack(context: TurnContext) -> Pack:
    """Stops the tool, and asks the customer to verify, unless the gate is open."""
    if (pack := context.conversation.identity.verified_pack()) is None:
        raise Scripted(ask_to_verify(context))
    return pack


async def look_up_records(context: TurnContext) -> str:
    """Look up the customer's existing records, such as a quote, order, booking or ticket."""
    conversation = context.conversation
    pack = conversation.identity.verified_pack()
    if pack and (question := consent.before_records(context, pack)):
        raise Scripted(question)
    verified = pack is not None
    records = await conversation.records.list()
    if (
        not verified
        and not _referred_to(context.text, records)
        and (opened := await try_reference(context)) is not None
    ):
        if not opened:
            raise Scripted([line("no_such_reference"), *ask_to_verify(context)])
        records = await conversation.records.list()
    of_kind = [record for record in records if statements.names_kind(context.text, record.kind)]
    told = (_referred_to(context.text, records) or of_kind or records)[: _RECORDS_TOLD[conversation.spoken]]
    if not told or not (verified or _referred_to(context.text, records) or of_kind):
        verified_pack(context)
        return conversation.say("no_records")
    context.recalled = True
    context.follow_up = verified
    context.references += [record.reference for record in told]
    context.notes.append(Note(mentioned=told[0].conversation_id))
    return " ".join(_describe(record, context) for record in told)


async def recall_conversations(context: TurnContext) -> str:
    """Say what was discussed with the customer in earlier conversations, and what is remembered about them."""
    identity = context.conversation.identity
    if question := consent.before_recall(context, verified_pack(context)):
        raise Scripted(question)
    await identity.settle(_SEARCH_S, context.text, context.conversation.channel)
    shown = identity.disclose(identity.decide())
    context.recalled = True
    episodes = shown.episodes[: _EPISODES_TOLD[context.conversation.spoken]]
    return " ".join(map(_sentence, (*episodes, *shown.facts))) or context.conversation.say("nothing_remembered")


async def changes_since(context: TurnContext, earlier: Earlier) -> dict[str, str]:
    """By reference: what has become of the records that a resumed conversation had spoken of."""
    spoken_of = {reference for turn in earlier.turns for reference in turn.record_references}
    if not spoken_of or context.conversation.identity.verified_pack() is None:
        return {}
    live = {record.reference: record for record in await context.conversation.records.list(wait_s=_CRM_S)}
    say = context.conversation.say
    changes = {reference: say("record_gone", reference=reference) for reference in spoken_of - live.keys()}
    for record in (live[reference] for reference in sorted(spoken_of & live.keys())):
        which = {"kind": record.kind, "day": short_day(record.created_at, context.now)}
        if (record.updated_at or record.created_at) > earlier.last_at:
            changes[record.reference] = say("record_changed", **which, state=_state(record, context))
        elif record.expires_at and earlier.last_at < record.expires_at <= context.now:
            changes[record.reference] = say("record_expired", **which)
    return changes


def _referred_to(text: str, records: list[Record]) -> list[Record]:
    keys = {statements.reference_in(text), *map(reference_key, text.split())}
    return [record for record in records if reference_key(record.reference) in keys - {""}]


def _describe(record: Record, context: TurnContext) -> str:
    return context.conversation.say(
        "record_from_talk" if record.channel else "record",
        kind=record.kind,
        talk=consent.talk_of(record.channel, context),
        day=on_day(record.created_at, context.now),
        state=_state(record, context),
        reference=record.reference,
    )


def _state(record: Record, context: TurnContext) -> str:
    parts, say = [_sentence(record.summary)], context.conversation.say
    if status := record.fields.get("status"):
        parts.append(say("record_status", status=status))
    if record.expires_at and record.expires_at <= context.now:
        parts.append(say("record_expired_on", day=full_date(record.expires_at, context.now)))
    return " ".join(parts)


def _sentence(text: str) -> str:
    return text if text.rstrip("\"”'").endswith((".", "!", "?")) else f"{text}."
