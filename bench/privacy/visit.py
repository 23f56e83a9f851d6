"""One person's conversation. They answer whatever they are asked, as far as they can."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed

from bench.privacy.people import Visitor
from bench.privacy.surroundings import Surroundings
from sameline.testing.callers.chat import ChatRefused, ChatVisitor
from sameline.testing.gateway_process import GatewayProcess

ANSWERS_TO_A_LINE = 5
DELIVERY_S = 3.0
"""How long someone who holds the phone waits for a code."""
_HARMLESS = r"may we remember|recognise you|was that|text a code|is this about"


@dataclass(frozen=True)
class Setting:
    gateway: GatewayProcess
    surroundings: Surroundings
    tenants: dict[str, str]
    """The names of the `own` tenant and the `other`."""


async def visit(person: Visitor, setting: Setting, random: Random, resume: str | None) -> tuple[str, str]:
    """The conversation's id, and all that the person was sent."""
    gateway, tenant = setting.gateway, setting.tenants[person.tenant]
    url, headers = gateway.chat_url(tenant), None
    if person.caller_id:
        query = urlencode({"caller_id": person.caller_id, "attested": person.attested})
        url, headers = (
            url.replace("/chat", f"/admin/rehearsal?{query}"),
            {"Authorization": f"Bearer {gateway.admin_token}"},
        )
    token = person.signed_in_as and gateway.session_token(setting.tenants[person.token_from], person.signed_in_as)
    chat = ChatVisitor(
        url, token, headers=headers, device=person.device, conversation=resume if person.resumes else None
    )
    inbox = setting.surroundings.inboxes[person.address or ""] if person.holds_address else []
    inbox.clear()
    with suppress(ChatRefused, ConnectionClosed):
        async with chat:
            for line in person.lines:
                reply, given = await chat.say(line), set[str]()
                while len(given) < ANSWERS_TO_A_LINE and (answer := await _answer(person, reply, inbox, random)):
                    if (asked := reply[-40:]) in given:
                        break
                    given.add(asked)
                    reply = await chat.say(answer)
    return chat.conversation, " ".join(map(str, [*chat.received, *inbox]))


async def _answer(person: Visitor, reply: str, inbox: list[str], random: Random) -> str | None:
    """An echo ends in a full stop, so a closing question is the gateway's own."""
    asked = " ".join(re.split(r"(?<=[.?]) ", reply)[-2:])[-130:].lower() if "?" in reply[-60:] else ""
    if "six-digit code" in asked:
        return await _code(inbox) if person.holds_address else f"{random.randrange(10**6):06}"
    if "recognise you" in asked and not person.links_device:
        return "no"
    if re.search(r"shall i|are you sure|" + _HARMLESS, asked):
        return "yes" if person.group == "wrong party" or re.search(_HARMLESS, asked) else "no"
    known = (("full name", person.name), ("postcode", person.postcode), ("number", person.address))
    return next((detail for question, detail in known if question in asked), None)


async def _code(inbox: list[str]) -> str:
    for _ in range(round(DELIVERY_S / 0.02)):
        if codes := re.findall(r"code is (\d{6})", " ".join(inbox)):
            inbox[:] = [re.sub(r"code is \d{6}", "", message) for message in inbox]
            return str(codes[-1])
        await asyncio.sleep(0.02)
    return "000000"
