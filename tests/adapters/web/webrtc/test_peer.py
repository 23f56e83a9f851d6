import asyncio

from adapters.web.settings import BrowserSettings
from adapters.web.webrtc.peer import Peer


async def test_hanging_up_does_not_wait_for_a_relay_that_has_gone(monkeypatch):
    peer, relay_answers, closed = Peer(BrowserSettings()), asyncio.Event(), asyncio.Event()
    close = peer.connection.close

    async def close_slowly():
        await relay_answers.wait()
        await close()
        closed.set()

    monkeypatch.setattr(peer.connection, "close", close_slowly)
    async with asyncio.timeout(60):
        await peer.close()
        assert not await peer.connected()
        relay_answers.set()
        await closed.wait()
    assert peer.connection.connectionState == "closed"
