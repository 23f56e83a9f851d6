"""The flows that are one question and one action: consent, erasure, a new number, where to text a link."""

from typing import Any, Literal

from agent.dialogue.commands import Confirm, Deny, SetValue, Unclear
from agent.dialogue.lines import YES_OR_NO, Line
from agent.dialogue.state import Draft, ForTask, Task
from agent.reply import Expectation

DECISION, CONTACT = "decision", "contact"


class Decision(Task):
    """A yes or a no that only the customer can give, and that only the gateway's parser reads."""

    kind: Literal["decision"] = "decision"
    action: str
    """It is given the answer, and finishes the task."""
    wording: Line
    details: dict[str, Any] = {}
    answer: bool | None = None
    """Set from the start, if they said so unasked."""

    def replaces(self, other: Task) -> bool:
        same = isinstance(other, Decision) and other.action == self.action
        self.serves |= same and other.serves and not other.interrupted
        return same

    def take(self, command: ForTask, draft: Draft) -> None:
        if isinstance(command, Confirm | Deny):
            self.answer = isinstance(command, Confirm)
        elif isinstance(command, Unclear):
            draft.say("dont_know" if command.question else "hint_boolean")

    def go_on(self, draft: Draft) -> None:
        if self.answer is None:
            draft.ask(DECISION, self.wording, YES_OR_NO)
        else:
            draft.do(self.action, answer=self.answer, **self.details)


class Contact(Task):
    """A number or an address, for an action that needs one."""

    kind: Literal["contact"] = "contact"
    action: str
    wording: Line
    expects: Expectation
    details: dict[str, Any] = {}
    contact: str | None = None

    def take(self, command: ForTask, draft: Draft) -> None:
        match command:
            case SetValue("contact", contact):
                self.contact = contact
            case SetValue() | Unclear(question=False):
                draft.say("not_heard")
            case Unclear():
                draft.say("dont_know")
            case Deny():
                draft.say("okay")
                draft.finish(failed=True)
                draft.close()

    def go_on(self, draft: Draft) -> None:
        if self.contact is None:
            draft.ask(CONTACT, self.wording, self.expects)
        else:
            draft.do(self.action, contact=self.contact, **self.details)
