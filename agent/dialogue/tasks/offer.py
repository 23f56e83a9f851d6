"""Questions that the customer is free to ignore: the gateway's offers, and whatever an LLM has asked."""

from typing import Literal

from agent.dialogue.commands import Confirm, Deny
from agent.dialogue.effects import Quote
from agent.dialogue.lines import YES_OR_NO, Line, line, verbatim
from agent.dialogue.state import Draft, ForTask, Task
from agent.dialogue.tasks.tool import ToolTask
from agent.reply import Expectation

OFFER, ANYTHING_ELSE, MODELS_OWN = "offer", "anything else", "model"
END = "end_conversation"


class Offer(Task):
    """A yes starts a tool, or gets the next piece of an answer."""

    kind: Literal["offer"] = "offer"
    unbidden: bool = True
    wording: Line
    then: ToolTask | None = None
    quotes: list[Quote] = []

    def take(self, command: ForTask, draft: Draft) -> None:
        if isinstance(command, Confirm):
            draft.finish()
            if self.then:
                draft.push(self.then)
            quote(self.quotes, draft)
        elif isinstance(command, Deny):
            draft.finish()
            draft.close("what_instead")
            if self.wording.key.startswith("did_you_mean"):
                draft.state.missed, draft.state.misses = True, max(draft.state.misses - 1, 0)

    def go_on(self, draft: Draft) -> None:
        draft.ask(OFFER, self.wording, YES_OR_NO)


def quote(parts: list[Quote], draft: Draft) -> None:
    """A long answer is said a part at a time. In the middle of a task, the first has to do."""
    draft.effects += parts[:1]
    if parts[1:] and not draft.state.stack:
        draft.push(Offer(wording=line("more"), quotes=parts[1:]))


class AnythingElse(Task):
    kind: Literal["anything_else"] = "anything_else"
    unbidden: bool = True

    def take(self, command: ForTask, draft: Draft) -> None:
        draft.finish()
        if isinstance(command, Confirm):
            draft.close("go_on")
        elif END in draft.situation.forms:
            draft.push(ToolTask(tool=END))
        else:
            draft.say("bye")

    def go_on(self, draft: Draft) -> None:
        draft.ask(ANYTHING_ELSE, line("anything_else"), Expectation())


class ModelQuestion(Task):
    """An LLM has asked something, so the answer is for it to hear, and for no task beneath."""

    kind: Literal["model"] = "model"
    unbidden: bool = True
    expects: Expectation

    def go_on(self, draft: Draft) -> None:
        draft.ask(MODELS_OWN, verbatim(""), self.expects, silently=True)
