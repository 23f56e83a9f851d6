"""Stepping up: a name, then a number or an address, then the code that was sent there."""

from dataclasses import dataclass, replace
from functools import partial

from agent.flows.consent import own
from agent.flows.yes_no import after, saying, yes_no
from agent.language.en import messages, statements
from agent.language.en.digits import digit_runs, digits_in
from agent.language.en.emails import email_in
from agent.language.en.names import name_given, names_spelled, only_introduces
from agent.language.en.phones import phone_in
from agent.language.en.postcodes import postcode_in
from agent.language.en.yes_no import yes_or_no
from agent.reply import Answer, Expectation
from agent.state import YES_OR_NO, Outcome, PendingToolCall, ResumePending, ScriptedReply, TurnContext
from memory import gate
from memory.customers.identifiers import Identifier, is_landline
from memory.live.identity import ClaimedName
from memory.live.step_up import CODE_DIGITS, CODE_LIFE_S
from memory.text.name_matching import is_first_name_alone, is_name
from memory.text.relative_days import on_day, short_day

NAME = Expectation(Answer.NAME)
SPELLING = Expectation(Answer.SPELLING)
CODE = Expectation(Answer.DIGITS, digits=CODE_DIGITS)
_SHORT_ANSWER_WORDS = 3


@dataclass(frozen=True)
class _Given:
    """What the person has said so far. Each next question depends on this alone, never on who is on file."""

    name: str | None = None
    address: Identifier | None = None
    postcode: str | None = None
    surname_asked: bool = False
    own_number_declined: bool = False
    misses: int = 0


def ask_to_verify(context: TurnContext) -> ScriptedReply:
    identity = context.conversation.identity
    decision = identity.decide()
    if decision.reason == "store_down":
        return ScriptedReply(messages.STORE_DOWN)
    if decision.reason != "below_threshold":
        return ScriptedReply(messages.CANNOT_VERIFY)
    given = _Given(name=identity.claims[-1].name if identity.claims else None)
    pack = identity.packs.get(gate.may_ask_about(decision, identity.evidence, context.now) or "")
    record = (
        next((head for head in pack.records if statements.names_kind(context.text, head.kind)), None) if pack else None
    )
    if record and context.state.first_time("verifying question"):
        question = f"Is this about the {record.kind} from {short_day(record.created_at, context.now)}?"
        return ScriptedReply(f"{messages.MUST_VERIFY} {question}", partial(_answered_which, given), YES_OR_NO)
    return after(messages.MUST_VERIFY, _next_question(context, given))


async def try_reference(context: TurnContext) -> bool | None:
    """Whether a reference in the customer's words opened a record. None if they gave none."""
    if (key := statements.reference_in(context.text)) is None:
        return None
    await context.commit()
    if opened := await context.conversation.step_up.check_reference(key):
        context.conversation.records.opened.append(opened)
    return opened is not None


def only_offers_details(context: TurnContext, name: str) -> bool:
    """The words hold a name and something to check it by, and no other business."""
    return _with_details(_Given(name), "details", context) != _Given(name) and only_introduces(
        context.text, name, details=True
    )


async def take_details(context: TurnContext) -> Outcome:
    return await _answered(_Given(), "details", context)


async def _answered_which(given: _Given, context: TurnContext) -> Outcome:
    """Yes unlocks nothing."""
    if outcome := await _answered(replace(given, misses=1), "details", context):
        return outcome
    return None if yes_or_no(context.text) is None else after(messages.OKAY, _next_question(context, given))


def _next_question(context: TurnContext, given: _Given) -> ScriptedReply:
    notifier, number = context.conversation.notifier, context.conversation.own("phone")
    if given.name is None:
        return ScriptedReply(messages.FULL_NAME, partial(_answered, given, "name"), NAME)
    if is_first_name_alone(given.name) and not given.surname_asked:
        return ScriptedReply(messages.SURNAME, partial(_answered, replace(given, surname_asked=True), "surname"), NAME)
    if number and _can_text(context, number) and not given.own_number_declined:
        return ScriptedReply(messages.CODE_TO_THIS_NUMBER, partial(_answered, given, "own number"), YES_OR_NO)
    if notifier.sms or notifier.email:
        ways = " or ".join(
            way for way, sender in (("mobile number", notifier.sms), ("e-mail address", notifier.email)) if sender
        )
        question = f"What's your {ways}? I'll send you a code."
        return ScriptedReply(
            question,
            partial(_answered, given, "address"),
            Expectation(Answer.DIGITS if notifier.sms else Answer.SPELLING),
        )
    if given.postcode is None:
        return ScriptedReply(messages.ASK_POSTCODE, partial(_answered, given, "postcode"), Expectation(Answer.SPELLING))
    return ScriptedReply(messages.ASK_REFERENCE, partial(_answered, given, "reference"), Expectation(Answer.DIGITS))


