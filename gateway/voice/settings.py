"""The voice path's settings."""

from typing import Any, Literal

from pydantic import BaseModel, Field, SecretStr

Engine = Literal["local", "openai", "pipecat"]
DEFAULT_WHISPER, DEFAULT_SECOND_WHISPER = "openai/whisper-base", "openai/whisper-small"


class SpeechSettings(BaseModel):
    whisper_model: str = DEFAULT_WHISPER
    """A hub name or a folder: a Transformers checkpoint or a CTranslate2 build."""
    second_whisper_model: str | None = None
    """A larger one, for doubts on a noisy line, or `none`. Unset: whisper-small, if the first is the default."""
    voice: str = "en_US-ljspeech-medium"
    """A Piper voice's name, or the path of its .onnx file. An agent may name its own."""
    vad: Literal["silero", "webrtcvad"] = "silero"
    """What tells speech from other sound."""
    max_calls: int = Field(default=12, ge=1)
    """How many calls this node takes at once."""
    speech_device: Literal["auto", "cpu"] = "auto"
    """`auto` runs Whisper on a CUDA device where there is one that works."""
    speech_workers: int | None = Field(default=None, ge=1)
    """How many speech jobs run at once. Unset: one for each core."""
    end_of_turn_ms: int = Field(default=220, ge=100, le=2000)
    """The silence after a finished sentence that ends the caller's turn."""
    idle_prompt_s: float = Field(default=8, gt=0)
    """The silence that gets a prompt. As much again gets a goodbye."""

    stt_engine: Engine | Literal["faster-whisper"] = "local"
    """What turns speech into text. The local model takes over whenever `openai` or `pipecat` fails."""
    stt_base_url: str | None = None
    """For `openai`: any server with `/audio/transcriptions`, such as https://api.openai.com/v1."""
    stt_model: str | None = None
    """For `openai`. Unset: `gpt-transcribe` at OpenAI itself, and `whisper-1` at any other server."""
    stt_api_key: SecretStr | None = None
    stt_service: str | None = None
    """For `pipecat`: the service's class, such as pipecat.services.deepgram.stt.DeepgramSTTService."""
    stt_options: dict[str, Any] = {}
    """For `pipecat`: that class's arguments, as JSON."""

    tts_engine: Engine = "local"
    """What turns text into speech. The local voice takes over whenever another fails."""
    tts_base_url: str | None = None
    """For `openai`: any server with `/audio/speech`."""
    tts_model: str = "tts-1"
    tts_voice: str = "alloy"
    tts_api_key: SecretStr | None = None
    tts_service: str | None = None
    """For `pipecat`: the service's class, such as pipecat.services.cartesia.tts.CartesiaTTSService."""
    tts_options: dict[str, Any] = {}
    """For `pipecat`: that class's arguments, as JSON."""

    speech_timeout_s: float = Field(default=3, gt=0)
    """How long an outside engine gets for one utterance or one clause."""

    @property
    def second_whisper(self) -> str | None:
        usual = self.whisper_model == DEFAULT_WHISPER and self.stt_engine == "local"
        name = self.second_whisper_model or (DEFAULT_SECOND_WHISPER if usual else "none")
        return None if name.lower() == "none" else name
