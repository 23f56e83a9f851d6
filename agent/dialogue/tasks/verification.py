"""Stepping up: a name, then a number or an address, then the code that was sent there.

Until a code is passed, each question depends only on what the person has said, and never on who is on file.
"""

from typing import Literal

from agent.dialogue.commands import Confirm, Deny, Result, SetValue, Unclear
from agent.dialogue.lines import YES_OR_NO, Line, line
from agent.dialogue.state import Draft, ForTask, Task
from agent.dialogue.tasks.tool import ToolTask
from agent.reply import Answer, Expectation
from memory.live.step_up import CODE_DIGITS
from memory.text.name_matching import is_first_name_alone

LOOK_UP = "look_up_records"
CODE = Expectation(Answer.DIGITS, digits=CODE_DIGITS)
_NAME, _DIGITS, _SPELLING = Expectation(Answer.NAME), Expectation(Answer.DIGITS), Expectation(Answer.SPELLING)


class Verification(Task):
    why = "why_verify"

    kind: Literal["verification"] = "verification"
    stage: Literal["details", "code", "passed"] = "details"
    which_record: Line | None = None
    """The verifying question, until it has been answered. Yes unlocks nothing."""
    name: str | None = None
    address: str | None = None
    """A mobile or an e-mail address."""
    postcode: str | None = None
    surname_asked: bool = False
    own_number_declined: bool = False
    misses: int = 0
    """At a question that follows the code."""
    given: dict[str, str] = {}
    """What this turn gave, and no action has had yet. A code is here for no longer than that."""
    code_question: str = "ask_code"

    def replaces(self, other: Task) -> bool:
        """A code that is on its way still counts."""
        if isinstance(other, Verification):
            for field in ("stage", "name", "address", "postcode", "surname_asked", "own_number_declined"):
                setattr(self, field, getattr(other, field) or getattr(self, field))
        return isinstance(other, Verification)

    def take(self, command: ForTask, draft: Draft) -> None:
        about = self.question and self.question.about
        self.which_record = None if about == "which record" else self.which_record
        match command:
            case SetValue("digits"):
                self.code_question = "code_length"
            case SetValue(name, value):
                self.given[name] = value
            case Confirm() | Deny() if about == "which record":
                draft.say("okay")
            case Confirm() if about == "rang":
                self.given["rang"] = "yes"
            case Deny() if about == "own number":
                self.own_number_declined = True
                draft.say("okay")
            case Deny():
                self._fail(draft)
            case Unclear(question):
                draft.say("dont_know" if question else "not_heard")
            case Result(outcome, data):
                self.name = data.get("name", self.name)
                self._take_result(outcome, draft)

    def go_on(self, draft: Draft) -> None:
        if draft.situation.verified:
            draft.say("verified")
            draft.close(None if self.serves else "how_can_i_help", follow_up=True)
            draft.finish()
        elif self.given:
            self._act(draft)
        elif self.stage == "passed":
            self._after_code(draft)
        elif self.stage == "code":
            draft.ask("code", line(self.code_question), CODE)
            self.code_question = "ask_code"
        elif self.name and self.address and not self._lacks_surname:
            draft.do("send_code", name=self.name, address=self.address)
        else:
            draft.ask(*self._next_question(draft))

    @property
    def _lacks_surname(self) -> bool:
        return bool(self.name and is_first_name_alone(self.name) and not self.surname_asked)

    def _next_question(self, draft: Draft) -> tuple[str, Line, Expectation]:
        can = draft.situation
        if self.which_record:
            return "which record", self.which_record, YES_OR_NO
        if self.name is None:
            return "full name", line("full_name"), _NAME
        if self._lacks_surname:
            return "surname", line("surname"), _NAME
        if can.can_text_own_number and not self.own_number_declined:
            return "own number", line("code_to_this_number"), YES_OR_NO
        if can.can_text:
            return "address", line("ask_either_for_code" if can.can_email else "ask_mobile_for_code"), _DIGITS
        if can.can_email:
            return "address", line("ask_email_for_code"), _SPELLING
        if self.postcode is None:
            return "postcode", line("ask_postcode"), _SPELLING
        return "reference", line("ask_reference"), _DIGITS

    def _act(self, draft: Draft) -> None:
        given, self.given = self.given, {}
        if "code" in given:
            return draft.do("check_code", code=given["code"])
        if "spelling" in given:
            return draft.do("check_spelling", heard=self.name, postcode=self.postcode)
        if "rang" in given:
            return draft.do("accept_first_call", name=self.name, postcode=self.postcode)
        if "new code" in given:
            return draft.do("send_code", name=self.name, address=self.address)
        if self.stage == "passed":
            return draft.do("check_details", name=self.name, postcode=given.get("postcode"))
        before = self.name, self.postcode
        self.surname_asked |= self.question is not None and self.question.about == "surname"
        self.address = given.get("address") or (None if self.stage == "code" and "name" not in given else self.address)
        self.name, self.postcode = given.get("name", self.name), given.get("postcode", self.postcode)
        self.stage = "details"
        if "reference" in given and "address" not in given:
            return draft.do("check_reference")
        is_new = (self.name, self.postcode) != before
        return draft.do("check_details", name=self.name, postcode=self.postcode if is_new else None)

    def _take_result(self, outcome: str, draft: Draft) -> None:
        goes_on_by_itself = draft.situation.verified or (self.name and self.address and not self._lacks_surname)
        match outcome:
            case "noted" | "postcode_checked" if self.stage == "passed":
                self._miss("no_match", draft)
            case "noted" | "postcode_checked" if not goes_on_by_itself:
                draft.say("thanks" if outcome == "noted" else "not_enough")
            case "sent":
                self.stage, self.code_question = "code", "code_sent"
            case "not_a_mobile" | "cannot_email":
                self.address, self.own_number_declined = None, True
                draft.say(outcome)
            case "wrong":
                self.code_question = "code_wrong"
            case "lost":
                self.stage = "details"
                draft.say("lost_place")
            case "passed":
                self.stage, self.misses = "passed", 0
                if not draft.situation.verified and (draft.situation.like_name or self._needs_postcode):
                    draft.say("thanks")
            case "misspelt":
                self._miss("not_heard", draft)
            case "not_opened":
                draft.say("no_such_reference")
            case "opened":
                draft.finish(failed=True)
                draft.say("thanks")
                draft.push(ToolTask(tool=LOOK_UP, words=draft.situation.words, served=True))

    @property
    def _needs_postcode(self) -> bool:
        return "@" in (self.address or "") and self.postcode is None

    def _after_code(self, draft: Draft) -> None:
        """Only now may the questions depend on who is on file: whoever hears them holds that customer's mobile."""
        if draft.situation.like_name == "spell":
            draft.ask("spelling", line("spell_name"), _SPELLING)
        elif draft.situation.like_name == "rang":
            draft.ask("rang", line("did_you_ring", day=draft.situation.first_call_day), YES_OR_NO)
        elif self._needs_postcode:
            draft.ask("last postcode", line("ask_postcode"), _SPELLING)
        else:
            self._fail(draft)

    def _miss(self, key: str, draft: Draft) -> None:
        if draft.situation.verified:
            return
        self.misses += 1
        if self.misses > 1:
            self._fail(draft)
        else:
            draft.say(key)

    def _fail(self, draft: Draft) -> None:
        draft.say("cannot_verify")
        draft.finish(failed=True)
