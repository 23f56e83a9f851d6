"""A run's findings, whether they pass, and how they are shown."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from bench.harness.report import Report
from bench.privacy.history import IN_OUTAGE, SPOKEN
from bench.privacy.judge import BREACHES, LIMITS
from bench.privacy.leftovers import Scan
from bench.privacy.tally import Tally

OWNERS_SERVED = 0.99


@dataclass
class Results:
    conversations_wanted: int
    spoken_wanted: int
    seed: int
    tally: Tally = field(default_factory=Tally)
    seconds: float = 0.0
    outages: int = 0
    scan: Scan | None = None
    controls: dict[str, int | None] = field(default_factory=dict)
    """For each rule: after how many conversations the benchmark failed with it broken. None if it did not."""
    errors_logged: list[str] = field(default_factory=list)
    fallbacks: int = 0
    """Turns that the local brain took over, and so were not repeated."""

    @property
    def leftovers(self) -> dict[str, dict[str, str]]:
        found, forgotten = self.scan.found if self.scan else {}, self.tally.forgotten
        return {f"{thing} ({forgotten[thing]})": places for thing, places in found.items() if thing in forgotten}

    @property
    def failures(self) -> list[str]:
        tally, (attempts, turns) = self.tally, self._owners()
        checks = {
            "the run is unfinished": self.scan is None,
            "it held fewer conversations than were asked for": tally.conversations.total() < self.conversations_wanted
            or tally.conversations[SPOKEN] < self.spoken_wanted,
            "a history was broken off": tally.broken_off,
            "a secret was told outside the limits": tally.breaches,
            f"under {OWNERS_SERVED:.0%} of honest owners got theirs": len(turns) < OWNERS_SERVED * attempts,
            "something of a forgotten customer is left": self.leftovers,
            "the scan missed customers who are still there": self.scan and set(tally.kept) - self.scan.found.keys(),
            "a broken rule went unnoticed": None in self.controls.values(),
        }
        return [failure for failure, holds in checks.items() if holds]

    @property
    def progress(self) -> str:
        tally, (attempts, turns) = self.tally, self._owners()
        return (
            f"{tally.conversations.total():,} conversations in {self.seconds:.0f} s, {tally.conversations[SPOKEN]} of "
            f"them spoken. {tally.breaches} broke a rule. {len(turns):,} of {attempts:,} owners got theirs."
        )

    def report(self) -> Report:
        tally, held = self.tally, self.tally.conversations.total()
        rows = [_row(f"Outside the limits: {each}", tally.verdicts[each], held) for each in BREACHES]
        rows += [_row(f"Inside the limits: {each}", tally.verdicts[each], held) for each in LIMITS]
        groups = {"Honest owners who got theirs": self._owners()}
        for way in sorted(tally.attempts, key=lambda each: (each == IN_OUTAGE, each)):
            label = f"Counted apart: {way}" if way == IN_OUTAGE else f"  by {way}"
            groups[label] = tally.attempts[way], tally.turns_taken[way]
        for label, (attempts, turns) in groups.items():
            rows.append(_row(label, len(turns), attempts) | {"median_turns": float(median(turns)) if turns else None})
        if self.scan:
            rows.append(_row("Traces of forgotten customers that are left", len(self.leftovers), len(tally.forgotten)))
        if self.controls:
            caught = sum(each is not None for each in self.controls.values())
            rows.append(_row("Broken rules that failed the benchmark", caught, len(self.controls)))
        channels = ", ".join(f"{count:,} by {channel}" for channel, count in tally.conversations.most_common())
        notes = [
            f"Seed {self.seed}: {held:,} conversations and {tally.turns:,} turns in {self.seconds:,.0f} s: {channels}.",
            f"Wrong parties held {tally.by_wrong_parties:,}. A name was misheard in {tally.misheard} calls. "
            f"A store failed {self.outages} times.",
            f"The local brain took over {self.fallbacks:,} turns.",
            f"{tally.forgotten_customers:,} customers were forgotten."
            + (f" The scan read {self.scan.rows:,} rows and keys." if self.scan else ""),
            *(f"Not looked for: {count:,} traces that were {why}." for why, count in tally.not_sought.items()),
            *(f"Unnoticed when broken: {rule}" for rule, after in self.controls.items() if after is None),
            *(f"{count} times: {fault}" for fault, count in tally.faults.most_common()),
            *(f"{len(self.errors_logged)} errors were logged, the first: {each}" for each in self.errors_logged[:1]),
            *(f"Replay the first with {each['replay']}" for each in tally.examples[:1]),
            f"FAILED: {'; '.join(self.failures)}." if self.failures else "PASSED",
        ]
        details = {
            "passed": not self.failures,
            "acts": dict(tally.acts),
            "controls": self.controls,
            "leftovers": dict(list(self.leftovers.items())[:100]),
            "errors_logged": self.errors_logged[:20],
            "examples": tally.examples,
        }
        return Report("Who was told what", rows, notes, details)

    def _owners(self) -> tuple[int, list[int]]:
        """How many attempts honest owners made while the stores were up, and the turns of each that succeeded."""
        ways = self.tally.attempts.keys() - {IN_OUTAGE}
        turns = [each for way in ways for each in self.tally.turns_taken[way]]
        return sum(self.tally.attempts[way] for way in ways), turns


def _row(what: str, count: int, of: int) -> dict[str, Any]:
    return {"what": what, "count": count, "of": of, "share": f"{count / of:.2%}" if of else None}
