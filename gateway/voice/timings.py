"""Where a turn's time went."""

from dataclasses import dataclass


@dataclass
class Stopwatch:
    """Moments, by `time.monotonic()`. A reply that nobody asked for has none."""

    speech_ended_at: float | None = None
    paused_at: float | None = None
    transcribed_at: float | None = None

    def timings_ms(self, text_at: float | None, sound_at: float | None, started_at: float | None) -> dict[str, float]:
        """The first five stages follow one another, and add up to `total`."""
        stages = {
            "pause": (self.speech_ended_at, self.paused_at),
            "transcribe": (self.paused_at, self.transcribed_at),
            "brain": (self.transcribed_at, text_at),
            "synthesis": (text_at, sound_at),
            "turn_end": (sound_at, started_at),
            "total": (self.speech_ended_at, started_at),
        }
        return {stage: round((end - start) * 1000, 1) for stage, (start, end) in stages.items() if start and end}
