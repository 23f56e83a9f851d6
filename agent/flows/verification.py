"""Stepping up: a name, then a number or an address, then the code that was sent there."""

from dataclasses import dataclass, replace
from functools import partial

from agent.flows.consent import own
from agent.flows.yes_no import after, saying, yes_no
from agent.language.en import messages, statements
from agent.language.en.digits import digit_runs, digits_in
from agent.language.en.emails import email_in
from agent.language.en.phones import phone_in
from agent.language.en.postcodes import postcode_in
from agent.language.en.yes_no import yes_or_no
from agent.reply import Answer, Expectation
from agent.state import YES_OR_NO, Errand, Outcome, Resume, Say, Scene
from memory import gate
from memory.customers.identifiers import Identifier, is_landline
from memory.live.identity import Claim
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


def ask_to_verify(scene: Scene) -> Say:
    identity = scene.visit.identity
    decision = identity.decide()
    if decision.reason == "store_down":
        return Say(messages.STORE_DOWN)
    if decision.reason != "below_threshold":
        return Say(messages.CANNOT_VERIFY)
    given = _Given(name=identity.claims[-1].name if identity.claims else None)
    pack = identity.packs.get(gate.may_ask_about(decision, identity.evidence, scene.now) or "")
    record = (
        next((head for head in pack.records if statements.names_kind(scene.text, head.kind)), None) if pack else None
    )
    if record and scene.state.first_time("verifying question"):
        question = f"Is this about the {record.kind} from {short_day(record.created_at, scene.now)}?"
        return Say(f"{messages.MUST_VERIFY} {question}", partial(_answered_which, given), YES_OR_NO)
    return after(messages.MUST_VERIFY, _next_question(scene, given))


async def try_reference(scene: Scene) -> bool | None:
    """Whether a reference in the customer's words opened a record. None if they gave none."""
    if (key := statements.reference_in(scene.text)) is None:
        return None
    await scene.commit()
    if opened := await scene.visit.checks.check_reference(key):
        scene.visit.records.opened.append(opened)
    return opened is not None


def only_offers_details(scene: Scene, name: str) -> bool:
    """The words hold a name and something to check it by, and no other business."""
    return _with_details(_Given(name), "details", scene) != _Given(name) and statements.only_introduces(
        scene.text, name, details=True
    )


async def take_details(scene: Scene) -> Outcome:
    return await _answered(_Given(), "details", scene)


async def _answered_which(given: _Given, scene: Scene) -> Outcome:
    """Yes unlocks nothing."""
    if outcome := await _answered(replace(given, misses=1), "details", scene):
        return outcome
    return None if yes_or_no(scene.text) is None else after(messages.OKAY, _next_question(scene, given))


def _next_question(scene: Scene, given: _Given) -> Say:
    courier, number = scene.visit.courier, scene.visit.own("phone")
    if given.name is None:
        return Say(messages.FULL_NAME, partial(_answered, given, "name"), NAME)
    if is_first_name_alone(given.name) and not given.surname_asked:
        return Say(messages.SURNAME, partial(_answered, replace(given, surname_asked=True), "surname"), NAME)
    if number and _can_text(scene, number) and not given.own_number_declined:
        return Say(messages.CODE_TO_THIS_NUMBER, partial(_answered, given, "own number"), YES_OR_NO)
    if courier.sms or courier.email:
        ways = " or ".join(
            way for way, sender in (("mobile number", courier.sms), ("e-mail address", courier.email)) if sender
        )
        question = f"What's your {ways}? I'll send you a code."
        return Say(
            question,
            partial(_answered, given, "address"),
            Expectation(Answer.DIGITS if courier.sms else Answer.SPELLING),
        )
    if given.postcode is None:
        return Say(messages.ASK_POSTCODE, partial(_answered, given, "postcode"), Expectation(Answer.SPELLING))
    return Say(messages.ASK_REFERENCE, partial(_answered, given, "reference"), Expectation(Answer.DIGITS))


