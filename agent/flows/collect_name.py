"""Learning who a caller says they are, so that what they ask for is filed under the right customer."""

from functools import partial

from agent.flows.yes_no import after
from agent.language.en import messages, statements
from agent.language.en.digits import digits_in
from agent.language.en.phones import phone_in
from agent.language.en.yes_no import yes_or_no
from agent.reply import Answer, Expectation
from agent.state import Outcome, Resume, Say, Scene
from memory.customers.identifiers import is_landline
from memory.text.name_matching import is_name


async def note_name(scene: Scene, name: str) -> None:
    await scene.commit()
    scene.visit.identity.claim(name, spoken=scene.visit.spoken)
    scene.visit.journal.introduced = True
    if mobile := phone_in(scene.text, scene.visit.definition.country):
        scene.visit.identity.mobile = mobile


def missing_introduction(scene: Scene) -> Say | None:
    """Everyone below the threshold is asked the same, so the questions tell nobody who is on file."""
    visit = scene.visit
    if visit.identity.decide().customer_id:
        return None
    if not visit.journal.introduced and scene.state.first_time("name"):
        return Say(messages.ASK_NAME, partial(_answered_name, 1), Expectation(Answer.NAME))
    own = visit.own("phone")
    if not (visit.identity.mobile or (own and not is_landline(own))) and scene.state.first_time("mobile"):
        return Say(messages.ASK_MOBILE, partial(_answered_mobile, 1), Expectation(Answer.DIGITS))
    return None


async def _answered_name(tries: int, scene: Scene) -> Outcome:
    if name := statements.name_given(scene.text, asked=True):
        await note_name(scene, name)
        return Resume(messages.THANKS)
    if _declines(scene.text) or (tries > 1 and "?" not in scene.text):
        return Resume(messages.OKAY)
    if "?" in scene.text or statements.gives_up(scene.text):
        scene.state.asked -= {"name"}
        return None
    return Say(f"{messages.NOT_HEARD} {messages.ASK_NAME}", partial(_answered_name, 2), Expectation(Answer.NAME))


async def _answered_mobile(tries: int, scene: Scene) -> Outcome:
    if mobile := phone_in(scene.text, scene.visit.definition.country):
        await scene.commit()
        scene.visit.identity.mobile = mobile
        return Resume(messages.THANKS)
    if tries == 1 and digits_in(scene.text):
        again = Say("Could you give it again?", partial(_answered_mobile, 2), Expectation(Answer.DIGITS))
        return after("That doesn't sound like a whole number.", again)
    return (
        None
        if "?" in scene.text or (statements.gives_up(scene.text) and not _declines(scene.text))
        else Resume(messages.OKAY)
    )


def _declines(text: str) -> bool:
    return yes_or_no(text) is False or "skip" in text.lower()


def ask_who_answered(reason: str) -> Say:
    """On a call that the gateway placed. Why it was placed is said only to the right person."""

    async def answered(tries: int, scene: Scene) -> Outcome:
        identity = scene.visit.identity
        names = statements.names_spelled(scene.text, identity.claims[-1].name) if identity.claims else []
        theirs = [name for name in names for pack in identity.packs.values() if is_name(name, pack.name)]
        if name := theirs[0] if theirs else statements.name_given(scene.text, asked=True):
            await note_name(scene, name)
        if scene.visit.identity.decide().customer_id:
            scene.recalled = True
            return Say(f"{messages.VERIFIED} {reason or messages.HOW_CAN_I_HELP}")
        if tries == 1 and name and " " in name:
            return Say(messages.SPELL_NAME, partial(answered, 2), Expectation(Answer.SPELLING))
        if tries == 1:
            return Say(f"Sorry, {messages.FULL_NAME.lower()}", partial(answered, 2), Expectation(Answer.NAME))
        return Say(f"{messages.THANKS} {messages.HOW_CAN_I_HELP}")

    return Say(messages.WHO_IS_THIS, partial(answered, 1), Expectation(Answer.NAME))