async def _answered(given: _Given, asked: str, context: TurnContext) -> Outcome:
    """Whatever was asked, take all that the answer holds."""
    heard = _with_details(given, asked, context)
    if heard.address is None and (opened := await try_reference(context)) is not None:
        if not opened:
            return after(messages.NO_SUCH_REFERENCE, _next_question(context, heard))
        context.state.pending_call = PendingToolCall(context.text, "look_up_records")
        return ResumePending(messages.THANKS)
    if heard == given:
        return _not_an_answer(given, asked, context)
    await context.commit()
    conversation = context.conversation
    if heard.name:
        conversation.identity.claim(heard.name, spoken=conversation.spoken)
        if heard.postcode and (heard.name, heard.postcode) != (given.name, given.postcode):
            await conversation.step_up.check_postcode(heard.name, heard.postcode)
    if conversation.identity.decide().customer_id:
        return _verified(context)
    if heard.name and heard.address and (not is_first_name_alone(heard.name) or heard.surname_asked):
        return await _send_code(heard, heard.name, heard.address, context)
    lead = messages.NOT_ENOUGH if heard.postcode != given.postcode and heard.name else messages.THANKS
    return after(lead, _next_question(context, replace(heard, misses=0)))


def _with_details(given: _Given, asked: str, context: TurnContext) -> _Given:
    text, country = context.text, context.conversation.definition.country
    name = name_given(text, asked=asked in ("name", "surname"))
    if name and asked == "surname" and " " not in name:
        name = f"{given.name} {name}"
    own_number = yes_or_no(text) if asked == "own number" else None
    phone = None if statements.reference_in(text) and "ref" in text.lower() else phone_in(text, country)
    if phone is None and (own_number or statements.means_this_number(text)):
        phone = context.conversation.own("phone")
    email = email_in(text)
    return replace(
        given,
        name=name or given.name,
        address=Identifier("email", email) if email else Identifier("phone", phone) if phone else given.address,
        postcode=(None if email else postcode_in(text, country)) or given.postcode,
        own_number_declined=given.own_number_declined or own_number is False,
    )


def _not_an_answer(given: _Given, asked: str, context: TurnContext) -> Outcome:
    """A mumble gets the question once more. A change of subject goes to the brain."""
    if statements.gives_up(context.text):
        return ScriptedReply(
            messages.CANNOT_VERIFY if asked == "reference" else f"{messages.OKAY} {messages.ANYTHING_ELSE}"
        )
    if given.misses or not (digits_in(context.text) or len(context.text.split()) <= _SHORT_ANSWER_WORDS):
        return None
    return after(messages.NOT_HEARD, _next_question(context, replace(given, misses=1)))


def _can_text(context: TurnContext, number: str) -> bool:
    definition = context.conversation.definition
    reachable = definition.phone.may_reach(number, definition.country) and not is_landline(number)
    return reachable and context.conversation.notifier.can_send_to(number)


async def _send_code(given: _Given, name: str, address: Identifier, context: TurnContext) -> Outcome:
    notifier = context.conversation.notifier
    if not (_can_text(context, address.value) if address.kind == "phone" else notifier.can_send_to(address.value)):
        refusal = messages.NOT_A_MOBILE if address.kind == "phone" else "I can't send e-mail from here."
        return after(refusal, _next_question(context, replace(given, address=None, own_number_declined=True)))
    await context.commit()
    if code := await context.conversation.step_up.make_code(ClaimedName(name, context.conversation.spoken), address):
        text = f"Your verification code is {code}. It lasts {CODE_LIFE_S // 60} minutes. Tell it to nobody else."
        notifier.send(address.value, text, "Your verification code")
    return ScriptedReply(messages.CODE_SENT, partial(_answered_code, replace(given, misses=0)), CODE)


