"""Gives a turn to the built-in flow that it is meant for, before any brain sees it."""

from agent.flows import consent, verification
from agent.flows.collect_name import note_name
from agent.language.en import messages, statements
from agent.language.en.digits import digits_in
from agent.language.en.names import name_given, only_introduces
from agent.reply import Answer, Expectation
from agent.state import Outcome, PendingToolCall, ResumePending, ScriptedReply, TurnContext


async def dispatch(context: TurnContext, brain_expects: Expectation) -> Outcome:
    """Take the answer to a flow's question, and whatever must not be left to a model to notice."""
    state, question = context.state, context.state.question
    state.question = None
    if context.keypad and context.text == "0" and brain_expects.answer is not Answer.NUMBER:
        return _run(context, "hand_off")
    if outcome := await consent.take_statements(context):
        return outcome
    if (
        question
        and question.then
        and not (question.expecting == verification.CODE and _answers(brain_expects, context))
    ):
        if outcome := await question.then(context):
            return outcome
        if question.expecting == verification.CODE:
            state.question = question  # The code may still come after a side question.
    if state.question is None:
        state.pending_call = None
    if brain_expects.answer is Answer.OPEN and not state.question and statements.only_states_preference(context.text):
        return consent.note_preference(context)
    if context.conversation.identity.verified_pack():
        return None
    return await _from_a_stranger(context, brain_expects.answer is not Answer.OPEN and not question)


def _answers(brain_expects: Expectation, context: TurnContext) -> bool:
    """The brain has asked something since the code was sent, and this is not the code."""
    return brain_expects.answer is not Answer.OPEN and len(digits_in(context.text)) != verification.CODE.digits


async def _from_a_stranger(context: TurnContext, answering_brain: bool) -> Outcome:
    text = context.text
    if (consents := statements.consent_stated(text)) is not None:
        if consents and context.conversation.recorder.introduced:
            return await consent.set_consent(True, context)
        return _run(context, "give_consent" if consents else "withdraw_consent")
    if statements.ownership_stated(text) and not answering_brain and len(text.split()) < 10:
        return _run(context, "recall_conversations")
    if not answering_brain and statements.reference_in(text) and statements.is_about_a_reference(text):
        return _run(context, "look_up_records")
    if not (name := name_given(text, asked=False)):
        return None
    await note_name(context, name)
    if answering_brain:
        return None
    if only_introduces(text, name):
        return ScriptedReply(f"{messages.THANKS} {messages.HOW_CAN_I_HELP}")
    return await verification.take_details(context) if verification.only_offers_details(context, name) else None


def _run(context: TurnContext, tool: str) -> ResumePending:
    context.state.pending_call = PendingToolCall(context.text, tool, direct=True)
    return ResumePending()
