"""Changes the rate of a live stream with a delay of 2 ms. soxr works in blocks, and holds back 30 to 60 ms."""

from fractions import Fraction

import numpy as np

_DELAY_S = 0.002


class Resampler:
    def __init__(self, from_rate: int, to_rate: int) -> None:
        self.from_rate = from_rate
        self._up, self._down = Fraction(to_rate, from_rate).as_integer_ratio()
        half = round(_DELAY_S * from_rate * self._up)
        taps = np.sinc(np.arange(-half, half + 1) / max(self._up, self._down)) * np.kaiser(2 * half + 1, 7)
        self._taps = (taps * self._up / taps.sum()).astype(np.float32)
        self._history = np.zeros(2 * half, np.float32)
        self._skip = 0

    def convert(self, pcm: bytes) -> bytes:
        if self._up == self._down or not pcm:
            return pcm
        kept = len(self._history)
        signal = np.zeros(kept + len(pcm) // 2 * self._up, np.float32)
        signal[:kept] = self._history
        signal[kept :: self._up] = np.frombuffer(pcm, np.int16)
        self._history = signal[-kept:]
        filtered = np.convolve(signal, self._taps, "valid")
        converted = filtered[self._skip :: self._down]
        self._skip = (self._skip - len(filtered)) % self._down
        return np.clip(np.rint(converted), -32768, 32767).astype(np.int16).tobytes()
