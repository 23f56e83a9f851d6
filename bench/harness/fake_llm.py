"""A language model that costs nothing and always takes the same time, so that only the speech path is compared."""

import asyncio
import contextlib
import itertools
import json
import socket
from collections.abc import AsyncIterator, Iterator

import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

from sameline.testing.errors import BenchError

SENTENCE = "Order {number} will be ready at the counter in five minutes."
FIRST_NUMBER = 21
WORD_INTERVAL_S = 0.01
MODEL = "stand-in"


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C is for the whole benchmark."""
        yield


@contextlib.asynccontextmanager
async def stand_in(first_token_ms: float = 0, port: int = 0, sentence: str = SENTENCE) -> AsyncIterator[str]:
    """Serves OpenAI's streaming chat API, and gives its base URL. Each reply has a new number, to defeat caches."""
    numbers = itertools.count(FIRST_NUMBER)
    app = FastAPI()

    async def events() -> AsyncIterator[str]:
        await asyncio.sleep(first_token_ms / 1000)
        for word in sentence.format(number=next(numbers)).split():
            yield event({"role": "assistant", "content": f"{word} "}, None)
            await asyncio.sleep(WORD_INTERVAL_S)
        yield event({}, "stop")
        yield "data: [DONE]\n\n"

    @app.post("/v1/chat/completions")
    async def complete() -> StreamingResponse:
        return StreamingResponse(events(), media_type="text/event-stream")

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BenchError(f"The LLM stand-in cannot listen on port {port}: {error.strerror}") from error
    # Or Nagle's algorithm holds the first word back for 40 ms. Accepted sockets inherit the option.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = _Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none", timeout_keep_alive=600))
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    finally:
        server.should_exit = True
        await serving


def event(delta: dict[str, str], finish_reason: str | None) -> str:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    chunk = {"id": MODEL, "object": "chat.completion.chunk", "created": 1, "model": MODEL, "choices": choices}
    return f"data: {json.dumps(chunk)}\n\n"
