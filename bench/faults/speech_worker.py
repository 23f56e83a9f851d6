"""A speech server with OpenAI's API, as a process that can be killed: `python -m bench.faults.speech_worker PORT`."""

import asyncio
import functools
import sys

import soxr
from aiohttp import web

from sameline.testing.callers.audio import RATE
from sameline.testing.callers.voice import CallerVoice

PCM_RATE = 24000


def serve(port: int) -> None:
    voice = CallerVoice()

    @functools.lru_cache(256)
    def pcm(text: str) -> bytes:
        return bytes(soxr.resample(voice.say(text), RATE, PCM_RATE).tobytes())

    async def speak(request: web.Request) -> web.Response:
        return web.Response(
            body=await asyncio.to_thread(pcm, (await request.json())["input"]), content_type="audio/pcm"
        )

    app = web.Application()
    app.router.add_post("/v1/audio/speech", speak)
    web.run_app(app, host="127.0.0.1", port=port, access_log=None)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
