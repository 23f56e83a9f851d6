"""A real model's streams, replayed byte for byte. With LIVE_LLM=1 the model answers, and is recorded."""

import json
import os
import re
from contextlib import asynccontextmanager

import httpx2

from tests.support.llama import llama_server
from tests.support.llm import ScriptedLlm


@asynccontextmanager
async def recorded_llm(path):
    """In the file, each stream begins with a comment that holds the last words of its request."""
    if os.environ.get("LIVE_LLM"):
        async with llama_server() as url, _Replay([], url) as llm:
            yield llm
        path.write_text("".join(llm.streams))
    else:
        async with _Replay(re.split(r"(?m)^(?=: after )", path.read_text())[1:]) as llm:
            yield llm
    assert len(llm.requests) == len(llm.streams)


class _Replay(ScriptedLlm):
    def __init__(self, streams, live_url=None):
        super().__init__()
        self.streams, self._live_url = streams, live_url

    async def _reply(self, path, reader, writer):
        request = self.requests[-1]
        last_words = request["messages"][-1]["content"].rpartition("\n\n")[2]
        comment = f": after {json.dumps(last_words)}\n"
        if self._live_url:
            async with httpx2.AsyncClient(timeout=300) as client:
                response = await client.post(f"{self._live_url}/chat/completions", json=request)
            self.streams.append(comment + response.raise_for_status().text)
        stream = self.streams[len(self.requests) - 1]
        assert stream.startswith(comment), "The recording answers another request. Record it again, with LIVE_LLM=1."
        body = stream.removeprefix(comment).encode()
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: %d\r\n\r\n" % len(body))
        writer.write(body)
        return True
