"""The prompt that the gateway gives its speech recogniser, learned from outside so that no copy of it can drift."""

import asyncio
from pathlib import Path

from aiohttp import web

from bench.harness.targets import Rig
from bench.voice.exchanges import ANSWER_TIMEOUT_S, hear_greeting
from sameline.testing.callers.audio import Audio
from sameline.testing.errors import BenchError
from sameline.testing.loopback import serving


async def recogniser_prompt(rig: Rig, agent: Path, speech: Audio, after: tuple[Audio, str] | None = None) -> str:
    """What the recogniser is told to expect of `speech`, in a call's first turn or after one other and its words.

    The gateway sends a speech server the prompt that its own Whisper gets, so this stands in as one for a call.
    """
    prompts: asyncio.Queue[str] = asyncio.Queue()

    async def transcribe(request: web.Request) -> web.Response:
        prompts.put_nowait(str((await request.post()).get("prompt", "")))
        return web.json_response({"text": after[1] if after else ""})

    app = web.Application(client_max_size=2**24)
    app.router.add_post("/audio/transcriptions", transcribe)
    async with (
        serving(app) as url,
        rig.gateway(agent, "twilio", settings={"STT_ENGINE": "openai", "STT_BASE_URL": url}) as target,
        target.new_call() as call,
    ):
        await hear_greeting(call)
        if after:
            await call.ask(after[0], quiet_s=0.6)
        while not prompts.empty():
            prompts.get_nowait()
        await call.play(speech)
        try:
            return await asyncio.wait_for(prompts.get(), ANSWER_TIMEOUT_S)
        except TimeoutError:
            raise BenchError("The gateway heard no speech in the first clip, so its prompt is not known.") from None
