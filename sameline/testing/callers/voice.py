"""A synthetic voice for callers' lines."""

import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from piper import PiperVoice, SynthesisConfig

from sameline.testing.callers.audio import Audio, from_float
from sameline.testing.callers.ear import AUDIBLE_RMS
from sameline.testing.errors import BenchError

VOICES = "rhasspy/piper-voices"
DEFAULT_VOICE = "en_US-john-medium"
"""Not the agent's voice, or a caller could be taken for its echo."""


class CallerVoice:
    """Loading and speaking both block: make a call's lines before dialling, or in a thread."""

    def __init__(self, name: str = DEFAULT_VOICE):
        locale, speaker, quality = name.split("-")
        model = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
        self._voice = PiperVoice.load(_fetch(model), _fetch(f"{model}.json"))

    def say(self, text: str, slowness: float = 1.0) -> Audio:
        """The speech alone, with no silence at either end. The same text always gives the same audio."""
        config = SynthesisConfig(length_scale=slowness, noise_scale=0.0, noise_w_scale=0.0, volume=0.5)
        sound = np.concatenate([chunk.audio_float_array for chunk in self._voice.synthesize(text, config)])
        audio = from_float(sound, self._voice.config.sample_rate)
        audible = np.flatnonzero(np.abs(audio) >= AUDIBLE_RMS)
        return audio[audible[0] : audible[-1] + 1]


def _fetch(file: str) -> str:
    try:
        try:
            return hf_hub_download(VOICES, file, local_files_only=True)
        except LocalEntryNotFoundError:
            return hf_hub_download(VOICES, file)
    except Exception as error:
        raise BenchError(f"Could not get {file} of {VOICES} ({type(error).__name__}). Check the network.") from error
