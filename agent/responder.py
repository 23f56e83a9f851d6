"""Making one reply: the flows look first, then the brain, and a flow may add a question of its own."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from agent.brains.protocol import Brain, BrainTurn, Exchange, ToolCall
from agent.flows import consent, guard
from agent.flows.dispatch import dispatch
from agent.flows.reply_guard import guarded
from agent.flows.tool_runner import ToolRunner
from agent.language.en import messages, statements
from agent.render import for_phone
from agent.reply import Answer, End, Expectation
from agent.state import Outcome, ResumePending, ScriptedReply, Step, TurnContext
from agent.tools.decorator import Tool
from memory.disclosure import Disclosure
from memory.errors import StoreUnavailable
from memory.facts.preferences import preference_in
from memory.live.step_up import TooManyAttempts


class Responder:
    def __init__(
        self,
        context: TurnContext,
        brain: Brain,
        tools: Mapping[str, Tool],
        notes: dict[str, Any],
        done_before: tuple[ToolCall, ...] = (),
    ) -> None:
        self._context = context
        self._brain = brain
        self.notes = notes
        self.runner = ToolRunner(context, tools, done_before)
        self.turn: BrainTurn | None = None
        """What the brain was given, if it was asked."""
        self.expecting = Expectation()
        self.untold: Sequence[Exchange] = ()
        """Requests whose write ended unheard, each with that call. This reply begins by saying how they ended."""
        self.first_look: Step | None = None
        """Sees the turn before the flows do."""

    async def decide(self, brain_expects: Expectation) -> Outcome:
        context = self._context
        try:
            if alarm := await guard.urgent(context):
                return alarm
            if self.first_look and (outcome := await self.first_look(context)):
                return outcome
            return await dispatch(context, brain_expects) or await guard.refused_message(context)
        except TooManyAttempts:
            return ScriptedReply(messages.TOO_MANY_TRIES)
        except StoreUnavailable:
            return ScriptedReply(messages.STORE_DOWN)

    async def reply(self, outcome: Outcome) -> AsyncIterator[str]:
        context, told = self._context, ""
        untold = () if context.stopped_by == "urgent" else self.untold
        for request in untold:
            told += f"{await self._retold(request)} "
        if told:
            yield f"{messages.IN_CASE_MISSED} {told}"
        async for piece in self._reply(outcome):
            # Asking for the same thing again gets the same result, which has just been said.
            if not (told and len(piece.split()) > 2 and piece.strip() in told):
                yield piece

    async def _retold(self, request: Exchange) -> str:
        """In the brain's words, since a result may be no sentence. It can run no tool meanwhile."""
        context, [call] = self._context, request.calls
        if call.final:
            return call.result

        async def already_run(name: str, arguments: Mapping[str, Any]) -> ToolCall:
            return call

        conversation = context.conversation
        disclosure = conversation.identity.disclose(conversation.identity.decide())
        turn = BrainTurn(
            request.customer,
            context.history,
            disclosure,
            conversation.channel,
            conversation.spoken,
            context.now,
            already_run,
            call,
        )
        return "".join([piece async for piece in guarded(self._brain.respond(turn), context, turn)]).strip()

    async def _reply(self, outcome: Outcome) -> AsyncIterator[str]:
        if isinstance(outcome, ScriptedReply):
            yield self._ask(outcome)
            return
        said = ""
        async for piece in self._resume(outcome) if outcome else self._think(None):
            said += piece
            yield piece
        context = self._context
        if final := self.runner.final:
            self.expecting = context.state.question.expecting if context.state.question else Expectation()
            if final.result not in said:
                yield f" {final.result}" if said else final.result
            return
        if context.conversation.channel == "phone":
            asked = self.expecting.answer not in (Answer.OPEN, Answer.YES_NO)
            if more := for_phone(context, said, asked=asked):
                yield f" {self._ask(more) if more.then else more.text}"
        if context.follow_up and self.expecting.answer is Answer.OPEN and (question := consent.follow_up(context)):
            yield f" {self._ask(question)}"

    async def _resume(self, resume: ResumePending) -> AsyncIterator[str]:
        context = self._context
        pending_call, context.state.pending_call = context.state.pending_call, None
        if resume.lead:
            yield f"{resume.lead} "
        if pending_call is None:
            yield self._ask(consent.follow_up(context) or ScriptedReply(messages.HOW_CAN_I_HELP))
            context.follow_up = False
            return
        context.text, context.resuming = pending_call.text, bool(resume.lead)
        call = await self.runner.run(pending_call)
        if call.final or pending_call.direct:
            yield call.result
            return
        async for piece in self._think(call):
            yield piece

    async def _think(self, resumed: ToolCall | None) -> AsyncIterator[str]:
        context, conversation = self._context, self._context.conversation
        decision = conversation.identity.decide()
        disclosure: Disclosure = conversation.identity.disclose(decision)
        turn = self.turn = BrainTurn(
            context.text,
            context.history,
            disclosure,
            conversation.channel,
            conversation.spoken,
            context.now,
            self.runner,
            resumed,
            self.notes,
        )
        reply = guarded(self._brain.respond(turn), context, turn)
        if resumed is None and preference_in(context.text):
            context.preference = True
            # A brain with no answer to a preference must not say so: keeping it is the answer.
            whole = "".join([piece async for piece in reply])
            if turn.unanswered and "?" not in context.text:
                turn.unanswered, turn.expecting, context.follow_up = False, Expectation(), True
                self.notes.clear()
                whole = consent.note_preference(context).text
            yield whole
        else:
            async for piece in reply:
                yield piece
        self.expecting = turn.expecting

    def _ask(self, say: ScriptedReply) -> str:
        state = self._context.state
        state.question = (
            say
            if say.then
            else ScriptedReply("", _anything_else)
            if say.text.endswith(messages.ANYTHING_ELSE)
            else None
        )
        state.pending_call = state.pending_call if say.then else None
        self.expecting = say.expecting
        return say.text


async def _anything_else(context: TurnContext) -> Outcome:
    if not statements.gives_up(context.text):
        return None
    context.action = End()
    return ScriptedReply(messages.GOODBYE)
