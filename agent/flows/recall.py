"""Telling a customer their records and their earlier conversations."""

from datetime import datetime

from agent.flows import consent
from agent.flows.verification import ask_to_verify, try_reference
from agent.flows.yes_no import after
from agent.language.en import messages, statements
from agent.state import NeedsCustomerInput, TurnContext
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
        raise NeedsCustomerInput(ask_to_verify(context))
    return pack


async def look_up_records(context: TurnContext) -> str:
    """Look up the customer's existing records, such as a quote, order, booking or ticket."""
    conversation = context.conversation
    pack = conversation.identity.verified_pack()
    if pack and (question := consent.before_records(context, pack)):
        raise NeedsCustomerInput(question)
    verified = pack is not None
    records = await conversation.records.list()
    if (
        not verified
        and not _referred_to(context.text, records)
        and (opened := await try_reference(context)) is not None
    ):
        if not opened:
            raise NeedsCustomerInput(after(messages.NO_SUCH_REFERENCE, ask_to_verify(context)))
        records = await conversation.records.list()
    of_kind = [record for record in records if statements.names_kind(context.text, record.kind)]
    told = (_referred_to(context.text, records) or of_kind or records)[: _RECORDS_TOLD[conversation.spoken]]
    if not told or not (verified or _referred_to(context.text, records) or of_kind):
        verified_pack(context)
        return messages.NO_RECORDS
    context.recalled = True
    context.follow_up = verified
    context.references += [record.reference for record in told]
    context.state.mentioned = told[0].conversation_id
    return " ".join(_describe(record, context.now) for record in told)


async def recall_conversations(context: TurnContext) -> str:
    """Say what was discussed with the customer in earlier conversations, and what is remembered about them."""
    identity = context.conversation.identity
    if question := consent.before_recall(context, verified_pack(context)):
        raise NeedsCustomerInput(question)
    await identity.settle(_SEARCH_S, context.text, context.conversation.channel)
    shown = identity.disclose(identity.decide())
    context.recalled = True
    episodes = shown.episodes[: _EPISODES_TOLD[context.conversation.spoken]]
    return " ".join(map(_sentence, (*episodes, *shown.facts))) or messages.NOTHING_REMEMBERED


async def changes_since(context: TurnContext, earlier: Earlier) -> dict[str, str]:
    """By reference: what has become of the records that a resumed conversation had spoken of."""
    spoken_of = {reference for turn in earlier.turns for reference in turn.record_references}
    if not spoken_of or context.conversation.identity.verified_pack() is None:
        return {}
    live = {record.reference: record for record in await context.conversation.records.list(wait_s=_CRM_S)}
    changes = {reference: f"Reference {reference} is no longer on file." for reference in spoken_of - live.keys()}
    for record in (live[reference] for reference in sorted(spoken_of & live.keys())):
        lead = f"Your {record.kind} from {short_day(record.created_at, context.now)} has"
        if (record.updated_at or record.created_at) > earlier.last_at:
            changes[record.reference] = f"{lead} changed. It is now: {_state(record, context.now)}"
        elif record.expires_at and earlier.last_at < record.expires_at <= context.now:
            changes[record.reference] = f"{lead} expired."
    return changes


def _referred_to(text: str, records: list[Record]) -> list[Record]:
    keys = {statements.reference_in(text), *map(reference_key, text.split())}
    return [record for record in records if reference_key(record.reference) in keys - {""}]


def _describe(record: Record, now: datetime) -> str:
    source = f"from the {consent.talk_of(record.channel)} " if record.channel else "made "
    lead = f"Your {record.kind}, {source}{on_day(record.created_at, now)}"
    return f"{lead}: {_state(record, now)} The reference is {record.reference}."


def _state(record: Record, now: datetime) -> str:
    parts = [_sentence(record.summary)]
    if status := record.fields.get("status"):
        parts.append(f"Its status is: {status}.")
    if record.expires_at and record.expires_at <= now:
        parts.append(f"It expired on {full_date(record.expires_at, now)}.")
    return " ".join(parts)


def _sentence(text: str) -> str:
    return text if text.rstrip("\"”'").endswith((".", "!", "?")) else f"{text}."
