"""A conversation's life, the same on every channel: turns are begun here, and kept here once they have been heard."""

import copy
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agent.brains.protocol import Exchange, ToolCall
from agent.cards import PART_OF_CARD, Cards
from agent.language.en import messages
from agent.reply import Answer, End, Expectation, Reply
from agent.responder import Responder
from agent.state import DeskState, Errand, Outcome, Resume, Say, Scene, Visit
from agent.write_keys import WriteKeys
from gateway.channel import Arrival, Remark, Request
from gateway.conversation.greetings import Opening, after_failed_transfer
from gateway.conversation.history import Clearance, History, Transcript
from gateway.conversation.log_entries import gate_record, log_entry, turn_kind
from gateway.conversation.observer import Observer, report_turn
from gateway.conversation.protocols import Cue
from gateway.conversation.turn import LiveTurn
from gateway.conversation.untold_writes import UntoldWrites
from gateway.tenant import Speaker, Tenant
from memory.conversation_log.store import LogEntry, strike_out
from memory.live.identity import Identity
from memory.live.record_access import RecordAccess
from memory.live.recorder import Journal
from memory.live.step_up import Checks
from memory.text.redaction import CODE

MAX_TURNS = 500
SPOKEN_SETTLE_S = 0.012
WRITTEN_SETTLE_S = 0.25
"""How long a turn lets memory catch up before it goes on without."""
_CUES = {"idle": messages.STILL_THERE, "goodbye": messages.NOBODY_THERE, "not_heard": messages.NOT_HEARD}


