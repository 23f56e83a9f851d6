import asyncio
import json
import socket
import time

import pytest
import uvicorn
from fastapi import FastAPI
from joserfc import jwt
from joserfc.jwk import OctKey
from websockets.asyncio.client import connect

from adapters.web.chat.socket import webchat_routes
from adapters.web.settings import BrowserSettings
from sameline.testing.callers.chat import ChatRefused, ChatVisitor


@pytest.fixture
async def url(firm):
    app = FastAPI()
    app.include_router(webchat_routes(firm.node, lambda tenant: BrowserSettings()))
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
    serving = asyncio.create_task(server.serve([listener]))
    yield f"ws://127.0.0.1:{listener.getsockname()[1]}/v1/{firm.tenant}/chat"
    server.should_exit = True
    await serving


def token(firm, secret="s" * 40, **claims):
    claims = {"sub": "c1", "aud": firm.tenant, "exp": int(time.time()) + 60} | claims
    return jwt.encode({"alg": "HS256"}, {k: v for k, v in claims.items() if v is not None}, OctKey.import_key(secret))


async def test_deltas_add_up_to_each_reply(firm, url):
    async with ChatVisitor(url, token(firm)) as visitor:
        reply = await visitor.say("What was my quote?")
    assert "zebrawood" in reply
    assert [each["type"] for each in visitor.received if each["type"] != "delta"] == ["ready", "reply", "reply"]
    assert "".join(each["text"] for each in visitor.received if each["type"] == "delta") == visitor.greeting + reply


async def test_a_bad_token_is_refused_with_its_cause(firm, url):
    for bad, cause in [
        (token(firm, exp=int(time.time()) - 1), "expired"),
        (token(firm, exp=None), "expiry"),
        (token(firm, exp=time.time() * 1000), "seconds"),
        (token(firm, aud="another"), "audience"),
        (token(firm, sub=None), "names no customer"),
        (token(firm, "x" * 40), "signed"),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiJjMSJ9.", "signed"),
        ("\ud7ff.?", "signed"),
    ]:
        with pytest.raises(ChatRefused, match=cause):
            await ChatVisitor(url, bad).__aenter__()


async def test_a_malformed_message_is_refused_and_disturbs_no_conversation(url):
    async def next_of(socket, *kinds):
        while (message := json.loads(await socket.recv()))["type"] not in kinds:
            pass
        return message

    async with ChatVisitor(url) as bystander, connect(url, proxy=None) as socket:
        await socket.send('{"type": "message", "text": "Hi"}')
        assert "hello" in (await next_of(socket, "error", "reply"))["message"]
        await socket.send('{"type": "hello", "token": null}')
        await next_of(socket, "reply")
        for bad, cause in [
            ("not json", "JSON"),
            (b"\xff\x00", "JSON"),
            ("[" * 100_000, "JSON"),
            ('{"type": "shout"}', "type"),
            ('{"type": "message", "text": 5}', "text"),
            ('{"type": "message", "text": " "}', "empty"),
            (json.dumps({"type": "message", "text": "a" * 4001}), "4,000"),
            ('{"type": "hello"}', "already"),
        ]:
            await socket.send(bad)
            assert cause in (await next_of(socket, "error", "reply"))["message"]
        await socket.send(json.dumps({"type": "message", "text": "Do you deliver?\0"}))
        assert (await next_of(socket, "reply"))["text"] == await bystander.say("Do you deliver?")
