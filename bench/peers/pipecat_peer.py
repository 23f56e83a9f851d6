"""Pipecat as it comes: its own Whisper, Piper and OpenAI services, and its default turn-taking.

Arguments: a port, the Whisper model's folder and the Piper voice's file. `LLM_BASE_URL` names the model server.
"""

import os
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, WebSocket
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators import llm_response_universal as aggregators
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.websocket import fastapi as transports
from pipecat.workers.runner import WorkerRunner


def conversation_steps(whisper: str, voice: Path) -> tuple[list[FrameProcessor], FrameProcessor]:
    """Those between the caller's audio and the agent's, and the one that follows the agent's."""
    turn_taking = aggregators.LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    context = aggregators.LLMContextAggregatorPair(LLMContext(), user_params=turn_taking)
    steps: list[FrameProcessor] = [
        WhisperSTTService(settings=WhisperSTTService.Settings(model=whisper), device="cpu", compute_type="int8"),
        context.user(),
        OpenAILLMService(base_url=os.environ["LLM_BASE_URL"], api_key="none"),
        PiperTTSService(settings=PiperTTSService.Settings(voice=voice.stem), download_dir=voice.parent),
    ]
    return steps, context.assistant()


async def twilio_transport(socket: WebSocket) -> transports.FastAPIWebsocketTransport:
    await socket.accept()
    while (message := await socket.receive_json())["event"] != "start":
        continue
    without_rest_api = TwilioFrameSerializer.InputParams(auto_hang_up=False)
    serializer = TwilioFrameSerializer(message["streamSid"], params=without_rest_api)
    options = transports.FastAPIWebsocketParams(serializer=serializer, audio_in_enabled=True, audio_out_enabled=True)
    return transports.FastAPIWebsocketTransport(socket, options)


def main(port: str, whisper: str, voice: str) -> None:
    app = FastAPI()

    @app.websocket("/stream")
    async def call(socket: WebSocket) -> None:
        transport, runner = await twilio_transport(socket), WorkerRunner(handle_sigint=False)
        steps, last = conversation_steps(whisper, Path(voice))

        async def hang_up(*_: object) -> None:
            await runner.cancel()

        transport.add_event_handler("on_client_disconnected", hang_up)
        await runner.add_workers(PipelineWorker(Pipeline([transport.input(), *steps, transport.output(), last])))
        await runner.run()

    logger.disable("pipecat")
    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
