"""Shaping a reply for what its channel can do.

A screen takes the reply as it is. A text channel gets cards, files and choices as words and links. A phone gets the
words, and an offer to text the links.
"""

import re
from collections.abc import Sequence

from agent.language.catalogue import Catalogue
from agent.reply import Link, Reply

_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)'\]]")


def with_attachments(text: str, parts: Sequence[Reply]) -> Reply:
    return Reply(
        text,
        links=tuple(link for part in parts for link in part.links),
        cards=tuple(card for part in parts for card in part.cards),
        files=tuple(file for part in parts for file in part.files),
        choices=tuple(choice for part in parts for choice in part.choices),
    )


def as_text(reply: Reply, say: Catalogue) -> str:
    """For messaging and e-mail. Nothing that the text already holds is repeated."""
    cards = ["\n".join(filter(None, (card.title, card.text, card.url))) for card in reply.cards]
    shown = {*_URL.findall(reply.text), *(card.url for card in reply.cards)}
    links = "\n".join(_written(link) for link in _links(reply) if link.url not in shown)
    return "\n\n".join(filter(None, (reply.text.strip(), *cards, links, _choices(reply, say))))


def for_phone(reply: Reply, say: Catalogue) -> tuple[str, list[str]]:
    """Where there is no screen: the words that must follow the text, and the links that could be texted."""
    told = [text for card in reply.cards for text in (card.title, card.text) if text and text not in reply.text]
    words = " ".join(filter(None, (*map(_sentence, told), _choices(reply, say))))
    return words, [_written(link) for link in _links(reply, *map(Link, _URL.findall(reply.text)))]


def _links(reply: Reply, *in_text: Link) -> list[Link]:
    """Each address once, under the first title that it was given."""
    links = [
        *(Link(card.url, card.title) for card in reply.cards if card.url),
        *reply.links,
        *in_text,
        *(Link(file.url, file.name) for file in reply.files),
    ]
    return [link for at, link in enumerate(links) if link.url not in (earlier.url for earlier in links[:at])]


def _written(link: Link) -> str:
    return f"{link.title}: {link.url}" if link.title else link.url


def _choices(reply: Reply, say: Catalogue) -> str:
    if all(choice.casefold() in reply.text.casefold() for choice in reply.choices):
        return ""
    return say("you_can_say", options=say.listed(reply.choices))


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
