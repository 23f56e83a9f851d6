"""Knowing the agent's own voice when the line sends it back."""

import numpy as np

from gateway.voice.runtime.protocols import Samples

LONGEST_DELAY_S = 0.8
COMPARED_S = 0.096
LIKENESS = 0.6


def is_echo(latest: Samples, played: Samples) -> bool:
    """Whether the latest sound from the line is a copy of some stretch of what has just been played to it."""
    # The echo of a reply's first word comes with the silence before it.
    played = np.pad(played, (len(latest), 0))
    # Differences flatten the spectrum. Otherwise any two vowels of one pitch look alike.
    heard, said = np.diff(latest), np.diff(played)
    size = 1 << len(said).bit_length()
    match = np.fft.irfft(np.fft.rfft(said, size) * np.fft.rfft(heard, size).conj())[: len(said) - len(heard) + 1]
    energy = np.concatenate([[0], np.cumsum(np.square(said, dtype=np.float64))])
    scale = np.sqrt((energy[len(heard) :] - energy[: -len(heard)]) * np.square(heard).sum()) + 1e-6
    return bool(np.max(np.abs(match) / scale) > LIKENESS)
