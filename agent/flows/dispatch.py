"""The desk's first look at a turn, before any brain's."""

from agent.flows import consent, verification
from agent.flows.collect_name import note_name
from agent.language.en import messages, statements
from agent.language.en.digits import digits_in
from agent.reply import Answer, Expectation
from agent.state import Errand, Outcome, Resume, Say, Scene


async def attend(scene: Scene, brain_expects: Expectation) -> Outcome:
    """Take the answer to the desk's own question, and whatever must not be left to a model to notice."""
    state, question = scene.state, scene.state.question
    state.question = None
    if scene.keypad and scene.text == "0" and brain_expects.answer is not Answer.NUMBER:
        return _run(scene, "hand_off")
    if outcome := await consent.take_statements(scene):
        return outcome
    if question and question.then and not (question.expecting == verification.CODE and _answers(brain_expects, scene)):
        if outcome := await question.then(scene):
            return outcome
        if question.expecting == verification.CODE:
            state.question = question  # The code may still come after a side question.
    if state.question is None:
        state.errand = None
    if brain_expects.answer is Answer.OPEN and not state.question and statements.only_states_preference(scene.text):
        return consent.note_preference(scene)
    if scene.visit.identity.verified_pack():
        return None
    return await _from_a_stranger(scene, brain_expects.answer is not Answer.OPEN and not question)


def _answers(brain_expects: Expectation, scene: Scene) -> bool:
    """The brain has asked something since the code was sent, and this is not the code."""
    return brain_expects.answer is not Answer.OPEN and len(digits_in(scene.text)) != verification.CODE.digits


async def _from_a_stranger(scene: Scene, answering_brain: bool) -> Outcome:
    text = scene.text
    if (consents := statements.consent_stated(text)) is not None:
        if consents and scene.visit.journal.introduced:
            return await consent.set_consent(True, scene)
        return _run(scene, "give_consent" if consents else "withdraw_consent")
    if statements.ownership_stated(text) and not answering_brain and len(text.split()) < 10:
        return _run(scene, "recall_conversations")
    if not answering_brain and statements.reference_in(text) and statements.is_about_a_reference(text):
        return _run(scene, "look_up_records")
    if not (name := statements.name_given(text, asked=False)):
        return None
    await note_name(scene, name)
    if answering_brain:
        return None
    if statements.only_introduces(text, name):
        return Say(f"{messages.THANKS} {messages.HOW_CAN_I_HELP}")
    return await verification.take_details(scene) if verification.only_offers_details(scene, name) else None


def _run(scene: Scene, tool: str) -> Resume:
    scene.state.errand = Errand(scene.text, tool, direct=True)
    return Resume()
