"""Noise for a caller's end of the line."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from bench.harness.corpus import Clip
from sameline.testing.callers.audio import RATE, Audio, clipped, samples

Kind = Literal["pink", "babble"]

LENGTH_S = 20
TALKERS = 12
LOWEST_HZ = 200
"""A phone line carries little below this, so noise there would only flatter the ratio."""


def make_noise(kind: Kind, clips: Sequence[Clip]) -> np.ndarray:
    """With a root mean square of 1. Babble is many of the clips at once, played backwards so that it holds no words."""
    chance, length = np.random.default_rng(0), samples(LENGTH_S)
    if kind == "pink":
        hz = np.fft.rfftfreq(length, 1 / RATE)
        noise = np.fft.irfft(np.fft.rfft(chance.normal(size=length)) * (hz >= LOWEST_HZ) / np.sqrt(hz + 1), length)
    else:
        speech = np.concatenate([clip.audio[::-1] / _rms(clip.audio) for clip in clips])
        starts = chance.integers(len(speech), size=TALKERS)
        noise = np.sum([np.resize(np.roll(speech, start), length) for start in starts], axis=0)
    return np.asarray(noise / _rms(noise))


def under(clip: Clip, noise: np.ndarray, snr_db: float) -> Audio:
    """The noise, at the level that puts this clip's speech `snr_db` above it."""
    return clipped(noise * _rms(clip.audio[: samples(clip.speech_end_s)]) / 10 ** (snr_db / 20))


def mixed(speech: Audio, background: Audio | None) -> Audio:
    return speech if background is None else clipped(speech.astype(np.int32) + np.resize(background, len(speech)))


def _rms(sound: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(sound, dtype=np.float64))))
