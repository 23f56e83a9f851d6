"""What a caller hears, and when. It has no clock: every time is given to it."""

import audioop
import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameline.testing.callers.audio import RATE, Audio, duration_s, samples

AUDIBLE_RMS = 200
"""About -44 dB of full scale: well above G.711's noise, and low enough for the start of a word."""
GAP_STARVED_S = 0.06
"""More than a phone conceals."""
WINDOW_SAMPLES = 80
SPARE_SILENCE_S = 0.2
"""A jitter buffer may skip silence once the line has been quiet for this long."""


class Span(NamedTuple):
    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True)
class Heard:
    """All that reached the ear from the first audible sound to the last."""

    audio: Audio
    sounds: tuple[Span, ...]
    starved: tuple[Span, ...]
    """When there was nothing to play, not even silence."""

    @property
    def start_s(self) -> float:
        return self.sounds[0].start_s

    @property
    def end_s(self) -> float:
        return self.sounds[-1].end_s

    def stretches(self, pause_s: float) -> list[Span]:
        """The sounds, joined across every pause shorter than `pause_s`."""
        joined = [self.sounds[0]]
        for sound in self.sounds[1:]:
            if sound.start_s - joined[-1].end_s < pause_s:
                joined[-1] = Span(joined[-1].start_s, sound.end_s)
            else:
                joined.append(sound)
        return joined

    def cut(self, span: Span) -> Audio:
        return self.audio[samples(span.start_s - self.start_s) : samples(span.end_s - self.start_s)]


class Ear:
    """A playout buffer: audio plays when it arrives or when what came before has been played, whichever is later."""

    def __init__(self) -> None:
        self._chunks: list[tuple[float, Audio]] = []
        self._sounds: list[Span] = []
        self.queued_until_s = float("-inf")

    def receive(self, audio: Audio, now_s: float, catch_up: bool = False) -> None:
        """With `catch_up` it skips spare silence while behind, as a phone's jitter buffer does.

        Without that, one late packet of an endless stream would delay all that follows.
        """
        start_s = max(now_s, self.queued_until_s)
        loud = [
            at
            for at in range(0, len(audio), WINDOW_SAMPLES)
            if audioop.rms(audio[at : at + WINDOW_SAMPLES].tobytes(), 2) >= AUDIBLE_RMS
        ]
        long_quiet = not loud and (not self._sounds or start_s - self._sounds[-1].end_s >= SPARE_SILENCE_S)
        if catch_up and long_quiet and start_s - now_s >= duration_s(audio):
            return
        self._chunks.append((start_s, audio))
        self.queued_until_s = start_s + duration_s(audio)
        for at in loud:
            sound = Span(start_s + at / RATE, start_s + min(at + WINDOW_SAMPLES, len(audio)) / RATE)
            if self._sounds and sound.start_s - self._sounds[-1].end_s < 1 / RATE:
                sound = Span(self._sounds.pop().start_s, sound.end_s)
            self._sounds.append(sound)

    def clear(self, now_s: float) -> None:
        """Drop all that has not been played."""
        while self._chunks and self._chunks[-1][0] >= now_s:
            self._chunks.pop()
        if self._chunks:
            start_s, audio = self._chunks[-1]
            self._chunks[-1] = (start_s, audio[: samples(now_s - start_s)])
        self._sounds = [Span(start_s, min(end_s, now_s)) for start_s, end_s in self._sounds if start_s < now_s]
        self.queued_until_s = min(self.queued_until_s, now_s)

    def sounds(self, from_s: float, to_s: float = float("inf")) -> list[Span]:
        """What is audible between two times, whether played or still queued."""
        first = bisect.bisect_right(self._sounds, from_s, key=lambda sound: sound.end_s)
        return [Span(max(start, from_s), min(end, to_s)) for start, end in self._sounds[first:] if start < to_s]

    def heard(self, from_s: float, to_s: float) -> Heard | None:
        if not (sounds := self.sounds(from_s, to_s)):
            return None
        begin_s, finish_s = sounds[0].start_s, sounds[-1].end_s
        audio = np.zeros(samples(finish_s - begin_s), np.int16)
        starved = []
        played_s = begin_s
        first = bisect.bisect_right(self._chunks, begin_s, key=lambda chunk: chunk[0]) - 1
        for start_s, chunk in self._chunks[first:]:
            if start_s >= finish_s:
                break
            if start_s - played_s > 1 / RATE:
                starved.append(Span(played_s, start_s))
            played_s = start_s + duration_s(chunk)
            at = samples(start_s - begin_s)
            part = chunk[max(0, -at) : len(audio) - at]
            audio[max(0, at) : max(0, at) + len(part)] = part
        return Heard(audio, tuple(sounds), tuple(starved))
