"""What the connectors share: a request with a deadline, and a record as a few named texts."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import httpx2
from pydantic import AwareDatetime, BaseModel, ValidationError

from memory.crm.contract import CrmBusy, CrmFault, Kept
from memory.records.store import Record, looks_random

DEADLINE_S = 10


async def request(client: httpx2.AsyncClient, who: str, method: str, url: str, **options: Any) -> Any:
    """The answer's JSON, or None if it has no body."""
    try:
        async with asyncio.timeout(DEADLINE_S):
            response = await client.request(method, url, timeout=None, **options)
        if not response.is_success:
            fault = CrmBusy if response.status_code == 429 else CrmFault
            raise fault(f"{who} answered with HTTP {response.status_code}.", response.status_code)
        return response.json() if response.content else None
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, ValueError) as error:
        raise CrmFault(f"{who} did not answer ({type(error).__name__}).") from None


class _Data(BaseModel):
    """The part of a record that staff have no need to read."""

    created_at: AwareDatetime | None = None
    expires_at: AwareDatetime | None = None
    fields: dict[str, Any] = {}
    channel: str | None = None
    conversation_id: str | None = None
    random_reference: str | None = None
    """The reference, if it is random. One that staff type in its place is not."""


def record_texts(kept: Kept) -> dict[str, str]:
    record, fields = kept.record, dict(kept.record.fields)
    status = fields.get("status")
    is_plain = isinstance(status, str) and status == one_line(status) != ""
    status = fields.pop("status") if is_plain else ""
    random = record.reference if kept.random_reference else None
    data = _Data(**vars(record) | {"fields": fields, "random_reference": random})
    return {
        "reference": record.reference,
        "kind": record.kind,
        "status": status,
        "data": json.dumps(data.model_dump(mode="json", exclude_defaults=True)),
    }


def record_from(texts: Mapping[str, str], summary: str, own_id: str, created_at: datetime) -> Kept | None:
    """None unless it has a kind: that is how staff say that a customer may hear it."""
    if not (texts.get("kind") and summary.strip()):
        return None
    data = _Data()
    with suppress(ValidationError):
        data = _Data.model_validate_json(texts.get("data") or "{}")
    reference = texts.get("reference") or own_id
    record = Record(
        reference,
        texts["kind"],
        summary.strip(),
        data.created_at or created_at.astimezone(UTC),
        data.expires_at,
        data.fields | ({"status": texts["status"]} if texts.get("status") else {}),
        channel=data.channel,
        conversation_id=data.conversation_id,
    )
    return Kept(record, data.random_reference == reference or looks_random(reference))


def one_line(text: str) -> str:
    return " ".join(text.split())


def lines_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(one_line, text.splitlines())))
