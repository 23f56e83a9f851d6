"""Talking to a brain with no gateway around it."""

import json
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from agent.brains.protocol import BrainTurn, Exchange, ToolCall
from agent.tools.context import Context
from agent.tools.decorator import tool
from memory.disclosure import Disclosure
from memory.records.store import Record

NOW = datetime(2026, 3, 11, 10, tzinfo=ZoneInfo("Europe/London"))  # a Wednesday


def built_in(name, description, examples):
    return replace(
        tool(name=name, examples=examples, writes=False)(lambda: f"<{name}>"), built_in=True, description=description
    )


BUILT_INS = (
    built_in("look_up_records", "Look up your records.", ["what was my quote?", "when is my booking?"]),
    built_in("hand_off", "Get a person.", ["let me speak to a person", "I want to talk to a human"]),
    built_in("end_conversation", "End the conversation.", ["goodbye", "that's all, thanks", "bye"]),
)


class ListRecords:
    def __init__(self):
        self.made = []

    async def create(self, kind, summary, *, expires_at=None, fields=None):
        self.made.append(Record(f"R{len(self.made) + 1}", kind, summary, NOW, expires_at, dict(fields or {})))
        return self.made[-1]

    async def list(self, kind=None):
        return [record for record in reversed(self.made) if kind in (None, record.kind)]

    async def update(self, reference, *, summary=None, fields=None):
        index = int(reference[1:]) - 1
        self.made[index] = replace(self.made[index], summary=summary)
        return self.made[index]


class Chat:
    """A `confirm` tool is deferred, and resumed by the word "yes", as the gateway does it."""

    def __init__(self, brain, *, spoken=False, disclosure=None):
        self.brain, self.spoken, self.disclosure = brain, spoken, disclosure or Disclosure()
        self.history, self.notes, self.calls, self.records = [], {}, [], ListRecords()
        self.turn = self._pending = None

    @property
    def ran(self):
        return [(call.name, call.arguments) for call in self.calls if call.status == "done"]

    async def begin(self, text):
        pending, self._pending = self._pending, None
        resumed = await self._run(*pending, confirmed=True) if pending and text == "yes" else None
        self.turn = BrainTurn(
            text, tuple(self.history), self.disclosure, "test", self.spoken, NOW, self._run, resumed, self.notes
        )
        return self.brain.respond(self.turn)

    async def say(self, *texts):
        """The reply to the last of `texts`."""
        for text in texts:
            before = len(self.calls)
            reply = "".join([piece async for piece in await self.begin(text)])
            self.history.append(Exchange(text, reply, tuple(self.calls[before:])))
            self.notes = json.loads(json.dumps(self.turn.notes))
        return reply

    async def _run(self, name, arguments, confirmed=False):
        found = next(one for one in self.brain.tools if one.name == name)
        valid = found.arguments.model_validate(arguments, context={"country": "GB"})
        if found.confirm and not confirmed:
            self._pending = (name, arguments)
            call = ToolCall(name, arguments, f"{', '.join(map(str, arguments.values()))}: right?", "deferred", True)
        else:
            context = Context("test", "c", "test", "", NOW, None, None, "key", self.records)
            call = ToolCall(name, arguments, await found.call(context, dict(valid)), final=found.built_in)
        self.calls.append(call)
        return call
