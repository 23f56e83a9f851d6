# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = [
#     "livekit-agents==1.8.10", "livekit-plugins-openai==1.8.9", "livekit-local-inference==0.2.7",
#     "faster-whisper==1.2.1", "piper-tts==1.8.0", "aiohttp", "soxr",
# ]
# ///
"""LiveKit Agents, tuned for latency, behind Twilio's Media Streams protocol and with no LiveKit server.

Arguments: a port, the Whisper model's folder and the Piper voice's file. `LLM_BASE_URL` names the model server.
LiveKit has no plugin for a local Whisper or Piper, so the adapters are ours.
"""

import asyncio
import audioop
import base64
import os
import sys
import time
from typing import Any

import numpy as np
import piper
import soxr
from aiohttp import web
from faster_whisper import WhisperModel
from livekit import agents, rtc
from livekit.agents import stt, tts
from livekit.agents.voice.io import AudioInput, AudioOutput, AudioOutputCapabilities
from livekit.plugins import openai

RATE = 8000
TUNING = {
    # LiveKit takes no less silence than this beside its end-of-turn model.
    "endpointing": {"min_delay": 0.25, "max_delay": 1.0},
    "preemptive_generation": {"enabled": True, "preemptive_tts": True},
    "interruption": {"mode": "vad"},
}


class Recogniser(stt.STT):
    """Greedy, with no timestamps and no second try, on every core."""

    def __init__(self, folder: str) -> None:
        super().__init__(capabilities=stt.STTCapabilities(streaming=False, interim_results=False))
        self._whisper = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=len(os.sched_getaffinity(0)))
        self._words(bytes(2 * RATE), RATE)

    async def _recognize_impl(self, buffer: Any, **_: Any) -> Any:
        whole = rtc.combine_audio_frames(buffer)
        heard = stt.SpeechData(language="en", text=await asyncio.to_thread(self._words, whole.data, whole.sample_rate))
        return stt.SpeechEvent(type=stt.SpeechEventType.FINAL_TRANSCRIPT, alternatives=[heard])

    def _words(self, pcm: bytes, rate: int) -> str:
        audio = soxr.resample(np.frombuffer(pcm, np.int16) / np.float32(2**15), rate, 16000)
        segments = self._whisper.transcribe(audio, "en", beam_size=1, temperature=0, without_timestamps=True)[0]
        return " ".join(segment.text.strip() for segment in segments)


class Voice(tts.TTS):
    def __init__(self, path: str) -> None:
        self._piper = piper.PiperVoice.load(path)
        rate = self._piper.config.sample_rate
        super().__init__(capabilities=tts.TTSCapabilities(streaming=False), sample_rate=rate, num_channels=1)
        self.pcm("A first sentence, to warm the model.")

    def pcm(self, text: str) -> bytes:
        return np.concatenate([chunk.audio_int16_array for chunk in self._piper.synthesize(text)]).tobytes()

    def synthesize(self, text: str, *, conn_options: Any = agents.DEFAULT_API_CONNECT_OPTIONS) -> Any:
        return Synthesis(tts=self, input_text=text, conn_options=conn_options)


class Synthesis(tts.ChunkedStream):
    async def _run(self, output: Any) -> None:
        pcm = await asyncio.to_thread(self._tts.pcm, self.input_text)
        output.initialize(
            request_id=str(id(self)), mime_type="audio/pcm", sample_rate=self._tts.sample_rate, num_channels=1
        )
        output.push(pcm)


class Microphone(AudioInput):
    def __init__(self) -> None:
        super().__init__(label="caller")
        self.payloads: asyncio.Queue[str] = asyncio.Queue(1000)

    async def __anext__(self) -> Any:
        ulaw = base64.b64decode(await self.payloads.get())
        return rtc.AudioFrame(audioop.ulaw2lin(ulaw, 2), RATE, num_channels=1, samples_per_channel=len(ulaw))


class Earpiece(AudioOutput):
    """Audio is sent as soon as it is made. The caller buffers it, so the clock says when it has been heard."""

    def __init__(self, socket: web.WebSocketResponse, stream: str) -> None:
        super().__init__(label="caller", sample_rate=RATE, capabilities=AudioOutputCapabilities(pause=False))
        self._socket, self._stream = socket, stream
        self._started_at = self._ends_at = 0.0
        self._ending: asyncio.Task[None] | None = None

    async def capture_frame(self, frame: Any) -> None:
        await super().capture_frame(frame)
        if not self._started_at:
            self._started_at = time.time()
            self.on_playback_started(created_at=self._started_at)
        self._ends_at = max(self._ends_at, time.time()) + frame.duration
        await self._send(
            "media", media={"payload": base64.b64encode(audioop.lin2ulaw(frame.data.tobytes(), 2)).decode()}
        )

    def flush(self) -> None:
        super().flush()
        if self._started_at and not self._ending:
            self._ending = asyncio.create_task(self._end(interrupted=False))

    def clear_buffer(self) -> None:
        super().flush()
        if self._ending:
            self._ending.cancel()
        if self._started_at:
            self._ending = asyncio.create_task(self._end(interrupted=True))

    async def _end(self, interrupted: bool) -> None:
        await (self._send("clear") if interrupted else asyncio.sleep(self._ends_at - time.time()))
        heard_s = min(time.time(), self._ends_at) - self._started_at
        self._started_at, self._ends_at, self._ending = 0.0, 0.0, None
        self.on_playback_finished(playback_position=heard_s, interrupted=interrupted)

    async def _send(self, event: str, **fields: Any) -> None:
        if not self._socket.closed:
            await self._socket.send_json({"event": event, "streamSid": self._stream, **fields})


def main(port: str, whisper: str, voice: str) -> None:
    speech = {"stt": Recogniser(whisper), "tts": Voice(voice)}

    async def call(request: web.Request) -> web.WebSocketResponse:
        socket, microphone = web.WebSocketResponse(), Microphone()
        await socket.prepare(request)
        # Naming the local end-of-turn model keeps LiveKit from choosing its hosted one.
        turns = {**TUNING, "turn_detection": agents.inference.TurnDetector(version="v1-mini")}
        llm = openai.LLM(base_url=os.environ["LLM_BASE_URL"], api_key="none", model="stand-in")
        async with llm, agents.AgentSession(**speech, llm=llm, turn_handling=turns) as session:
            async for frame in socket:
                match frame.json():
                    case {"event": "start", "streamSid": stream}:
                        session.input.audio, session.output.audio = microphone, Earpiece(socket, stream)
                        await session.start(agents.Agent(instructions="Take the caller's order."))
                    case {"event": "media", "media": {"payload": payload}}:
                        await microphone.payloads.put(payload)
        return socket

    app = web.Application()
    app.router.add_get("/stream", call)
    web.run_app(app, host="127.0.0.1", port=int(port), print=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
