"""Where a conversation had got to when it asked a question, so that the answer still counts after a restart.

No evidence is kept in it: a code has to be asked for again.
"""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field

from agent.flows.yes_no import after
from agent.language.en import messages
from agent.reply import Answer
from agent.responder import Responder
from agent.state import Outcome, PendingToolCall, ResumePending, ScriptedReply, TurnContext
from gateway.conversation.turn import LiveTurn
from memory.text.redaction import redact

_SHORT_ANSWER_WORDS = 4


class SavedState(BaseModel, validate_by_name=True, serialize_by_alias=True):
    question: str = ""
    """A flow's. Empty if it was the brain that asked."""
    pending_call: Annotated[PendingToolCall | None, Field(alias="errand")] = None
    """The alias is its name in the stored format."""
    notes: dict[str, Any] = {}
    names: list[str] = []
    mobile: str | None = None
    introduced: bool = False

    @classmethod
    def of(cls, turn: LiveTurn) -> "SavedState | None":
        """None unless something that the customer asked for is waiting on their answer."""
        state, conversation = turn.context.state, turn.context.conversation
        question = state.question if state.question and state.question.text else None
        answer = turn.responder.expecting.answer
        if not (question and (state.pending_call or answer is not Answer.YES_NO)) and answer in (
            Answer.OPEN,
            Answer.YES_NO,
        ):
            return None
        whole = cls(
            question=question.text if question else "",
            pending_call=state.pending_call and replace(state.pending_call, confirmed=False),
            notes=turn.responder.notes,
            names=[claim.name for claim in conversation.identity.claims],
            mobile=conversation.identity.mobile,
            introduced=conversation.recorder.introduced,
        )
        stored = whole.model_dump_json()
        return whole if redact(stored.replace("_", " ")) == stored.replace("_", " ") else cls.lost()

    @classmethod
    def lost(cls) -> "SavedState":
        """All that is known is that there was a question."""
        return cls(question="?")

    async def go_on(self, responder: Responder, context: TurnContext) -> Outcome:
        """The first look at the next turn. A flow's question is worked out afresh, and must come out the same."""
        conversation = context.conversation
        for name in self.names:
            conversation.identity.claim(name, spoken=False)
        conversation.identity.mobile, conversation.recorder.introduced = self.mobile, self.introduced
        responder.notes.update(self.notes)
        if not self.question:
            return None
        question = responder.runner.question_before(self.pending_call) if self.pending_call else None
        context.state.pending_call = self.pending_call
        if question and self.question.endswith(question.text):
            context.state.question = question
            return None
        if "?" in context.text or len(context.text.split()) > _SHORT_ANSWER_WORDS:
            context.state.asked = frozenset()
            return None
        if question:
            return after(messages.LOST_PLACE, question)
        if self.pending_call and responder.runner.is_built_in(self.pending_call):
            return ResumePending(messages.LOST_PLACE)
        return ScriptedReply(messages.LOST_QUESTION)
