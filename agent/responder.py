"""Making one reply: the desk looks first, then the brain, and the desk may add a question of its own."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from agent.brains.protocol import Brain, BrainTurn, Exchange, ToolCall
from agent.flows import consent, guard
from agent.flows.dispatch import attend
from agent.flows.reply_guard import guarded
from agent.flows.tool_runner import Runner
from agent.language.en import messages, statements
from agent.render import for_phone
from agent.reply import Answer, End, Expectation
from agent.state import Outcome, Resume, Say, Scene, Step
from agent.tools.decorator import Tool
from memory.disclosure import Disclosure
from memory.errors import StoreUnavailable
from memory.facts.preferences import preference_in
from memory.live.step_up import TooManyAttempts


class Responder:
    def __init__(
        self,
        scene: Scene,
        brain: Brain,
        tools: Mapping[str, Tool],
        notes: dict[str, Any],
        done_before: tuple[ToolCall, ...] = (),
    ) -> None:
        self._scene = scene
        self._brain = brain
        self.notes = notes
        self.runner = Runner(scene, tools, done_before)
        self.turn: BrainTurn | None = None
        """What the brain was given, if it was asked."""
        self.expecting = Expectation()
        self.untold: Sequence[Exchange] = ()
        """Requests whose write ended unheard, each with that call. This reply begins by saying how they ended."""
        self.first_look: Step | None = None
        """Sees the turn before the desk does."""

    async def decide(self, brain_expects: Expectation) -> Outcome:
        scene = self._scene
        try:
            if alarm := await guard.urgent(scene):
                return alarm
            if self.first_look and (outcome := await self.first_look(scene)):
                return outcome
            return await attend(scene, brain_expects) or await guard.refused_message(scene)
        except TooManyAttempts:
            return Say(messages.TOO_MANY_TRIES)
        except StoreUnavailable:
            return Say(messages.STORE_DOWN)

    async def reply(self, outcome: Outcome) -> AsyncIterator[str]:
        scene, told = self._scene, ""
        untold = () if scene.stopped_by == "urgent" else self.untold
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
        scene, [call] = self._scene, request.calls
        if call.final:
            return call.result

        async def already_run(name: str, arguments: Mapping[str, Any]) -> ToolCall:
            return call

        visit = scene.visit
        disclosure = visit.identity.disclose(visit.identity.decide())
        turn = BrainTurn(
            request.customer, scene.history, disclosure, visit.channel, visit.spoken, scene.now, already_run, call
        )
        return "".join([piece async for piece in guarded(self._brain.respond(turn), scene, turn)]).strip()

    async def _reply(self, outcome: Outcome) -> AsyncIterator[str]:
        if isinstance(outcome, Say):
            yield self._ask(outcome)
            return
        said = ""
        async for piece in self._resume(outcome) if outcome else self._think(None):
            said += piece
            yield piece
        scene = self._scene
        if final := self.runner.final:
            self.expecting = scene.state.question.expecting if scene.state.question else Expectation()
            if final.result not in said:
                yield f" {final.result}" if said else final.result
            return
        if scene.visit.channel == "phone":
            asked = self.expecting.answer not in (Answer.OPEN, Answer.YES_NO)
            if more := for_phone(scene, said, asked=asked):
                yield f" {self._ask(more) if more.then else more.text}"
        if scene.follow_up and self.expecting.answer is Answer.OPEN and (question := consent.follow_up(scene)):
            yield f" {self._ask(question)}"

    async def _resume(self, resume: Resume) -> AsyncIterator[str]:
        scene = self._scene
        errand, scene.state.errand = scene.state.errand, None
        if resume.lead:
            yield f"{resume.lead} "
        if errand is None:
            yield self._ask(consent.follow_up(scene) or Say(messages.HOW_CAN_I_HELP))
            scene.follow_up = False
            return
        scene.text, scene.resuming = errand.text, bool(resume.lead)
        call = await self.runner.run(errand)
        if call.final or errand.direct:
            yield call.result
            return
        async for piece in self._think(call):
            yield piece

    async def _think(self, resumed: ToolCall | None) -> AsyncIterator[str]:
        scene, visit = self._scene, self._scene.visit
        decision = visit.identity.decide()
        disclosure: Disclosure = visit.identity.disclose(decision)
        turn = self.turn = BrainTurn(
            scene.text,
            scene.history,
            disclosure,
            visit.channel,
            visit.spoken,
            scene.now,
            self.runner,
            resumed,
            self.notes,
        )
        reply = guarded(self._brain.respond(turn), scene, turn)
        if resumed is None and preference_in(scene.text):
            scene.preference = True
            # A brain with no answer to a preference must not say so: keeping it is the answer.
            whole = "".join([piece async for piece in reply])
            if turn.unanswered and "?" not in scene.text:
                turn.unanswered, turn.expecting, scene.follow_up = False, Expectation(), True
                self.notes.clear()
                whole = consent.note_preference(scene).text
            yield whole
        else:
            async for piece in reply:
                yield piece
        self.expecting = turn.expecting

    def _ask(self, say: Say) -> str:
        state = self._scene.state
        state.question = (
            say if say.then else Say("", _anything_else) if say.text.endswith(messages.ANYTHING_ELSE) else None
        )
        state.errand = state.errand if say.then else None
        self.expecting = say.expecting
        return say.text


async def _anything_else(scene: Scene) -> Outcome:
    if not statements.gives_up(scene.text):
        return None
    scene.action = End()
    return Say(messages.GOODBYE)
