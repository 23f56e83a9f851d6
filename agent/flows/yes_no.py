"""The yes-or-no question, on which read-backs, consent and erasure all rest."""

from dataclasses import replace

from agent.language.en.yes_no import yes_or_no
from agent.state import YES_OR_NO, Outcome, Say, Scene, Step


def yes_no(text: str, yes: Step, no: Step) -> Say:
    """Any other answer goes to the brain. A question that was cut off before it was heard is put again."""

    async def answered(scene: Scene) -> Outcome:
        answer = {"1": True, "2": False}.get(scene.text) if scene.keypad else yes_or_no(scene.text)
        if answer is None:
            return None
        if not scene.state.question_heard:
            return question
        return await (yes if answer else no)(scene)

    question = Say(text, answered, YES_OR_NO)
    return question


def saying(outcome: Outcome) -> Step:
    async def step(scene: Scene) -> Outcome:
        return outcome

    return step


def after(lead: str, say: Say) -> Say:
    return replace(say, text=f"{lead} {say.text}".strip())
