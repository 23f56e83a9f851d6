"""Having an LLM word a summary or a fact, without having to trust it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable

from memory.text.redaction import redact

logger = logging.getLogger(__name__)

Writer = Callable[[str, str], Awaitable[str]]
"""Instructions and a text in, the completion out."""

DEADLINE_S = 30.0
_NUMBER = re.compile(r"\d+")


async def reworded(writer: Writer | None, instructions: str, source: str, max_characters: int) -> str | None:
    """None where the writer is absent, fails, runs on, does not address the customer or brings a number of its own."""
    if writer is None:
        return None
    try:
        async with asyncio.timeout(DEADLINE_S):
            text = " ".join((await writer(instructions, source)).replace("\0", "").split())
    except Exception as error:
        logger.warning("The LLM wrote no memory (%s); the customer's own words are used.", type(error).__name__)
        return None
    faithful = set(_NUMBER.findall(text)) <= set(_NUMBER.findall(source))
    return redact(text) if faithful and text.startswith("You ") and len(text) <= max_characters else None
