"""Whisper on a CUDA device, which is quick enough to take each utterance whole."""

import logging
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from gateway.voice.runtime.protocols import HEARING_RATE, Hints, Samples
from gateway.voice.runtime.scheduler import Need, Scheduler
from gateway.voice.stt.hints import prompt_for
from memory.errors import SetupError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WholeWindowWhisper:
    model: WhisperModel
    scheduler: Scheduler

    def listen(self, hints: Hints) -> "_Hearing":
        if hints.language not in self.model.supported_languages:
            raise SetupError(f"This Whisper model does not know the language {hints.language!r}.")
        return _Hearing(self, hints)

    def read(self, audio: Samples, hints: Hints) -> str:
        segments, _ = self.model.transcribe(
            audio, hints.language, initial_prompt=prompt_for(hints) or None, temperature=0, without_timestamps=True
        )
        return "".join(segment.text for segment in segments).strip()


@dataclass(frozen=True)
class _Hearing:
    whisper: WholeWindowWhisper
    hints: Hints

    async def keep_up(self, audio: Samples) -> None:
        """There is no need."""

    async def words(self, audio: Samples, need: Need) -> str:
        return await self.whisper.scheduler.run(need, lambda: self.whisper.read(audio, self.hints))


def whisper_on_gpu(folder: Path, scheduler: Scheduler) -> WholeWindowWhisper | None:
    """None unless there is a device and a trial run works on it: missing libraries show only then."""
    if not ctranslate2.get_cuda_device_count():
        return None
    try:
        whisper = WholeWindowWhisper(WhisperModel(str(folder), device="cuda", compute_type="auto"), scheduler)
        whisper.read(np.zeros(HEARING_RATE, np.float32), Hints("en"))
    except (RuntimeError, ValueError) as error:
        log.warning("Whisper runs on the CPU, since CUDA failed: %s", error)
        return None
    return whisper
