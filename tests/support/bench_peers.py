"""Far ends whose timing is known, to check the callers and the measurements against."""

import asyncio
import base64
import contextlib
import json
import time

import numpy as np
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from sameline.testing.callers.audio import RATE, decode_ulaw, encode_ulaw, samples


def tone(seconds, hz=440):
    return (8000 * np.sin(2 * np.pi * hz * np.arange(samples(seconds)) / RATE)).astype(np.int16)


class Stream:
    """One Twilio media stream, from the application's end."""

    def __init__(self, socket):
        self.socket = socket
        self.messages = []
        self.sid = None

    async def next(self, event):
        while True:
            message = json.loads(await self.socket.recv())
            self.messages.append(message)
            self.sid = message.get("streamSid")
            if message["event"] == event:
                return message[event]

    async def until_speech(self, speaking=True):
        while decode_ulaw(base64.b64decode((await self.next("media"))["payload"])).any() != speaking:
            pass

    async def until_pause(self):
        await self.until_speech()
        await self.until_speech(False)

    async def send(self, event, **body):
        await self.socket.send(json.dumps({"event": event, "streamSid": self.sid, event: body}))

    async def play(self, audio):
        """Returns the time just before it was sent."""
        now = time.monotonic()
        await self.send("media", payload=base64.b64encode(encode_ulaw(audio)).decode())
        return now


@contextlib.asynccontextmanager
async def stream_peer(script):
    """Runs `script(stream)` for each call, and gives the URL to dial."""

    async def answer(socket):
        stream = Stream(socket)
        with contextlib.suppress(ConnectionClosed):
            await stream.next("start")
            await script(stream)
            await stream.next("stop")

    async with serve(answer, "127.0.0.1", 0) as server:
        async with asyncio.timeout(60):
            yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/stream"