async def _answered(given: _Given, asked: str, scene: Scene) -> Outcome:
    """Whatever was asked, take all that the answer holds."""
    heard = _with_details(given, asked, scene)
    if heard.address is None and (opened := await try_reference(scene)) is not None:
        if not opened:
            return after(messages.NO_SUCH_REFERENCE, _next_question(scene, heard))
        scene.state.errand = Errand(scene.text, "look_up_records")
        return Resume(messages.THANKS)
    if heard == given:
        return _not_an_answer(given, asked, scene)
    await scene.commit()
    visit = scene.visit
    if heard.name:
        visit.identity.claim(heard.name, spoken=visit.spoken)
        if heard.postcode and (heard.name, heard.postcode) != (given.name, given.postcode):
            await visit.checks.check_postcode(heard.name, heard.postcode)
    if visit.identity.decide().customer_id:
        return _verified(scene)
    if heard.name and heard.address and (not is_first_name_alone(heard.name) or heard.surname_asked):
        return await _send_code(heard, heard.name, heard.address, scene)
    lead = messages.NOT_ENOUGH if heard.postcode != given.postcode and heard.name else messages.THANKS
    return after(lead, _next_question(scene, replace(heard, misses=0)))


def _with_details(given: _Given, asked: str, scene: Scene) -> _Given:
    text, country = scene.text, scene.visit.definition.country
    name = statements.name_given(text, asked=asked in ("name", "surname"))
    if name and asked == "surname" and " " not in name:
        name = f"{given.name} {name}"
    own_number = yes_or_no(text) if asked == "own number" else None
    phone = None if statements.reference_in(text) and "ref" in text.lower() else phone_in(text, country)
    if phone is None and (own_number or statements.means_this_number(text)):
        phone = scene.visit.own("phone")
    email = email_in(text)
    return replace(
        given,
        name=name or given.name,
        address=Identifier("email", email) if email else Identifier("phone", phone) if phone else given.address,
        postcode=(None if email else postcode_in(text, country)) or given.postcode,
        own_number_declined=given.own_number_declined or own_number is False,
    )


def _not_an_answer(given: _Given, asked: str, scene: Scene) -> Outcome:
    """A mumble gets the question once more. A change of subject goes to the brain."""
    if statements.gives_up(scene.text):
        return Say(messages.CANNOT_VERIFY if asked == "reference" else f"{messages.OKAY} {messages.ANYTHING_ELSE}")
    if given.misses or not (digits_in(scene.text) or len(scene.text.split()) <= _SHORT_ANSWER_WORDS):
        return None
    return after(messages.NOT_HEARD, _next_question(scene, replace(given, misses=1)))


def _can_text(scene: Scene, number: str) -> bool:
    definition = scene.visit.definition
    reachable = definition.phone.may_reach(number, definition.country) and not is_landline(number)
    return reachable and scene.visit.courier.can_send_to(number)


async def _send_code(given: _Given, name: str, address: Identifier, scene: Scene) -> Outcome:
    courier = scene.visit.courier
    if not (_can_text(scene, address.value) if address.kind == "phone" else courier.can_send_to(address.value)):
        refusal = messages.NOT_A_MOBILE if address.kind == "phone" else "I can't send e-mail from here."
        return after(refusal, _next_question(scene, replace(given, address=None, own_number_declined=True)))
    await scene.commit()
    if code := await scene.visit.checks.make_code(Claim(name, scene.visit.spoken), address):
        text = f"Your verification code is {code}. It lasts {CODE_LIFE_S // 60} minutes. Tell it to nobody else."
        courier.send(address.value, text, "Your verification code")
    return Say(messages.CODE_SENT, partial(_answered_code, replace(given, misses=0)), CODE)


