"""What a conversation's requests to an LLM came to: tokens, cost and failures. Requests that were thrown away count."""

from collections import Counter
from dataclasses import dataclass, field

DISCARDED = "discarded_tokens"
COST = "cost"


@dataclass(frozen=True)
class Failure:
    model: str
    cause: str
    """One of a few words, fit for a metric's label: `http_401`, `timeout`."""
    reason: str
    """A sentence with the provider's own words, less any of the customer's."""


@dataclass
class Usage:
    """One turn's."""

    counts: dict[str, float] = field(default_factory=dict)
    """Tokens by kind, and their cost if prices are set."""
    failures: list[Failure] = field(default_factory=list)
    consulted: bool = False
    """The turn was for an LLM."""
    fell_back: bool = False
    """The first model did not see it through."""

    def add(self, counts: dict[str, float]) -> None:
        self.counts.update({kind: self.counts.get(kind, 0) + count for kind, count in counts.items()})

    def for_log(self) -> dict[str, float]:
        return self.counts | ({"fell_back": int(self.fell_back)} if self.consulted else {})

    @property
    def tokens(self) -> int:
        return int(self.counts.get("input_tokens", 0) + self.counts.get("output_tokens", 0))


@dataclass
class Discards:
    """One conversation's held turns that were thrown away after a request had been sent."""

    tokens: int = 0
    in_a_row: int = 0
    _unlogged: Counter[str] = field(default_factory=Counter)

    def add(self, usage: Usage) -> None:
        if usage.tokens:
            self.tokens += usage.tokens
            self.in_a_row += 1
            self._unlogged.update(usage.counts | {DISCARDED: usage.tokens})

    def take(self) -> dict[str, float]:
        """To be logged with the turn that was kept in their place."""
        counts, self._unlogged, self.in_a_row = self._unlogged, Counter(), 0
        return dict(counts)
