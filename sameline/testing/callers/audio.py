"""Telephone audio: mono, 16-bit, 8 kHz."""

import audioop
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from sameline.testing.errors import BenchError

Audio = NDArray[np.int16]

RATE = 8000
FRAME_S = 0.02
FRAME_SAMPLES = 160


def samples(seconds: float) -> int:
    return round(seconds * RATE)


def duration_s(audio: Audio) -> float:
    return len(audio) / RATE


def silence(seconds: float) -> Audio:
    return np.zeros(samples(seconds), np.int16)


def clipped(sound: NDArray[Any]) -> Audio:
    return np.asarray(np.clip(np.rint(sound), -32768, 32767), np.int16)


def from_float(sound: NDArray[Any], rate: int) -> Audio:
    return clipped(soxr.resample(sound, rate, RATE) * 32768)


def to_float(audio: Audio, rate: int) -> NDArray[np.float32]:
    return np.asarray(soxr.resample(audio.astype(np.float32) / 32768, RATE, rate), np.float32)


def read_audio(path: Path) -> Audio:
    try:
        sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        cause = error.error_string if path.exists() else "there is no such file"
        raise BenchError(f"Could not read the recording {path}: {cause}") from error
    return from_float(sound.mean(axis=1), rate)


def encode_ulaw(audio: Audio) -> bytes:
    return audioop.lin2ulaw(audio.tobytes(), 2)


def decode_ulaw(payload: bytes) -> Audio:
    return np.frombuffer(audioop.ulaw2lin(payload, 2), np.int16)
