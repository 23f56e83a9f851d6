"""An LLM's tool calls in one turn. Each goes on the stack, where it meets the same checks as the local brain's."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from time import monotonic
from typing import Any

from agent.brains.protocol import ToolCall
from agent.dialogue.form import Form
from agent.dialogue.state import Start
from agent.dialogue.tasks.tool import ToolTask
from agent.dialogue_runner import DialogueRunner
from agent.flows.tool_runner import ToolRunner
from agent.tools.arguments import ArgumentKind
from agent.turn_context import TurnContext


class ModelCalls:
    def __init__(
        self, context: TurnContext, forms: Mapping[str, Form], tools: ToolRunner, dialogue: DialogueRunner
    ) -> None:
        self._context = context
        self._forms = forms
        self._tools = tools
        self._dialogue = dialogue
        self._one_at_a_time = asyncio.Lock()
        self._queued = 0
        self._resumed: ToolCall | None = None
        self.running: asyncio.Task[ToolCall] | None = None
        self.final: ToolCall | None = None
        """The call at which the gateway took the turn from the model."""

    def begin(self, resumed: ToolCall | None) -> None:
        """The model is about to speak."""
        self._resumed, self.final, self._queued = resumed, None, 0

    async def run(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        """It runs as a task of its own, so that stopping the model cannot stop a tool halfway."""
        async with self._one_at_a_time:
            if self.running:
                await asyncio.wait([self.running])
            if self.final and self._context.action:
                return self.final
            self.running = asyncio.create_task(self._call(name, arguments))
            return await asyncio.shield(self.running)

    async def _call(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        context, form, started_at = self._context, self._forms.get(name), monotonic()
        objections = await self._objections(form, arguments) if form else ""
        if form is None or objections:
            call = ToolCall(name, arguments, objections or f"There is no tool called {name}.", "invalid")
            self._tools.note(call, started_at)
            return call
        passed_over = {each: None for each, argument in form.arguments.items() if not argument.required}
        values = {each: None for each in passed_over if each.partition(" ")[0] not in arguments} | dict(arguments)
        task = ToolTask(tool=name, request=context.text, words=context.text, by_model=True, values=values)
        wanted = self._tools.call_of(task)
        if (resumed := self._resumed) and (resumed.name, resumed.arguments) == (name, wanted.arguments):
            return resumed
        task.always_read_back = self._may_be_a_repeat(task, wanted)
        put_off, calls_before = replace(wanted, status="deferred", final=True), len(context.calls)
        if self.final and self._dialogue.ask:
            self._queue(task)
            self._tools.note(put_off, started_at)
            return put_off
        if ended := await self._dialogue.run([Start(task)]):
            self.final = None
            return ended
        if len(context.calls) == calls_before or not context.calls[-1].final:
            self._tools.note(put_off, started_at)
        self.final = context.calls[-1]
        return self.final

    async def _objections(self, form: Form, arguments: Mapping[str, Any]) -> str:
        """What the model left out is asked of the customer, if it is something that they can say."""
        unsayable = {name for name, each in form.arguments.items() if each.kind is ArgumentKind.OBJECT}
        to_ask = form.arguments.keys() - arguments.keys() - unsayable
        found = await self._tools.objections(form, arguments)
        return "; ".join(f"{name}: {reason}" for name, reason in found.items() if name not in to_ask)

    def _may_be_a_repeat(self, task: ToolTask, wanted: ToolCall) -> bool:
        """A model that is told of a write, or thanked for it, may well ask for it again."""
        last = self._context.state.last
        if self._resumed and self._resumed.name == task.tool:
            return True
        if not (last and last.wrote and last.tool == task.tool and last.turns_ago):
            return False
        return self._tools.call_of(task.model_copy(update={"values": last.values})) == wanted

    def _queue(self, task: ToolTask) -> None:
        """Beneath the call whose question is open, in the order asked. It takes the place of an earlier turn's."""
        stack = self._context.state.stack
        at = max((at for at, each in enumerate(stack) if not each.serves), default=0) - self._queued
        older = [each for each in stack[:at] if not (isinstance(each, ToolTask) and each.waits_for(task.tool))]
        task.queued, self._queued = True, self._queued + 1
        self._context.state = self._context.state.model_copy(update={"stack": [*older, task, *stack[at:]]})
