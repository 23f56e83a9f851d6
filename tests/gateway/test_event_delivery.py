"""Events for the business's own systems, as they arrive at its server."""

import asyncio
import hmac
import json

import httpx2
import pytest
from fastapi import FastAPI, Request, Response

from adapters.events import EventWebhook
from agent import senders
from agent.senders import Notifier
from gateway.channel import PHONE, CallerId
from gateway.event_delivery import posting
from memory.customers.consent import record_consent
from memory.queues.job_queue import JobQueue
from tests.support.firm import MOBILE, signed_in
from tests.support.phone import serving, until


@pytest.fixture
async def receiver(firm):
    app = FastAPI()
    app.state.events, app.state.statuses = [], []

    @app.post("/")
    async def receive(request: Request):
        body = await request.body()
        if request.headers["x-sameline-signature"] == f"sha256={hmac.new(b'secret', body, 'sha256').hexdigest()}":
            app.state.events.append(json.loads(body))
        return Response(status_code=app.state.statuses.pop(0) if app.state.statuses else 200)

    async with serving(app) as url, httpx2.AsyncClient() as client:
        notifier = Notifier(firm.database, firm.tenant, firm, firm, EventWebhook(client, url, "secret"))
        async with JobQueue(firm.database).connected() as queue, posting(queue, {firm.tenant: notifier}):
            yield app.state


async def test_an_ending_names_the_customer_only_if_it_was_them(firm, receiver):
    async with firm.talk(signed_in()) as owner, firm.talk(CallerId(MOBILE), channel=PHONE) as unproved:
        await owner.say("Do you deliver?")
        await unproved.say("I'd like a quote for an oak door", "Jane Fictional")
    await until(lambda: len(receiver.events) == 2)
    endings = {each["conversation"]: (each["event"], each["channel"], each["customer_id"]) for each in receiver.events}
    assert endings == {
        owner.id: ("conversation_ended", "web_chat", "c1"),
        unproved.id: ("conversation_ended", "phone", None),
    }


async def test_a_change_of_consent_is_posted_until_it_is_taken_under_one_id(firm, receiver):
    receiver.statuses.append(503)
    async with firm.memory.transaction() as tx:
        await record_consent(tx, "c1", granted=False, words="Stop.", channel="api")
    await until(lambda: len(receiver.events) == 2)
    first, second = receiver.events
    assert first == second
    assert (first["event"], first["customer_id"], first["granted"]) == ("consent_changed", "c1", False)


async def test_a_message_for_the_staff_outlives_the_node_that_took_it(firm, receiver, monkeypatch):
    monkeypatch.setattr(senders, "FIRST_TRY_S", 1.5)

    async def never_answering(event):
        await asyncio.Event().wait()

    dying = firm.served.notifier
    monkeypatch.setattr(dying, "deliver", never_answering)
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        await call.say("Can I leave a message?", "Ring me about the door")
        await dying.notify("staff@example.org", "Ring them", "A message", call.id)
        await dying.close(0)
    await until(lambda: firm.sent and "message" in [each["event"] for each in receiver.events])
    [message] = [each for each in receiver.events if each["event"] == "message"]
    assert (message["message"], message["contact"], message["conversation"]) == (
        "Ring me about the door",
        MOBILE,
        call.id,
    )
    assert firm.sent == [("staff@example.org", "Ring them")]
