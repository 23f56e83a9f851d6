"""Learning who a caller says they are, so that what they ask for is filed under the right customer."""

from functools import partial

from agent.flows.yes_no import after
from agent.language.en import messages, statements
from agent.language.en.digits import digits_in
from agent.language.en.names import name_given, names_spelled
from agent.language.en.phones import phone_in
from agent.language.en.yes_no import yes_or_no
from agent.reply import Answer, Expectation
from agent.state import Outcome, ResumePending, ScriptedReply, TurnContext
from memory.customers.identifiers import is_landline
from memory.text.name_matching import is_name


async def note_name(context: TurnContext, name: str) -> None:
    await context.commit()
    context.conversation.identity.claim(name, spoken=context.conversation.spoken)
    context.conversation.recorder.introduced = True
    if mobile := phone_in(context.text, context.conversation.definition.country):
        context.conversation.identity.mobile = mobile


def missing_introduction(context: TurnContext) -> ScriptedReply | None:
    """Everyone below the threshold is asked the same, so the questions tell nobody who is on file."""
    conversation = context.conversation
    if conversation.identity.decide().customer_id:
        return None
    if not conversation.recorder.introduced and context.state.first_time("name"):
        return ScriptedReply(messages.ASK_NAME, partial(_answered_name, 1), Expectation(Answer.NAME))
    own = conversation.own("phone")
    if not (conversation.identity.mobile or (own and not is_landline(own))) and context.state.first_time("mobile"):
        return ScriptedReply(messages.ASK_MOBILE, partial(_answered_mobile, 1), Expectation(Answer.DIGITS))
    return None


async def _answered_name(tries: int, context: TurnContext) -> Outcome:
    if name := name_given(context.text, asked=True):
        await note_name(context, name)
        return ResumePending(messages.THANKS)
    if _declines(context.text) or (tries > 1 and "?" not in context.text):
        return ResumePending(messages.OKAY)
    if "?" in context.text or statements.gives_up(context.text):
        context.state.asked -= {"name"}
        return None
    return ScriptedReply(
        f"{messages.NOT_HEARD} {messages.ASK_NAME}", partial(_answered_name, 2), Expectation(Answer.NAME)
    )


async def _answered_mobile(tries: int, context: TurnContext) -> Outcome:
    if mobile := phone_in(context.text, context.conversation.definition.country):
        await context.commit()
        context.conversation.identity.mobile = mobile
        return ResumePending(messages.THANKS)
    if tries == 1 and digits_in(context.text):
        again = ScriptedReply("Could you give it again?", partial(_answered_mobile, 2), Expectation(Answer.DIGITS))
        return after("That doesn't sound like a whole number.", again)
    return (
        None
        if "?" in context.text or (statements.gives_up(context.text) and not _declines(context.text))
        else ResumePending(messages.OKAY)
    )


def _declines(text: str) -> bool:
    return yes_or_no(text) is False or "skip" in text.lower()


def ask_who_answered(reason: str) -> ScriptedReply:
    """On a call that the gateway placed. Why it was placed is said only to the right person."""

    async def answered(tries: int, context: TurnContext) -> Outcome:
        identity = context.conversation.identity
        names = names_spelled(context.text, identity.claims[-1].name) if identity.claims else []
        theirs = [name for name in names for pack in identity.packs.values() if is_name(name, pack.name)]
        if name := theirs[0] if theirs else name_given(context.text, asked=True):
            await note_name(context, name)
        if context.conversation.identity.decide().customer_id:
            context.recalled = True
            return ScriptedReply(f"{messages.VERIFIED} {reason or messages.HOW_CAN_I_HELP}")
        if tries == 1 and name and " " in name:
            return ScriptedReply(messages.SPELL_NAME, partial(answered, 2), Expectation(Answer.SPELLING))
        if tries == 1:
            return ScriptedReply(f"Sorry, {messages.FULL_NAME.lower()}", partial(answered, 2), Expectation(Answer.NAME))
        return ScriptedReply(f"{messages.THANKS} {messages.HOW_CAN_I_HELP}")

    return ScriptedReply(messages.WHO_IS_THIS, partial(answered, 1), Expectation(Answer.NAME))
