"""Shaping a reply for what its channel can do.

A screen takes the reply as it is. A text channel gets cards, files and choices as words and links. A phone gets the
words, and an offer to text the links.
"""

import re
from collections.abc import Sequence
from functools import partial

from agent.flows import consent
from agent.flows.yes_no import after, saying, yes_no
from agent.language.en import messages, statements
from agent.language.en.phones import phone_in
from agent.reply import Answer, Expectation, Link, Reply
from agent.state import Outcome, ScriptedReply, TurnContext
from memory.customers import attempt_limits
from memory.customers.identifiers import is_landline

OFFER_LINK = "Shall I text you the link?"
OFFER_LINKS = "Shall I text you the links?"
ASK_WHERE = "Which mobile number shall I text?"
ON_ITS_WAY = "It's on its way."
TOO_MANY_TEXTS = "Sorry, I can't send any more texts just now."
MAX_TEXTED_CHARACTERS = 1600

_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)'\]]")


def as_text(reply: Reply) -> str:
    """For messaging and e-mail. Nothing that the text already holds is repeated."""
    cards = ["\n".join(filter(None, (card.title, card.text, card.url))) for card in reply.cards]
    shown = {*_URL.findall(reply.text), *(card.url for card in reply.cards)}
    links = "\n".join(_written(link) for link in _links(reply) if link.url not in shown)
    return "\n\n".join(filter(None, (reply.text.strip(), *cards, links, _choices(reply))))


def for_phone(context: TurnContext, said: str, *, asked: bool) -> ScriptedReply | None:
    """What must follow `said` where there is no screen. `asked`: it asks for a detail, so no question is added."""
    parts = context.attachments
    reply = Reply(
        said,
        links=(*(link for part in parts for link in part.links), *map(Link, _URL.findall(said))),
        cards=tuple(card for part in parts for card in part.cards),
        files=tuple(file for part in parts for file in part.files),
        choices=tuple(choice for part in parts for choice in part.choices),
    )
    told = [text for card in reply.cards for text in (card.title, card.text) if text and text not in said]
    text = " ".join(filter(None, (*map(_sentence, told), _choices(reply))))
    links = _links(reply)
    if links and context.conversation.notifier.sms and not (asked or reply.choices or context.action):
        offer = OFFER_LINK if len(links) == 1 else OFFER_LINKS
        return after(text, yes_no(offer, partial(_accepted, links), saying(_done(messages.OKAY))))
    return ScriptedReply(text) if text else None


def _links(reply: Reply) -> list[Link]:
    """Each address once, under the first title that it was given."""
    links = [
        *(Link(card.url, card.title) for card in reply.cards if card.url),
        *reply.links,
        *(Link(file.url, file.name) for file in reply.files),
    ]
    return [link for at, link in enumerate(links) if link.url not in (earlier.url for earlier in links[:at])]


def _written(link: Link) -> str:
    return f"{link.title}: {link.url}" if link.title else link.url


def _choices(reply: Reply) -> str:
    if all(choice.casefold() in reply.text.casefold() for choice in reply.choices):
        return ""
    *others, last = reply.choices
    return f"You can say: {', '.join(others)}{' or ' if others else ''}{last}."


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _done(lead: str) -> ScriptedReply:
    return ScriptedReply(f"{lead} {messages.ANYTHING_ELSE}")


async def _accepted(links: Sequence[Link], context: TurnContext) -> Outcome:
    conversation = context.conversation
    known = (
        phone_in(context.text, conversation.definition.country),
        conversation.identity.mobile,
        conversation.own("phone"),
    )
    if number := next((number for number in known if number and _can_text(context, number)), None):
        return await _text(links, number, context)
    return ScriptedReply(ASK_WHERE, partial(_given_number, links), Expectation(Answer.DIGITS))


async def _given_number(links: Sequence[Link], context: TurnContext) -> Outcome:
    if (number := phone_in(context.text, context.conversation.definition.country)) is None:
        return _done(messages.OKAY) if statements.gives_up(context.text) else None
    return await _text(links, number, context) if _can_text(context, number) else _done(messages.NOT_A_MOBILE)


def _can_text(context: TurnContext, number: str) -> bool:
    definition = context.conversation.definition
    return definition.phone.may_reach(number, definition.country) and not is_landline(number)


async def _text(links: Sequence[Link], number: str, context: TurnContext) -> Outcome:
    conversation = context.conversation
    await context.commit()
    limits = dict.fromkeys((number, f"conversation:{conversation.recorder.id}"), attempt_limits.PER_PERSON)
    async with conversation.memory.transaction() as tx:
        if await attempt_limits.take(tx, "link", limits) is None:
            return _done(TOO_MANY_TEXTS)
    texts = [""]
    for line in map(_written, links):
        if len(texts[-1]) + len(line) >= MAX_TEXTED_CHARACTERS:
            texts.append("")
        texts[-1] += f"{line}\n"
    for text in filter(None, texts):
        conversation.notifier.send(number, text.strip())
    conversation.recorder.note("links_texted", links=len(links))
    return after(ON_ITS_WAY, consent.follow_up(context) or ScriptedReply(messages.ANYTHING_ELSE))
