"""What an episode keeps of the customer's wishes, for promotion to read after the log has gone."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from memory.facts.preferences import Wish
from memory.settings import MemorySettings
from memory.text.pinning import pin_dates


def statements(wishes: Iterable[Wish], at: datetime, tenant_memory: MemorySettings) -> list[dict[str, Any]]:
    """Entries of `episodes.statements`. A request for one named day is no sign of a habit."""
    today = at.astimezone(tenant_memory.timezone).date()
    return [
        {"at": at.isoformat(), "text": text, "stated": wish.stated}
        for wish in wishes
        if (text := pin_dates(wish.text, today, tenant_memory.country)) == wish.text or wish.stated
    ]
