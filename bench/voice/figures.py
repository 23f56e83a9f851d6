"""From turns to figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.harness.figures import percentile
from bench.voice.answers import JudgedTurn


@dataclass(frozen=True)
class Figures:
    turns: int
    p50_ms: float | None
    p95_ms: float | None
    unanswered: int
    cut_off: int
    gaps: int

    @classmethod
    def of(cls, turns: Sequence[JudgedTurn]) -> "Figures":
        latencies = [turn.latency_ms for turn in turns if turn.latency_ms is not None]
        return cls(
            turns=len(turns),
            p50_ms=percentile(latencies, 50),
            p95_ms=percentile(latencies, 95),
            unanswered=sum(not turn.answered for turn in turns),
            cut_off=sum(turn.cut_off for turn in turns),
            gaps=sum(turn.gap for turn in turns),
        )
