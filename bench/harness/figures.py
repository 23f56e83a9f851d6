"""Percentiles, ratios and slopes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def percentile(values: Sequence[float], rank: float) -> float | None:
    return round(float(np.percentile(values, rank)), 1) if values else None


def ratio(ours: float | None, theirs: float | None) -> float | None:
    return round(ours / theirs, 3) if ours is not None and theirs else None


def late_growth(rows: Sequence[Mapping[str, Any]], column: str, *, per: int, of: str) -> float:
    """The slope of the second half, by when pools and caches have filled."""
    later = rows[(len(rows) - 1) // 2 :]
    return round(per * float(np.polyfit([row[of] for row in later], [row[column] for row in later], 1)[0]), 1)
