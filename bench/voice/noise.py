"""Noise for a caller's end of the line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.harness.corpus import Clip
from sameline.testing.callers.audio import RATE, Audio, clipped, read_audio, samples, silence
from sameline.testing.errors import BenchError

KINDS = ("pink", "hum", "babble", "talk")
LENGTH_S = 20
TALKERS = 12
HUM_HZ = 120
BREATH_S = 0.25
LOWEST_HZ = 200
"""A phone line carries little below this, so noise there would only flatter the ratio."""


def make_noise(kind: str, clips: Sequence[Clip]) -> np.ndarray:
    """One of `KINDS`, or a recording's path. Its root mean square is 1.

    Babble is many of the clips at once, played backwards so that it holds no words. Talk is one clip after another.
    """
    chance, length = np.random.default_rng(0), samples(LENGTH_S)
    if kind == "pink":
        hz = np.fft.rfftfreq(length, 1 / RATE)
        noise = np.fft.irfft(np.fft.rfft(chance.normal(size=length)) * (hz >= LOWEST_HZ) / np.sqrt(hz + 1), length)
    elif kind == "hum":
        noise = np.sum([np.sin(2 * np.pi * HUM_HZ * n * np.arange(length) / RATE) / n for n in range(1, 9)], axis=0)
    elif kind == "talk":
        said = [clip.audio[: samples(clip.speech_end_s + BREATH_S)] for clip in reversed(clips)]
        noise = np.concatenate([each / _rms(each) for each in said])
    elif kind != "babble":
        if not Path(kind).is_file():
            raise BenchError(f"The noise must be {', '.join(KINDS)} or a sound file, and {kind!r} is none of them.")
        noise = read_audio(Path(kind)).astype(np.float64)
    else:
        speech = np.concatenate([clip.audio[::-1] / _rms(clip.audio) for clip in clips])
        starts = chance.integers(len(speech), size=TALKERS)
        noise = np.sum([np.resize(np.roll(speech, start), length) for start in starts], axis=0)
    return np.asarray(noise / _rms(noise))


def under(clip: Clip, noise: np.ndarray, snr_db: float) -> Audio:
    """The noise, at the level that puts this clip's speech `snr_db` above it."""
    return clipped(noise * _rms(clip.audio[: samples(clip.speech_end_s)]) / 10 ** (snr_db / 20))


def with_pause(clip: Clip, seed: int) -> Clip:
    """Half a second to a second of silence, put in at the quietest moment of the middle third of its speech."""
    end, width = samples(clip.speech_end_s), samples(0.04)
    energy = np.convolve(np.square(clip.audio[end // 3 : 2 * end // 3], dtype=np.float64), np.ones(width), "valid")
    at, pause_s = end // 3 + int(energy.argmin()) + width // 2, np.random.default_rng(seed).uniform(0.5, 1)
    audio = np.concatenate([clip.audio[:at], silence(pause_s), clip.audio[at:]])
    return replace(clip, audio=audio, speech_end_s=clip.speech_end_s + pause_s)


def mixed(speech: Audio, background: Audio | None) -> Audio:
    return speech if background is None else clipped(speech.astype(np.int32) + np.resize(background, len(speech)))


def _rms(sound: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(sound, dtype=np.float64))))
