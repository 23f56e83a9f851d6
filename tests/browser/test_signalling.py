"""What Pipecat's clients need: SmallWebRTC signalling, and RTVI on the data channel."""

import httpx2
import pytest

from sameline.testing.callers.webrtc import WebRtcCall
from tests.support.waiting import until

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def url(gateway):
    return f"{gateway.url}/v1/shop/webrtc/offer"


@pytest.fixture
async def http():
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        yield client


async def told(call, kind, words=""):
    async def found():
        return next((each for each in call.messages if each["type"] == kind and words in str(each)), None)

    return await until(found)


async def test_a_call_is_held_through_loss_and_a_new_connection(gateway, url, http, question):
    async with gateway.admin("shop") as admin:
        await admin.put("/customers/caller", json={"name": "Robin Fictional"})
        credentials = {"token": gateway.session_token("shop", "caller")}
        call = WebRtcCall(url, loss=0.02, request_data=credentials)
        # As the JavaScript client does, for a camera and a screen.
        call.connection.addTransceiver("video", "sendrecv")
        call.connection.addTransceiver("video", "sendonly")
        async with call:
            ready = await told(call, "bot-ready")
            assert (ready["label"], ready["id"], ready["data"]["version"]) == ("rtvi-ai", "client-ready", "2.0.0")
            path = f"/conversations/{ready['data']['about']['conversation']}"
            candidate = {"candidate": "candidate:1 1 udp 1 127.0.0.1 9 typ host", "sdp_mid": "0", "sdp_mline_index": 0}
            patch = {"pc_id": call.pc_id, "candidates": [candidate, {"candidate": ""}]}
            assert (await http.patch(url, json=patch)).json() == {"status": "success"}
            assert (await http.patch(url.replace("shop", "heating"), json=patch)).status_code == 404
            assert (await admin.put(f"{path}/takeover")).status_code == 409
            await told(call, "bot-output", "Hello Robin")
            await told(call, "bot-stopped-speaking")

            await call.play(question)
            await told(call, "user-transcription", "opening hours")
            await told(call, "bot-llm-text", "from nine")
            assert call.relay.dropped
            call.tell("ui-event")
            assert (await told(call, "error-response"))["id"] == "ui-event"

            again = WebRtcCall(url)
            again.pc_id = call.pc_id
            async with again:
                again.tell("send-text", content="Show me your lamps")
                assert (await told(again, "server-message", "cards"))["data"]["cards"][0]["title"] == "The reading lamp"
                assert await again.listen(30, quiet_s=0)
                again.tell("disconnect-bot")
                await told(again, "signalling", "peerLeft")
                await again.ended.wait()
        conversation = (await admin.get(path)).json()
    assert (conversation["channel"], conversation["end_reason"]) == ("web_voice", "hang_up")
    assert conversation["turns"][-1]["customer"] == "Show me your lamps"


async def test_an_allowed_site_may_read_the_answer_and_others_are_refused(url, http):
    asking = {"Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": "content-type"}
    allowed = {"Origin": "https://www.shop.test"}
    preflight = await http.options(url, headers=allowed | asking)
    assert "PATCH" in preflight.headers["access-control-allow-methods"]
    for response in (preflight, await http.post(url, headers=allowed, json={})):
        assert response.headers["access-control-allow-origin"] == "https://www.shop.test"
    assert (await http.get(url.replace("offer", "ice"), headers=allowed)).json() == {"iceServers": []}
    for method in ("OPTIONS", "POST", "PATCH"):
        refused = await http.request(method, url.replace("shop", "heating"), headers=allowed)
        assert (refused.status_code, refused.headers.get("access-control-allow-origin")) == (403, None)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"type": "offer"}, 422, "sdp"),
        ({"type": "answer", "sdp": ""}, 422, "type"),
        ({"type": "offer", "sdp": "v=0\r\nm=video 9 UDP/TLS/RTP/SAVPF 96\r\n"}, 422, "audio track"),
        ({"type": "offer", "sdp": "v=0\r\nm=audio 9 RTP/AVP 96\r\na=rtpmap:96 opus/48000/2\r\n"}, 422, "not usable"),
        ({"type": "offer", "sdp": "m=audio opus/48000\n" * 9}, 422, "8 tracks"),
        ({"type": "offer", "sdp": "x" * 200_000}, 413, "128 KiB"),
        ({"type": "offer", "sdp": "", "request_data": {"token": "forged"}}, 401, "HS256"),
    ],
)
async def test_a_bad_offer_is_told_why(url, http, body, status, words):
    response = await http.post(url, json=body)
    assert response.status_code == status
    assert words in response.json()["detail"]
