"""From turns to figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.voice.answers import Turn


def percentile(values: Sequence[float], rank: float) -> float | None:
    return round(float(np.percentile(values, rank)), 1) if values else None


def ratio(ours: float | None, theirs: float | None) -> float | None:
    return round(ours / theirs, 3) if ours is not None and theirs else None


def late_growth(rows: Sequence[Mapping[str, Any]], column: str, *, per: int, of: str) -> float:
    """The slope of the second half, by when pools and caches have filled."""
    later = rows[(len(rows) - 1) // 2 :]
    return round(per * float(np.polyfit([row[of] for row in later], [row[column] for row in later], 1)[0]), 1)


@dataclass(frozen=True)
class Figures:
    turns: int
    p50_ms: float | None
    p95_ms: float | None
    unanswered: int
    cut_off: int
    gaps: int

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> "Figures":
        latencies = [turn.latency_ms for turn in turns if turn.latency_ms is not None]
        return cls(
            turns=len(turns),
            p50_ms=percentile(latencies, 50),
            p95_ms=percentile(latencies, 95),
            unanswered=sum(not turn.answered for turn in turns),
            cut_off=sum(turn.cut_off for turn in turns),
            gaps=sum(turn.gap for turn in turns),
        )