async def _answered_code(given: _Given, scene: Scene) -> Outcome:
    again = partial(Say, then=partial(_answered_code, given), expecting=CODE)
    digits = digits_in(scene.text)
    codes = [run for run in (digits, *digit_runs(scene.text)) if len(run) == CODE_DIGITS]
    if codes:
        scene.secret = True
        await scene.commit()
        return (
            _code_passed(given, scene) if await scene.visit.checks.check_code(codes[-1]) else again(messages.CODE_WRONG)
        )
    if given.name and given.address and statements.wants_new_code(scene.text):
        return await _send_code(given, given.name, given.address, scene)
    if statements.asks_to_wait(scene.text):
        return again(messages.WAITING_FOR_CODE)
    if _with_details(given, "details", scene) != given or statements.reference_in(scene.text):
        return await _answered(replace(given, address=None), "details", scene)
    scene.secret = bool(digits)
    if digits:
        return again(messages.CODE_LENGTH)
    if statements.gives_up(scene.text):
        return Say(f"{messages.OKAY} {messages.ANYTHING_ELSE}")
    if (
        len(scene.text.split()) <= _SHORT_ANSWER_WORDS
        and (name := statements.name_given(scene.text, asked=True))
        and " " in name
    ):
        return await _answered(replace(given, name=None), "name", scene)
    return None


def _code_passed(given: _Given, scene: Scene) -> Outcome:
    """Only now may the questions depend on who is on file: whoever hears them holds that customer's mobile."""
    if holder := scene.visit.checks.like_name:
        if not holder.name_heard:
            return after(messages.THANKS, Say(messages.SPELL_NAME, partial(_answered_spelling, given, 1), SPELLING))
        question = f"Did you ring us yourself {on_day(holder.created_at, scene.now)}?"
        return after(messages.THANKS, yes_no(question, partial(_rang, given), saying(Say(messages.CANNOT_VERIFY))))
    if scene.visit.identity.decide().customer_id:
        return _verified(scene)
    if given.address and given.address.kind == "email" and given.postcode is None:
        ask = Say(messages.ASK_POSTCODE, partial(_answered_postcode, given, 1), Expectation(Answer.SPELLING))
        return after(messages.THANKS, ask)
    return Say(messages.CANNOT_VERIFY)


async def _answered_spelling(given: _Given, tries: int, scene: Scene) -> Outcome:
    holder = scene.visit.checks.like_name
    if holder is None or statements.gives_up(scene.text):
        return Say(messages.CANNOT_VERIFY)
    if any(is_name(name, holder.name) for name in statements.names_spelled(scene.text, given.name or "")):
        return await _name_settled(replace(given, name=holder.name), scene)
    if tries > 1:
        return Say(messages.CANNOT_VERIFY)
    return after(messages.NOT_HEARD, Say(messages.SPELL_NAME, partial(_answered_spelling, given, 2), SPELLING))


async def _rang(given: _Given, scene: Scene) -> Outcome:
    """The name on file is as it was heard on their first call, so that call is all that can tell them apart."""
    holder = scene.visit.checks.like_name
    outcome = await _name_settled(given, scene)
    pack = scene.visit.identity.verified_pack()
    if holder and pack and (filed := [each for each in pack.unconfirmed if each.filed]):
        await own(filed[-1], True, scene)
    return outcome


async def _name_settled(given: _Given, scene: Scene) -> Outcome:
    await scene.commit()
    await scene.visit.checks.accept_name()
    if given.name and given.postcode:
        await scene.visit.checks.check_postcode(given.name, given.postcode)
    return _code_passed(given, scene)


async def _answered_postcode(given: _Given, tries: int, scene: Scene) -> Outcome:
    if (postcode := postcode_in(scene.text, scene.visit.definition.country)) and given.name:
        await scene.commit()
        await scene.visit.checks.check_postcode(given.name, postcode)
        if scene.visit.identity.decide().customer_id:
            return _verified(scene)
    if tries > 1:
        return Say(messages.CANNOT_VERIFY) if postcode else None
    again = partial(_answered_postcode, given, tries + 1)
    return Say(f"That didn't match. {messages.ASK_POSTCODE}", again, Expectation(Answer.SPELLING))


def _verified(scene: Scene) -> Resume:
    scene.follow_up = True
    return Resume(messages.VERIFIED)
