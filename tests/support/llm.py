"""A scripted language model at the wire. It speaks OpenAI's chat completions and Anthropic's messages.

async with ScriptedLlm() as llm:
    llm.script(Call("order", {"drink": "latte"}))  # the first request's answer
    llm.script("One latte ", "coming up.")         # the second's
    settings = llm.settings()
"""

import asyncio
import json
from collections import deque
from dataclasses import dataclass

from agent.brains.llm.settings import LlmSettings


@dataclass
class Call:
    name: str
    arguments: dict | str
    """A string is sent as it is, so it need not be JSON."""
    index: int | None = None
    """In place of its own, as some servers send."""


@dataclass
class Status:
    """Refuse the request."""

    code: int
    message: str | None = None
    """Unset, it quotes the request."""


STALL = object()
"""Send nothing more, and keep the connection open."""
CUT_OFF = object()
"""End as at the limit of tokens."""
DROP = object()
"""Close the connection in mid-stream."""


class ScriptedLlm:
    """A step of an answer is text, a `Call`, a `Status`, an event to wait for, `STALL`, `CUT_OFF` or `DROP`."""

    def __init__(self, default=("Scripted reply.",)):
        self.requests, self.headers = [], []
        self.connections = 0
        self.abandoned = asyncio.Event()
        """The client closed a stalled request."""
        self._answers, self._default, self._tasks = deque(), default, set()

    def script(self, *steps):
        self._answers.append(steps)

    def settings(self, provider="openai", **others):
        return LlmSettings(llm_base_url=self.url, llm_model="scripted", llm_provider=provider, **others)

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/v1"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.add(asyncio.current_task())
        try:
            while await self._answer(reader, writer):
                pass
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _answer(self, reader, writer):
        request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        self.headers.append(headers)
        self.requests.append(json.loads(await reader.readexactly(int(headers["content-length"]))))
        return await self._reply(request.split()[1].split("?")[0], reader, writer)

    async def _reply(self, path, reader, writer):
        """False if the connection is to be closed."""
        dialect = {"/v1/chat/completions": _OpenAi, "/v1/messages": _Anthropic}[path]
        steps = self._answers.popleft() if self._answers else self._default
        if steps and isinstance(steps[0], Status):
            message = steps[0].message or f"cannot answer {self.requests[-1]['messages']}"
            body = json.dumps({"error": {"message": message}}).encode()
            writer.write(b"HTTP/1.1 %d No\r\nContent-Length: %d\r\n\r\n%s" % (steps[0].code, len(body), body))
            return True
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        _send(writer, dialect.begin())
        for index, step in enumerate(steps):
            if step is STALL:
                await reader.read()
                self.abandoned.set()
            if step is STALL or step is DROP:
                return False
            if isinstance(step, asyncio.Event):
                await step.wait()
            elif step is not CUT_OFF:
                _send(writer, dialect.call(index, step) if isinstance(step, Call) else dialect.text(index, step))
        _send(writer, dialect.end(any(isinstance(step, Call) for step in steps), CUT_OFF in steps))
        writer.write(b"0\r\n\r\n")
        return True


def _send(writer, events):
    for event in events:
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
        writer.write(b"%x\r\n%s\r\n" % (len(data), data))


def _halves(call):
    text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


class _OpenAi:
    @staticmethod
    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": choices}

    @classmethod
    def begin(cls):
        return [cls.chunk({"role": "assistant", "content": ""})]

    @classmethod
    def text(cls, index, text):
        return [cls.chunk({"content": text})]

    @classmethod
    def call(cls, index, call):
        opening = {"id": f"call_{index}", "type": "function", "function": {"name": call.name, "arguments": ""}}
        parts = [opening, *({"function": {"arguments": half}} for half in _halves(call))]
        index = index if call.index is None else call.index
        return [cls.chunk({"tool_calls": [{"index": index, **part}]}) for part in parts]

    @classmethod
    def end(cls, called, cut_off):
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
        last = cls.chunk({}, "length" if cut_off else "tool_calls" if called else "stop")
        return [last, {**last, "choices": [], "usage": usage}, "[DONE]"]


class _Anthropic:
    @staticmethod
    def begin():
        message = {"id": "1", "type": "message", "role": "assistant", "model": "scripted", "content": []}
        return [{"type": "message_start", "message": {**message, "usage": {"input_tokens": 100, "output_tokens": 1}}}]

    @staticmethod
    def block(index, start, deltas):
        return [
            {"type": "content_block_start", "index": index, "content_block": start},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]

    @classmethod
    def text(cls, index, text):
        return cls.block(index, {"type": "text", "text": ""}, [{"type": "text_delta", "text": text}])

    @classmethod
    def call(cls, index, call):
        start = {"type": "tool_use", "id": f"toolu_{index}", "name": call.name, "input": {}}
        return cls.block(index, start, [{"type": "input_json_delta", "partial_json": half} for half in _halves(call)])

    @staticmethod
    def end(called, cut_off):
        delta = {"stop_reason": "max_tokens" if cut_off else "tool_use" if called else "end_turn"}
        return [{"type": "message_delta", "delta": delta, "usage": {"output_tokens": 7}}, {"type": "message_stop"}]
