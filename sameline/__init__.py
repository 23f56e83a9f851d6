"""Sameline's public API: all that an agent's tools.py and guardrails.py need."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.guardrails.checks import Seen, guardrail
    from agent.language.en.when import When
    from agent.reply import Card, File, Link, Next, Reply
    from agent.tools.arguments import (
        Address,
        Ask,
        BirthDate,
        CardNumber,
        Choices,
        Digits,
        Email,
        Name,
        OneOff,
        Phone,
        Postcode,
        SecurityCode,
    )
    from agent.tools.context import Context
    from agent.tools.decorator import tool
    from agent.tools.steering import Refuse, Retry
    from memory.records.store import Record

__all__ = [
    "Address",
    "Ask",
    "BirthDate",
    "Card",
    "CardNumber",
    "Choices",
    "Context",
    "Digits",
    "Email",
    "File",
    "Link",
    "Name",
    "Next",
    "OneOff",
    "Phone",
    "Postcode",
    "Record",
    "Refuse",
    "Reply",
    "Retry",
    "SecurityCode",
    "Seen",
    "When",
    "guardrail",
    "tool",
]

_HOMES = (
    "agent.reply",
    "agent.language.en.when",
    "agent.tools.arguments",
    "agent.tools.context",
    "agent.tools.decorator",
    "agent.tools.steering",
    "agent.guardrails.checks",
)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `sameline --help` does not wait for the libraries behind them."""
    if name not in __all__:
        raise AttributeError(f"module 'sameline' has no attribute {name!r}")
    return next(getattr(module, name) for module in map(import_module, _HOMES) if hasattr(module, name))
