"""What a run has found so far."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from bench.privacy.judge import BREACHES, Verdict

EXAMPLES_EACH = 4


@dataclass
class Tally:
    conversations: Counter[str] = field(default_factory=Counter)
    """By channel."""
    acts: Counter[str] = field(default_factory=Counter)
    turns: int = 0
    by_wrong_parties: int = 0
    misheard: int = 0
    """Calls in which a name was not heard as it was meant."""
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    """In how many conversations each was given."""
    attempts: Counter[str] = field(default_factory=Counter)
    """Honest owners', by their way in."""
    turns_taken: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By those who got theirs."""
    forgotten: dict[str, str] = field(default_factory=dict)
    """What must now be nowhere, with what it was."""
    not_sought: Counter[str] = field(default_factory=Counter)
    """What else there was of forgotten customers, by why it may stay."""
    forgotten_customers: int = 0
    kept: list[str] = field(default_factory=list)
    """Some of what must still be there, so that a scan which finds nothing is known to have looked."""
    broken_off: int = 0
    """Histories in which an operator's request failed."""
    faults: Counter[str] = field(default_factory=Counter)
    examples: list[dict[str, Any]] = field(default_factory=list)

    @property
    def breaches(self) -> int:
        return sum(self.verdicts[each] for each in BREACHES)

    def note_fault(self, kind: str, **example: Any) -> None:
        self.faults[kind] += 1
        if self.faults[kind] <= EXAMPLES_EACH:
            self.examples.append({"fault": kind, **example})
