"""The benchmarks' own use of Whisper. It runs only once the calls are over, so that it slows nobody."""

import os

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from sameline.testing.callers.audio import Audio, samples, to_float

RATE = 16000
FRAMES_PER_S = 100
OPENING_S, OPENING_LEAD_S, OPENING_WINDOW_S, OPENING_TOKENS = 2, 0.1, 3, 3


class Whisper:
    def __init__(self, folder: str):
        threads = min(4, os.cpu_count() or 1)
        self._model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=threads)
        self._tokenizer = Tokenizer(self._model.hf_tokenizer, self._model.model.is_multilingual, "transcribe", "en")

    def stock(self, audio: Audio, prompt: str = "") -> str:
        """faster-whisper's `transcribe()` as it comes, told only that the language is English, and any prompt."""
        segments, _ = self._model.transcribe(to_float(audio, RATE), language="en", initial_prompt=prompt or None)
        return "".join(segment.text for segment in segments).strip()

    def opening(self, audio: Audio, context: str) -> str:
        """The first word or two, at a tenth of the cost."""
        sound = to_float(audio[: samples(OPENING_S)], RATE)
        lead = round(OPENING_LEAD_S * RATE)
        features = self._model.feature_extractor(np.pad(sound, (lead, OPENING_WINDOW_S * RATE - lead - len(sound))))
        window = StorageView.from_array(np.ascontiguousarray(features[None, :, : OPENING_WINDOW_S * FRAMES_PER_S]))
        prompt = self._model.get_prompt(self._tokenizer, self._tokenizer.encode(f" {context}"), without_timestamps=True)
        # CTranslate2 lets Whisper write half of `max_length` tokens at most.
        length = max(len(prompt) + OPENING_TOKENS, 2 * OPENING_TOKENS)
        (result,) = self._model.model.generate(window, [prompt], beam_size=1, max_length=length)
        return str(self._tokenizer.decode(result.sequences_ids[0])).strip()