class Conversation(Speaker):
    def __init__(
        self, tenant: Tenant, arrival: Arrival, identity: Identity, conversation_id: str, opening: Opening
    ) -> None:
        super().__init__(tenant.definition)
        memory, channel = tenant.memory, arrival.channel
        self.id = conversation_id
        self.journal = Journal(memory, identity, conversation_id, channel.name)
        self.history = History()
        self.expecting = Expectation()
        self.definition = tenant.definition
        self.taken_over = False
        """While an operator has it, the customer's words are logged and the agent's reply is empty."""
        self.said_goodbye = False
        self.ends_at = math.inf
        """By the monotonic clock: the first turn after this says goodbye."""
        self.channel = channel.name
        self.observers: Sequence[Observer] = ()
        self._transcript = Transcript()
        self._tenant = tenant
        self._opening = opening
        self._identity = identity
        self._visit = Visit(
            *(tenant.definition, memory, tenant.courier, identity, self.journal),
            Checks(memory, identity, self.journal, arrival.source),
            RecordAccess(memory, identity, self.journal, channel.name),
            WriteKeys(memory, identity, self.journal),
            *(channel.name, channel.spoken),
        )
        self._desk = DeskState()
        self._notes: dict[str, Any] = {}
        self._brain_expects = Expectation()
        self._unheard_calls: tuple[ToolCall, ...] = ()
        self._untold = UntoldWrites(tenant.tools, self._visit.write_keys)
        self._clearance = Clearance.of(identity)
        self._turn: LiveTurn | None = None

    @property
    def transcript(self) -> list[Remark]:
        return self._transcript.shown(Clearance.of(self._identity))

    @property
    def erased(self) -> bool:
        return self._identity.erased

    def begin(
        self,
        text: str,
        *,
        held: bool = False,
        keypad: bool = False,
        spoken: bool = False,
        request: Request | None = None,
    ) -> LiveTurn:
        """`spoken`: said aloud, on a channel that is otherwise written."""
        for_operator = self.taken_over
        question = next((each.agent for each in reversed(self.history.exchanges) if each.agent), "")
        text, cards = self._desk.cards.hear(text, self.journal.next_turn, question)

        async def decide(scene: Scene, responder: Responder) -> Outcome:
            if len(scene.history) >= MAX_TURNS:
                scene.action = End()
                return Say(f"This conversation has reached its limit of {MAX_TURNS} turns. {messages.GOODBYE}")
            if self.journal.full:
                scene.action = End()
                return Say(f"{messages.STORE_DOWN} {messages.GOODBYE}")
            if time.monotonic() > self.ends_at:
                scene.action = End()
                return Say(f"This call has reached its time limit. Please ring again to go on. {messages.GOODBYE}")
            if for_operator:
                responder.notes.clear()
                return Say("")
            settle_s = SPOKEN_SETTLE_S if scene.visit.spoken else WRITTEN_SETTLE_S
            await self._identity.settle(settle_s, text, self._visit.channel)
            scene.settled_at, scene.search_missed = time.monotonic(), self._identity.search.missed
            self._narrow(scene, responder)
            for part in cards.exposed:
                self.history.strike_out(part.words, PART_OF_CARD)
                scene.history = self.history.exchanges
            responder.untold = self._untold.requests
            if PART_OF_CARD in text and self.expecting.answer is Answer.DIGITS and not scene.state.question:
                return Say(messages.REST_OF_CARD, expecting=self.expecting)
            if request:
                scene.state.question, scene.state.errand = None, Errand(text, request, direct=True)
                responder.notes.clear()
                return Resume()
            return await responder.decide(self._brain_expects)

        return self._start(text, decide, cards, held=held, keypad=keypad, spoken=spoken)

    def cue(self, cue: Cue) -> LiveTurn:
        async def decide(scene: Scene, responder: Responder) -> Outcome:
            self._narrow(scene, responder)
            if cue == "greeting":
                opening = await self._opening(scene)
                return Say("") if self.taken_over else opening
            if cue == "transfer_failed":
                return await after_failed_transfer(scene)
            scene.action = End() if cue == "goodbye" else None
            return Say(_CUES[cue])

        return self._start("", decide, replace(self._desk.cards, exposed=()), aside=cue in _CUES)

    def add_operator_reply(self, text: str) -> None:
        """So that the brain knows of it once the conversation is handed back. It is already in the log."""
        clearances = [Clearance.of(self._identity)]
        self.history.add(Exchange("", text), clearances, recalled=False)
        self._transcript.add(Remark("operator", Reply(text)), clearances)

    def show_again(self, turn: LogEntry) -> None:
        """Put a logged turn in the transcript."""
        clearances = [Clearance.of(self._identity)]
        self._transcript.add(Remark("customer", Reply(turn.customer_text)), clearances)
        said = Remark("operator" if turn.operator else "agent", Reply(turn.agent_text))
        self._transcript.add(said, clearances, recalled=turn.kind == "recall")

    async def close(self, reason: str) -> None:
        try:
            if self._turn:
                await self._turn.finish()
        finally:
            self.journal.end(reason)

    def _start(
        self,
        text: str,
        decide: Callable[[Scene, Responder], Awaitable[Outcome]],
        cards: Cards,
        *,
        held: bool = False,
        keypad: bool = False,
        spoken: bool = False,
        aside: bool = False,
    ) -> LiveTurn:
        """An aside, such as "are you still there?", leaves whatever question was open as it is."""
        tenant, for_operator = self._tenant, self.taken_over
        visit = replace(self._visit, spoken=True) if spoken else self._visit
        scene = Scene(
            visit, text, tenant.memory.now(), replace(self._desk, cards=cards), self.history.exchanges, keypad
        )
        if not held:
            scene.released.set()
        responder = Responder(scene, tenant.brain, tenant.tools, copy.deepcopy(self._notes), self._unheard_calls)

        def keep(turn: LiveTurn, heard: str | None, timings_ms: Mapping[str, float]) -> None:
            if not aside:
                self._carry_on_from(turn, heard)
                self._untold.note(turn, heard)
                self._strike_out_card(cards)
            self._record(turn, heard, timings_ms, for_operator)

        self._turn = LiveTurn(scene, responder, lambda: decide(scene, responder), keep)
        return self._turn

    def _narrow(self, scene: Scene, responder: Responder) -> None:
        self._clearance = Clearance.of(self._identity)
        if self.history.narrow_to(self._clearance):
            scene.history = self.history.exchanges
            self._notes.clear()
            responder.notes.clear()
            self._unheard_calls, self._untold.requests = (), []

    def _carry_on_from(self, turn: LiveTurn, heard: str | None) -> None:
        scene, responder = turn.scene, turn.responder
        self._desk, self._notes, self.expecting = scene.state, responder.notes, responder.expecting
        self._brain_expects = responder.turn.expecting if responder.turn else Expectation()
        self._unheard_calls = tuple(scene.calls) if heard is not None else ()
        self.said_goodbye = isinstance(scene.action, End) and heard is None
        question = scene.state.question
        unheard = len(turn.text) - len(heard) if heard is not None else 0
        scene.state.question_heard = question is None or (
            question.text in turn.text and unheard <= len(question.text) / 2
        )

    def _strike_out_card(self, cards: Cards) -> None:
        for part in cards.exposed:
            self.history.strike_out(part.words, PART_OF_CARD)
            self._transcript.strike_out(part.words, PART_OF_CARD)
            struck = {"first_turn": part.turn, "words": part.words, "instead": PART_OF_CARD}
            self.journal.later(partial(strike_out, conversation_id=self.id, **struck))  # type: ignore[arg-type]

    def _record(self, turn: LiveTurn, heard: str | None, timings_ms: Mapping[str, float], for_operator: bool) -> None:
        scene, thought, identity = turn.scene, turn.responder.turn, self._identity
        decision = identity.decide()
        shown = thought.disclosure if thought and thought.disclosure.block else identity.disclose(decision)
        recalls = bool(shown.block) or self.history.holds_recall
        kind = turn_kind(turn, self._tenant.tools, could_repeat_memory=recalls, for_operator=for_operator)
        agent_text = turn.text if heard is None else heard
        said, clearances = CODE if scene.secret else turn.said, (self._clearance, Clearance.of(identity))
        self.history.add(Exchange(said, agent_text, tuple(scene.calls)), clearances, recalled=scene.recalled)
        self._transcript.add(Remark("customer", Reply(said)), clearances)
        self._transcript.add(turn.remark(heard), clearances, recalled=scene.recalled)
        if scene.stopped_by:
            self.journal.note("guardrail", rule=scene.stopped_by)
        gate = gate_record(identity, shown, self._tenant.memory.recall.threshold, len(set(scene.references)))
        report = report_turn(turn, self._tenant.tools, timings_ms, gate, interrupted=heard is not None)
        self.journal.add_turn(
            log_entry(turn, agent_text, kind, shown, timings_ms),
            gate,
            decision.customer_id if decision.may_remember and (thought or scene.preference) else None,
        )
        for observer in self.observers:
            observer.turn(report)
