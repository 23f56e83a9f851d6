"""Telling a machine's hum from a voice. One that throbs passes for speech, and Whisper writes it as "Yeah. Yeah.\""""

from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gateway.voice.runtime.protocols import HEARING_RATE, Samples

FRAME = HEARING_RATE * 32 // 1000
SHORTEST_LAG, LONGEST_LAG = HEARING_RATE * 30 // 1000, HEARING_RATE * 55 // 1000
"""Several periods, over which a voice's pitch drifts. The range holds a whole number of any from 40 Hz up."""
LEVEL_WINDOW = HEARING_RATE * 20 // 1000
ALIKE = 0.85
LOUD = 0.05
"""Of the loudest frame's energy."""
STEADY_SHARE = 0.7
WORD_FRAMES = 3


def is_hum(audio: Samples) -> bool:
    """Its loud frames repeat at one lag, with no break as long as a word."""
    count = (len(audio) - LONGEST_LAG) // FRAME
    if count < WORD_FRAMES:
        return False

    def frames(sound: Samples, start: int = 0) -> Samples:
        return sound[start : start + count * FRAME].reshape(count, FRAME)

    energies, level = np.square(frames(audio)).sum(axis=1), _levelled(audio)
    loudest = int(energies.argmax())
    later = sliding_window_view(level[loudest * FRAME :], FRAME)[SHORTEST_LAG:LONGEST_LAG]
    lag = SHORTEST_LAG + int(_likeness(frames(level)[loudest], later).argmax())
    loud = np.minimum(energies, np.square(frames(audio, lag)).sum(axis=1)) > LOUD * energies[loudest]
    changing = loud & (_likeness(frames(level), frames(level, lag)) < ALIKE)
    longest_change = max((len(list(run)) for changes, run in groupby(changing) if changes), default=0)
    return bool(longest_change < WORD_FRAMES and changing.sum() < (1 - STEADY_SHARE) * loud.sum())


def _levelled(audio: Samples) -> Samples:
    """At one level throughout, so that a throb is no change."""
    totals = np.cumsum(np.pad(np.abs(audio), LEVEL_WINDOW // 2), dtype=np.float64)
    return (audio / (totals[LEVEL_WINDOW:] - totals[:-LEVEL_WINDOW] + 1e-3)).astype(np.float32)


def _likeness(one: Samples, other: Samples) -> Samples:
    def dot(a: Samples, b: Samples) -> Samples:
        return np.asarray(np.einsum("...i,...i", a, b))

    return np.asarray(dot(one, other) / np.sqrt(dot(one, one) * dot(other, other) + 1e-12))