async def _answered_code(given: _Given, context: TurnContext) -> Outcome:
    again = partial(ScriptedReply, then=partial(_answered_code, given), expecting=CODE)
    digits = digits_in(context.text)
    codes = [run for run in (digits, *digit_runs(context.text)) if len(run) == CODE_DIGITS]
    if codes:
        context.secret = True
        await context.commit()
        return (
            _code_passed(given, context)
            if await context.conversation.step_up.check_code(codes[-1])
            else again(messages.CODE_WRONG)
        )
    if given.name and given.address and statements.wants_new_code(context.text):
        return await _send_code(given, given.name, given.address, context)
    if statements.asks_to_wait(context.text):
        return again(messages.WAITING_FOR_CODE)
    if _with_details(given, "details", context) != given or statements.reference_in(context.text):
        return await _answered(replace(given, address=None), "details", context)
    context.secret = bool(digits)
    if digits:
        return again(messages.CODE_LENGTH)
    if statements.gives_up(context.text):
        return ScriptedReply(f"{messages.OKAY} {messages.ANYTHING_ELSE}")
    if (
        len(context.text.split()) <= _SHORT_ANSWER_WORDS
        and (name := name_given(context.text, asked=True))
        and " " in name
    ):
        return await _answered(replace(given, name=None), "name", context)
    return None


def _code_passed(given: _Given, context: TurnContext) -> Outcome:
    """Only now may the questions depend on who is on file: whoever hears them holds that customer's mobile."""
    if holder := context.conversation.step_up.like_name:
        if not holder.name_heard:
            return after(
                messages.THANKS, ScriptedReply(messages.SPELL_NAME, partial(_answered_spelling, given, 1), SPELLING)
            )
        question = f"Did you ring us yourself {on_day(holder.created_at, context.now)}?"
        return after(
            messages.THANKS, yes_no(question, partial(_rang, given), saying(ScriptedReply(messages.CANNOT_VERIFY)))
        )
    if context.conversation.identity.decide().customer_id:
        return _verified(context)
    if given.address and given.address.kind == "email" and given.postcode is None:
        ask = ScriptedReply(messages.ASK_POSTCODE, partial(_answered_postcode, given, 1), Expectation(Answer.SPELLING))
        return after(messages.THANKS, ask)
    return ScriptedReply(messages.CANNOT_VERIFY)


async def _answered_spelling(given: _Given, tries: int, context: TurnContext) -> Outcome:
    holder = context.conversation.step_up.like_name
    if holder is None or statements.gives_up(context.text):
        return ScriptedReply(messages.CANNOT_VERIFY)
    if any(is_name(name, holder.name) for name in names_spelled(context.text, given.name or "")):
        return await _name_settled(replace(given, name=holder.name), context)
    if tries > 1:
        return ScriptedReply(messages.CANNOT_VERIFY)
    return after(
        messages.NOT_HEARD, ScriptedReply(messages.SPELL_NAME, partial(_answered_spelling, given, 2), SPELLING)
    )


async def _rang(given: _Given, context: TurnContext) -> Outcome:
    """The name on file is as it was heard on their first call, so that call is all that can tell them apart."""
    holder = context.conversation.step_up.like_name
    outcome = await _name_settled(given, context)
    pack = context.conversation.identity.verified_pack()
    if holder and pack and (filed := [each for each in pack.unconfirmed if each.filed]):
        await own(filed[-1], True, context)
    return outcome


async def _name_settled(given: _Given, context: TurnContext) -> Outcome:
    await context.commit()
    await context.conversation.step_up.accept_name()
    if given.name and given.postcode:
        await context.conversation.step_up.check_postcode(given.name, given.postcode)
    return _code_passed(given, context)


async def _answered_postcode(given: _Given, tries: int, context: TurnContext) -> Outcome:
    if (postcode := postcode_in(context.text, context.conversation.definition.country)) and given.name:
        await context.commit()
        await context.conversation.step_up.check_postcode(given.name, postcode)
        if context.conversation.identity.decide().customer_id:
            return _verified(context)
    if tries > 1:
        return ScriptedReply(messages.CANNOT_VERIFY) if postcode else None
    again = partial(_answered_postcode, given, tries + 1)
    return ScriptedReply(f"That didn't match. {messages.ASK_POSTCODE}", again, Expectation(Answer.SPELLING))


def _verified(context: TurnContext) -> ResumePending:
    context.follow_up = True
    return ResumePending(messages.VERIFIED)
