"""The actions that a flow's task may ask for, by name, and the facts that it may go by."""

from collections.abc import Awaitable, Callable, Mapping

from agent.dialogue.form import Form
from agent.dialogue.state import Situation
from agent.flows import consent, data_rights, hand_off, introduction, links, verification
from agent.flows.usual import given_so_far, said_so_far
from agent.turn_context import Commands, TurnContext
from memory.customers.identifiers import is_landline
from memory.text.relative_days import on_day

_ALL: tuple[Callable[..., Awaitable[Commands]], ...] = (
    introduction.note_introduction,
    introduction.note_who_answered,
    verification.begin_verification,
    verification.check_details,
    verification.check_reference,
    verification.send_code,
    verification.check_code,
    verification.check_spelling,
    verification.accept_first_call,
    consent.consent,
    consent.ownership,
    consent.link,
    data_rights.withdraw,
    data_rights.reset,
    data_rights.forget,
    data_rights.export,
    data_rights.confirm_contact,
    data_rights.replace_contact,
    hand_off.take_message,
    links.accept_links,
    links.text_links,
)
ACTIONS = {action.__name__: action for action in _ALL}


def situation(context: TurnContext, forms: Mapping[str, Form]) -> Situation:
    conversation = context.conversation
    identity, own, like = conversation.identity, conversation.own("phone"), conversation.step_up.like_name
    disclosure = identity.disclose(identity.decide())
    return Situation(
        forms=forms,
        words=context.text,
        said=said_so_far(context),
        given=given_so_far(context, forms, disclosure),
        memory_block=disclosure.block,
        verified=identity.verified_pack() is not None,
        introduced=conversation.recorder.introduced,
        reachable=bool(identity.mobile or identity.email or (own and not is_landline(own))),
        can_text_own_number=bool(own and conversation.can_text(own)),
        can_text=conversation.notifier.sms is not None,
        can_email=conversation.notifier.email is not None,
        like_name=None if like is None else "rang" if like.name_heard else "spell",
        first_call_day=on_day(like.created_at, context.now) if like else "",
    )
