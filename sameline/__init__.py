"""Sameline's public API: all that an agent's tools.py and guardrails.py need."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.guardrails.checks import Seen, guardrail
    from agent.reply import Card, File, Link, Reply
    from agent.tools.arguments import Ask, CardNumber, Digits, Email, Phone, Postcode, SecurityCode
    from agent.tools.context import Context
    from agent.tools.decorator import tool
    from memory.records.store import Record

__all__ = [
    "Ask",
    "Card",
    "CardNumber",
    "Context",
    "Digits",
    "Email",
    "File",
    "Link",
    "Phone",
    "Postcode",
    "Record",
    "Reply",
    "SecurityCode",
    "Seen",
    "guardrail",
    "tool",
]

_HOMES = (
    "agent.reply",
    "agent.tools.arguments",
    "agent.tools.context",
    "agent.tools.decorator",
    "agent.guardrails.checks",
)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `sameline --help` does not wait for the libraries behind them."""
    if name not in __all__:
        raise AttributeError(f"module 'sameline' has no attribute {name!r}")
    return next(getattr(module, name) for module in map(import_module, _HOMES) if hasattr(module, name))
