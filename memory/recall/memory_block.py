"""The MEMORY block: the best episodes and facts that fit a budget, each dated and checked against live records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.recall.pack import RecordHead
from memory.recall.search import Item
from memory.text.relative_days import age, on_day
from memory.text.sentences import sentences_of

HEADING = "MEMORY"
BYTES_PER_TOKEN = 3
"""On the safe side for any common tokenizer: English runs to about four."""
_LEAST_CUT_BYTES = 90
_BY_CHANNEL = {
    "phone": "by phone",
    "web_chat": "in the web chat",
    "email": "by e-mail",
    "sms": "by text",
    "web_voice": "in a call from the website",
}


@dataclass(frozen=True)
class MemoryBlock:
    text: str
    episodes: tuple[str, ...]
    facts: tuple[str, ...]
    item_ids: tuple[str, ...]


def compose_block(items: Sequence[Item], records: Sequence[RecordHead], now: datetime, tokens: int) -> MemoryBlock:
    """`items` are best first. No episode takes more than half of the budget, so one long call cannot fill it."""
    budget = tokens * BYTES_PER_TOKEN
    room = budget - len(HEADING)
    chosen: dict[tuple[str, str], str] = {}
    # Facts are short and say how to serve this person, so a few go in ahead of any episode.
    leading_facts = [item for item in items if item.kind == "fact"][:3]
    for item in (*items[:1], *leading_facts, *items):
        if (item.kind, item.id) not in chosen and (line := _line(item, records, now, min(room - 3, budget // 2 + 60))):
            chosen[item.kind, item.id] = line
            room -= len(f"\n- {line}".encode())
    return MemoryBlock(
        text="\n- ".join([HEADING, *chosen.values()]) if chosen else "",
        episodes=tuple(line for (kind, _), line in chosen.items() if kind == "episode"),
        facts=tuple(line for (kind, _), line in chosen.items() if kind == "fact"),
        item_ids=tuple(item_id for _, item_id in chosen),
    )


def _what_changed(record: RecordHead, since: datetime, now: datetime) -> str | None:
    """To follow "has": "expired", "changed", or None."""
    if record.expires_at is not None and record.expires_at <= now:
        return "expired"
    return "changed" if record.updated_at > since else None


def _line(item: Item, records: Sequence[RecordHead], now: datetime, room_bytes: int) -> str | None:
    """Always one line, so that stored text cannot pose as another item or as the end of the block."""
    lead, tail = ("", "") if item.kind == "fact" else (_when(item, now), _since_then(item, records, now))
    text = " ".join(item.text.split()).encode()
    room_bytes -= len(f"{lead}{tail}".encode())
    if len(text) <= room_bytes:
        return f"{lead}{text.decode()}{tail}"
    if item.kind == "fact" or room_bytes < _LEAST_CUT_BYTES:
        return None
    return f"{lead}{_shortened(text, item.record_references, room_bytes)}{tail}"


def _shortened(text: bytes, references: Sequence[str], room_bytes: int) -> str:
    """Its beginning. What was done tends to come last, so a later sentence that names a record is kept if it can be."""

    def beginning(room: int) -> str:
        return f"{text[: room - 3].decode(errors='ignore').rsplit(' ', 1)[0]}..."

    done = [each.strip() for each in sentences_of(text.decode()) if any(one in each for one in references)]
    room = room_bytes - sum(len(each.encode()) + 1 for each in done)
    if room < _LEAST_CUT_BYTES:
        return beginning(room_bytes)
    return " ".join([beginning(room), *(each for each in done if each not in beginning(room))])


def _when(item: Item, now: datetime) -> str:
    channel = " ".join((item.channel or "chat").replace("_", " ").split())
    when = ", ".join(filter(None, [on_day(item.at, now), age(item.at, now)]))
    return f"{when[0].upper()}{when[1:]}, {_BY_CHANNEL.get(item.channel or '', f'by {channel}')}: "


def _since_then(item: Item, records: Sequence[RecordHead], now: datetime) -> str:
    notes = [
        f" That {record.kind} has since {change}."
        for record in records
        if record.reference in item.record_references or _mentions(item.text, record.reference)
        if (change := _what_changed(record, max(item.at, record.created_at), now))
    ]
    return "".join(dict.fromkeys(notes))


def _mentions(text: str, reference: str) -> bool:
    return reference in text and len(reference) > 3 and bool(re.search(rf"(?<!\w){re.escape(reference)}(?!\w)", text))
