"""Taking a tool call from the first request to its result, one question at a time."""

import re
from collections.abc import Mapping

from agent.brains.local.state import LocalState, Task
from agent.brains.protocol import BrainTurn, ToolCall
from agent.knowledge.passage import sentences
from agent.language.en import messages, sentence_form
from agent.language.en.words import content_stems
from agent.language.en.yes_no import yes_or_no
from agent.reply import Answer, Expectation
from agent.tools import phrases
from agent.tools.arguments import Argument, ArgumentKind, in_words
from agent.understanding.slots import Slots, Values
from memory.text.figures import in_figures

_ANSWERS = {
    ArgumentKind.CHOICE: Answer.CHOICE,
    ArgumentKind.BOOLEAN: Answer.YES_NO,
    ArgumentKind.INTEGER: Answer.NUMBER,
    ArgumentKind.NUMBER: Answer.NUMBER,
    ArgumentKind.DATE: Answer.DATE,
    ArgumentKind.TIME: Answer.DATE,
    ArgumentKind.DIGITS: Answer.DIGITS,
    ArgumentKind.PHONE: Answer.DIGITS,
    ArgumentKind.POSTCODE: Answer.SPELLING,
    ArgumentKind.EMAIL: Answer.SPELLING,
}


class Tasks:
    """Lives for one turn, and changes `notes` as it goes."""

    def __init__(self, turn: BrainTurn, notes: LocalState, slots: Mapping[str, Slots]) -> None:
        self._turn = turn
        self._notes = notes
        self._slots = slots

    def begin(self, tool: str) -> Task:
        return Task(tool=tool, values=self._slots[tool].read(self._turn.text, self._turn.now))

    def asked(self, task: Task) -> Argument | None:
        return self._slots[task.tool].arguments.get(task.asking or "")

    def news(self, task: Task) -> Values:
        """The values in this turn that the task does not have yet."""
        slots, text, asked = self._slots[task.tool], self._turn.text, self.asked(task)
        values = slots.read(text, self._turn.now, task.asking)
        if asked and asked.kind is ArgumentKind.TEXT and not sentence_form.is_correction(text):
            values = {name: value for name, value in values.items() if name == asked.name}
        if asked and not values:
            if not asked.required and (yes_or_no(text) is False or sentence_form.declines_to_say(text)):
                return {asked.name: None}
            if asked.choices and sentence_form.has_no_preference(text):
                return {asked.name: [asked.choices[0]] if asked.many else asked.choices[0]}
            if len(meant := slots.menu.meant(in_figures(text), asked)) == 1 and not sentence_form.is_question(text):
                return {asked.name: meant if asked.many else meant[0]}
        return {name: value for name, value in values.items() if name not in task.values or task.values[name] != value}

    async def advance(self, task: Task) -> str:
        """Ask for the next argument, or call the tool."""
        slots = self._slots[task.tool]
        task.stage = "asking"
        if refused := slots.refused(task.values, self._turn.now):
            task.values = {name: value for name, value in task.values.items() if name.split()[0] not in refused}
            name, reason = next(iter(refused.items()))
            return f"{phrases.refusal(reason)} {self.ask(task, slots.arguments[name])}"
        if argument := slots.missing(task.values):
            return self.ask(task, argument)
        call = await self._turn.run_tool(task.tool, slots.call_arguments(task.values, self._turn.now))
        return self.outcome(call, task)

    def ask(self, task: Task, argument: Argument) -> str:
        again = task.asking == argument.name
        task.asking, self._notes.task = argument.name, task
        usual = Answer.NAME if argument.label.endswith("name") else Answer.OPEN
        answer = Answer.DIGITS if argument.secret else _ANSWERS.get(argument.kind, usual)
        self._turn.expecting = Expectation(answer, tuple(map(in_words, argument.choices)), argument.digits)
        return sentences(phrases.question(argument))[-1] if again else phrases.question(argument)

    def outcome(self, call: ToolCall, task: Task | None) -> str:
        if task is None or task.tool != call.name:
            task = Task(tool=call.name, values=dict(call.arguments))
        task.asking, task.stage = None, "deferred" if call.status == "deferred" else "done"
        slots = self._slots.get(call.name)
        if slots and (name := next((name for name in call.refused if name in slots.arguments), None)):
            task.stage = "asking"
            task.values.pop(name, None)
            return f"{phrases.refusal(call.refused[name])} {self.ask(task, slots.arguments[name])}"
        refused = call.status == "invalid" and call.final  # by a guardrail: "make it six, then" may follow
        kept = slots and not slots.tool.built_in and (call.status in ("done", "deferred") or refused)
        self._notes.task = task if kept else None
        if call.status in ("invalid", "failed") and not call.final:
            return messages.TOOL_FAILED
        if (
            kept
            and slots
            and call.status == "done"
            and not call.final
            and (argument := _asked_again(call.result, slots))
        ):
            task.stage = "asking"
            task.values.pop(argument.name, None)
            self.ask(task, argument)
        return call.result


def _asked_again(result: str, slots: Slots) -> Argument | None:
    """A tool turns a value down by ending on a question that names it: "We're full. Which other day?"."""
    question = re.search(r"\b(?:which|what|how)\b[^.!?]*\?\s*$", result, re.IGNORECASE)
    words = set(content_stems(question.group())) if question else set()
    named = (one for one in slots.arguments.values() if words.intersection(content_stems(one.label)[-1:]))
    return next(named, None)
