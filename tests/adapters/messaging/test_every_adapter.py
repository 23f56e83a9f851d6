"""What every messaging adapter must do, shown through its provider's own wire format."""

import asyncio
from unittest import mock

import pytest

from memory.errors import StoreUnavailable
from memory.stores.retries import Backoff
from tests.support import messages
from tests.support.messaging import ASK_ECHO, ASK_HOURS, ASK_STORY, GREETING, HOURS, STORY
from tests.support.providers import WIRES


def wires(needing="name"):
    return pytest.mark.parametrize("wire", [each for each in WIRES if getattr(each, needing)], indirect=True)


@pytest.fixture
def wire(request, gateway):
    return request.param(gateway)


@wires()
async def test_a_conversation_is_greeted_once_answered_and_logged_under_its_channel(wire, gateway):
    sender = wire.new_sender()
    assert await wire.ask(sender, ASK_HOURS) == f"{GREETING}\n\n{HOURS}"
    text = f"{ASK_ECHO}: £5 & <b>é</b> 日本 🙂"
    assert await wire.ask(sender, text) == f"You wrote: {text}"
    logged = (
        await gateway.http.get(f"/admin/conversations/{(await gateway.thread(sender))['conversation_id']}")
    ).json()
    assert logged["channel"] == wire.name
    assert [turn["customer"] for turn in logged["turns"]] == ["", ASK_HOURS, text]


@wires()
async def test_a_duplicate_is_acknowledged_and_does_nothing(wire, gateway, providers):
    sender, before = wire.new_sender(), len(gateway.shop.orders)
    statuses = await asyncio.gather(*(wire.post(7, sender, "I'd like a latte") for _ in range(3)))
    assert (await providers.next(sender)).text.endswith("One latte coming up.")
    assert [*statuses, await wire.post(7, sender, "I'd like a latte")] == [wire.stored] * 4
    assert await wire.ask(sender, ASK_HOURS) == HOURS
    assert len(gateway.shop.orders) == before + 1


@wires()
async def test_what_is_forged_oversized_or_no_message_is_not_stored(wire, gateway):
    sender = wire.new_sender()
    assert await wire.post(1, sender, ASK_HOURS, secret="wrong") == 403
    assert await wire.post(1, sender, ("long " * 14 + "\n") * 46_000) == 413
    await wire.unknown_event(sender)
    assert await gateway.thread(sender) is None
    assert await wire.post(1, sender, ASK_HOURS) == wire.stored
    assert (await wire.providers.next(sender)).text.endswith(HOURS)


@wires()
async def test_nothing_is_acknowledged_unless_it_is_stored(wire):
    sender = wire.new_sender()
    with mock.patch("memory.queues.inbox.store", side_effect=StoreUnavailable):
        assert await wire.post(1, sender, ASK_HOURS) == 503
    assert await wire.post(1, sender, ASK_HOURS) == wire.stored
    assert (await wire.providers.next(sender)).text.endswith(HOURS)


@wires()
async def test_an_empty_text_is_told_so_and_a_nul_is_harmless(wire):
    sender = wire.new_sender()
    if wire.name == "webhook":
        assert await wire.post(1, sender, " \n") == 422
    else:
        assert (await wire.ask(sender, " \n")).endswith(messages.EMPTY)
    assert (await wire.ask(sender, f"{ASK_ECHO}\0now")).endswith(f"{ASK_ECHO} now")


@wires()
async def test_cards_links_and_files_become_text(wire):
    assert (await wire.ask(wire.new_sender(), "Show me the brochure")).split("\n\n")[1:] == [
        "Here it is.",
        "Spring range\nTen new blends\nhttps://example.com/spring",
        "Terms: https://example.com/terms\nbrochure.pdf: https://example.com/b.pdf",
    ]


@wires()
async def test_a_long_reply_comes_whole_and_in_order_through_a_passing_failure(wire, providers, monkeypatch):
    monkeypatch.setattr("gateway.messaging.outbox.BACKOFF", Backoff(first_s=0.01, longest_s=1, tries=20))
    sender = wire.new_sender()
    providers.refusals[sender].append((503, {}, {}))
    parts = [await wire.ask(sender, ASK_STORY)]
    while not parts[-1].endswith(STORY[-30:]):
        parts.append((await providers.next(sender)).text)
    assert " ".join(parts).split() == f"{GREETING} {STORY}".split()
    assert all(len(part.encode("utf-16-le")) / 2 <= (wire.max_length or 10**6) for part in parts)
    assert [each.text for each in providers.refused[sender]] == parts[:1]


@wires()
async def test_a_reply_that_is_refused_for_good_is_listed_and_can_be_sent_again(wire, gateway, providers):
    sender = wire.new_sender()
    providers.refusals[sender].append((400, {"message": f"{sender} is unknown"}, {}))
    await wire.say(sender, ASK_HOURS)
    [failed] = await gateway.replies(sender, "failed")
    assert (failed["channel"], failed["attempts"]) == (wire.name, 1)
    assert sender not in failed["error"]
    assert (await gateway.http.post(f"/admin/outbox/{failed['id']}/retry")).status_code == 202
    assert (await providers.next(sender)).text == failed["text"]
    assert (await gateway.http.post(f"/admin/outbox/{failed['id']}/retry")).status_code == 422
    assert (await gateway.http.post("/admin/outbox/nothing/retry")).status_code == 404


@wires("attachments")
async def test_an_attachment_gets_a_civil_answer_and_leaves_the_question_open(wire):
    sender = wire.new_sender()
    assert (await wire.ask(sender, "Can I order a coffee?")).endswith("Latte or mocha?")
    assert await wire.ask(sender, attachment=True) == f"{messages.ATTACHMENT}\n\nYou can say: latte or mocha."
    assert await wire.ask(sender, "mocha", attachment=True) == f"One mocha coming up.\n\n{messages.ATTACHMENT_TOO}"


@wires("voice_notes")
async def test_a_voice_note_is_fetched_and_answered(wire, providers):
    sender = wire.new_sender()
    providers.media[wire.name] = ASK_HOURS.encode()
    assert (await wire.ask(sender, voice_note=wire.name)).endswith(HOURS)
    assert await wire.ask(sender, voice_note="expired") == messages.VOICE_NOTE.format(minutes=2)


async def test_a_channel_without_its_secret_is_off(shop):
    secrets = ("webhook_secret", "events_url", "twilio_auth_token", "whatsapp_app_secret", "telegram_secret_token")
    async with shop.node(**dict.fromkeys(secrets), smtp_listen_port=None) as off:
        for wire in (each(off) for each in WIRES if each.name != "email"):
            assert await wire.post(1, wire.new_sender(), ASK_HOURS, secret="") == 404
