"""The yes-or-no question, on which read-backs, consent and erasure all rest."""

from dataclasses import replace

from agent.language.en.yes_no import yes_or_no
from agent.state import YES_OR_NO, Outcome, ScriptedReply, Step, TurnContext


def yes_no(text: str, yes: Step, no: Step) -> ScriptedReply:
    """Any other answer goes to the brain. A question that was cut off before it was heard is put again."""

    async def answered(context: TurnContext) -> Outcome:
        answer = {"1": True, "2": False}.get(context.text) if context.keypad else yes_or_no(context.text)
        if answer is None:
            return None
        if not context.state.question_heard:
            return question
        return await (yes if answer else no)(context)

    question = ScriptedReply(text, answered, YES_OR_NO)
    return question


def saying(outcome: Outcome) -> Step:
    async def step(context: TurnContext) -> Outcome:
        return outcome

    return step


def after(lead: str, say: ScriptedReply) -> ScriptedReply:
    return replace(say, text=f"{lead} {say.text}".strip())
