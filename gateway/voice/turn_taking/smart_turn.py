"""Whether an utterance sounds finished, by Pipecat's Smart Turn model."""

from importlib.resources import files

import numpy as np
from pipecat.audio.turn.smart_turn._whisper_features import compute_whisper_log_mel_features

from gateway.voice.runtime.onnx import open_session
from gateway.voice.runtime.protocols import HEARING_RATE, Samples

WINDOW = 8 * HEARING_RATE


class SmartTurn:
    """Pipecat's own analyser loads a model, and keeps a thread, for each call."""

    def __init__(self, threads: int) -> None:
        model = files("pipecat.audio.turn.smart_turn.data") / "smart-turn-v3.2-cpu.onnx"
        self._model = open_session(model.read_bytes(), threads)

    def sounds_finished(self, audio: Samples) -> bool:
        """Blocks."""
        latest = audio[-WINDOW:]
        features = compute_whisper_log_mel_features(np.pad(latest, (WINDOW - len(latest), 0)))
        return bool(self._model.run(None, {"input_features": features[None]})[0].item() > 0.5)
