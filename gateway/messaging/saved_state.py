"""Where a conversation had got to when it asked a question, so that the answer still counts after a restart.

No evidence is kept in it: a code has to be asked for again.
"""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from agent.flows.yes_no import after
from agent.language.en import messages
from agent.reply import Answer
from agent.responder import Responder
from agent.state import Errand, Outcome, Resume, Say, Scene
from gateway.conversation.turn import LiveTurn
from memory.text.redaction import redact

_SHORT_ANSWER_WORDS = 4


class Bookmark(BaseModel):
    question: str = ""
    """The desk's. Empty if it was the brain that asked."""
    errand: Errand | None = None
    notes: dict[str, Any] = {}
    names: list[str] = []
    mobile: str | None = None
    introduced: bool = False

    @classmethod
    def of(cls, turn: LiveTurn) -> "Bookmark | None":
        """None unless something that the customer asked for is waiting on their answer."""
        state, visit = turn.scene.state, turn.scene.visit
        question = state.question if state.question and state.question.text else None
        answer = turn.responder.expecting.answer
        if not (question and (state.errand or answer is not Answer.YES_NO)) and answer in (Answer.OPEN, Answer.YES_NO):
            return None
        whole = cls(
            question=question.text if question else "",
            errand=state.errand and replace(state.errand, confirmed=False),
            notes=turn.responder.notes,
            names=[claim.name for claim in visit.identity.claims],
            mobile=visit.identity.mobile,
            introduced=visit.journal.introduced,
        )
        stored = whole.model_dump_json()
        return whole if redact(stored.replace("_", " ")) == stored.replace("_", " ") else cls.lost()

    @classmethod
    def lost(cls) -> "Bookmark":
        """All that is known is that there was a question."""
        return cls(question="?")

    async def go_on(self, responder: Responder, scene: Scene) -> Outcome:
        """The first look at the next turn. The desk's question is worked out afresh, and must come out the same."""
        visit = scene.visit
        for name in self.names:
            visit.identity.claim(name, spoken=False)
        visit.identity.mobile, visit.journal.introduced = self.mobile, self.introduced
        responder.notes.update(self.notes)
        if not self.question:
            return None
        question = responder.runner.question_before(self.errand) if self.errand else None
        scene.state.errand = self.errand
        if question and self.question.endswith(question.text):
            scene.state.question = question
            return None
        if "?" in scene.text or len(scene.text.split()) > _SHORT_ANSWER_WORDS:
            scene.state.asked = frozenset()
            return None
        if question:
            return after(messages.LOST_PLACE, question)
        if self.errand and responder.runner.is_built_in(self.errand):
            return Resume(messages.LOST_PLACE)
        return Say(messages.LOST_QUESTION)
