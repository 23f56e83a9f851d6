"""Carrying out the dialogue's effects for one turn: acting, running tools, and putting lines in words."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace

from agent.brains.fallback import for_a_customer
from agent.brains.protocol import ToolCall
from agent.dialogue.advance import advance
from agent.dialogue.commands import DropAll, Finish, Repeat
from agent.dialogue.effects import Ask, Close, Do, Quote, Report
from agent.dialogue.form import Form
from agent.dialogue.lines import Line, line
from agent.dialogue.state import Command
from agent.dialogue.tasks.tool import ToolTask
from agent.flows.actions import ACTIONS, situation
from agent.flows.reply_guard import guarded
from agent.flows.tool_runner import ToolRunner
from agent.reply import Link
from agent.turn_context import Commands, TurnContext
from agent.wording import Wording
from memory.errors import StoreUnavailable
from memory.live.step_up import TooManyAttempts

log = logging.getLogger(__name__)

MAX_STEPS = 60
"""Actions in a row, so that tools which lead to one another in a circle come to an end."""


class DialogueRunner:
    def __init__(
        self,
        context: TurnContext,
        forms: Mapping[str, Form],
        tools: ToolRunner,
        say: Callable[[str], None],
        *,
        has_llm: bool,
    ) -> None:
        """`has_llm`: the tools may have been written for one, with results that are no sentence."""
        self._has_llm = has_llm
        self._context = context
        self._forms = forms
        self._tools = tools
        self._say = say
        definition = context.conversation.definition
        self.wording = Wording(
            definition.messages, forms, context.now.date(), bool(definition.knowledge), context.cards.ending
        )
        self.ask: Ask | None = None
        """The question that the reply would end on, if nothing more happened. It has not been said."""
        self.close: Close | None = None
        self.sources: list[Link] = []

    async def run(self, commands: Sequence[Command]) -> ToolCall | None:
        """Until there is a question, or nothing to do; or until a call has ended whose result an LLM must word."""
        context, self.ask = self._context, None
        for _ in range(MAX_STEPS):
            context.state, effects = advance(context.state, commands, situation(context, self._forms))
            commands, goes_on = [], False
            for effect in effects:
                match effect:
                    case Line():
                        self._say(self.wording(effect))
                    case Quote(text, url, title):
                        self.sources += [Link(url, title)] * await self._say_guarded(text)
                    case Repeat():
                        self._say(self._last_reply())
                    case Close():
                        context.follow_up |= effect.follow_up
                        self.close = effect if effect.key else self.close
                    case Ask():
                        self.ask = effect
                    case Report(by_model=True):
                        return self._tools.last
                    case Report():
                        goes_on = await self._report(self._tools.last)
                    case Do():
                        commands, goes_on = await self._do(effect), True
            if not goes_on:
                return None
        log.error("Conversation %s took over %d steps in one turn.", context.conversation.recorder.id, MAX_STEPS)
        return await self.run([DropAll(quietly=True), line("fault")])

    async def _do(self, effect: Do) -> Commands:
        context, top = self._context, self._context.state.top
        if effect.action not in ACTIONS and isinstance(top, ToolTask):
            return await self._tools.perform(effect.action, top, effect.details)
        if isinstance(top, ToolTask):
            context.text = top.request or context.text
        try:
            return await ACTIONS[effect.action](context, **effect.details)
        except TooManyAttempts:
            return [line("too_many_tries"), Finish(failed=True)]
        except StoreUnavailable:
            return [line("store_down"), Finish(failed=True)]

    async def _report(self, call: ToolCall | None) -> bool:
        if call and call.status == "done":
            words = for_a_customer(call.result, self.wording.say, wrote=self._forms[call.name].tool.writes)
            await self._say_guarded(words if self._has_llm else call.result)
        else:
            self._say(self.wording(line("tool_failed")))
        self.close = None
        return True

    async def _say_guarded(self, text: str) -> bool:
        """False if a guardrail spoke in its place."""

        async def whole() -> AsyncIterator[str]:
            yield text

        said = "".join([piece async for piece in guarded(whole(), self._context)])
        self._say(said)
        return said == text

    def _last_reply(self) -> str:
        said = (exchange.agent for exchange in reversed(self._context.history) if exchange.agent)
        return next(said, self.wording(line("hello")))


def with_results(calls: Sequence[ToolCall], words: str) -> list[ToolCall]:
    """A call that was put off, or that ended in a flow, has the flow's words as its result."""
    return [replace(call, result=words) if call.final and not call.result else call for call in calls]
