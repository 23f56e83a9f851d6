"""Choosing and loading the recogniser that runs on this node."""

import logging
from pathlib import Path

from gateway.voice.runtime.protocols import Recogniser, Samples
from gateway.voice.runtime.scheduler import Scheduler
from gateway.voice.settings import SpeechSettings
from gateway.voice.stt import faster_whisper
from gateway.voice.stt.whisper.download import whisper_folder
from gateway.voice.stt.whisper.model import WhisperModel
from gateway.voice.stt.whisper.recogniser import WhisperRecogniser
from gateway.voice.stt.whisper.second_pass import WithSecondPass
from memory.errors import SetupError

log = logging.getLogger(__name__)


def load_recogniser(
    settings: SpeechSettings, scheduler: Scheduler, workers: int, threads: int, sample: Samples
) -> Recogniser:
    """Blocks. `sample` is a few seconds of any speech."""
    folder = whisper_folder(settings.whisper_model)
    if settings.speech_device == "auto" and (on_cuda := faster_whisper.on_cuda(folder, scheduler)):
        return on_cuda
    if settings.stt_engine == "faster-whisper":
        return faster_whisper.on_cpu(folder, scheduler, workers, threads)
    first = WhisperRecogniser(WhisperModel(folder, threads, sample), scheduler)
    if second := second_whisper_folder(settings):
        return WithSecondPass(first, WhisperRecogniser(WhisperModel(second, threads, sample), scheduler))
    return first


def second_whisper_folder(settings: SpeechSettings) -> Path | None:
    """Blocks. A node that cannot fetch the default one still takes calls."""
    try:
        return whisper_folder(settings.second_whisper) if settings.second_whisper else None
    except SetupError as error:
        if settings.second_whisper_model:
            raise
        log.warning("Noisy calls get no second hearing. %s", error)
        return None
