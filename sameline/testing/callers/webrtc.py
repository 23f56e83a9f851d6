"""A caller in a browser: Pipecat's SmallWebRTC signalling, Opus over SRTP, and RTVI on the data channel."""

import asyncio
import json
import random
import re
import time
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import av
import httpx2
import numpy as np
from aiortc import MediaStreamTrack, RTCBundlePolicy, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.rtp import RtpPacket

from sameline.testing.callers.audio import FRAME_SAMPLES, RATE, Audio
from sameline.testing.callers.call import Call, CallRefused
from sameline.testing.callers.ear import Ear
from sameline.testing.errors import BenchError

LOOPBACK = "127.0.0.1"
_CANDIDATE = re.compile(rf"(a=candidate:\S+ 1 udp \d+ {re.escape(LOOPBACK)}) (\d+)")


class WebRtcCall(Call):
    """For a gateway on this machine with `WEBRTC_ADDRESSES=127.0.0.1`.

    All datagrams pass through a relay, which drops the share `loss` of them each way once the call is up.
    """

    def __init__(self, url: str, loss: float = 0, seed: int = 0, request_data: Mapping[str, str] | None = None):
        super().__init__()
        self.pc_id = ""
        self.messages: list[dict[str, Any]] = []
        """All that has come on the data channel."""
        self.relay = Relay(seed)
        self.connection = RTCPeerConnection(RTCConfiguration([], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
        self._url, self._loss, self._request_data = url, loss, request_data
        self._mouth = _Mouth()
        self._settled = asyncio.Event()
        audio = self.connection.addTransceiver(self._mouth, "sendrecv")
        audio.receiver._RTCRtpReceiver__jitter_buffer = _Earpiece(self.ear)  # type: ignore[attr-defined]
        ice = audio.sender.transport.transport.iceGatherer._connection
        gather = ice.get_component_candidates
        ice.get_component_candidates = lambda component, addresses: gather(component, [LOOPBACK])  # type: ignore[method-assign,assignment,misc]
        self._channel = self.connection.createDataChannel("chat")
        self._channel.on("open", lambda: self.tell("client-ready", version="2.0.0"))
        self._channel.on("message", self._take)
        self.connection.on("connectionstatechange", self._note_state)

    def tell(self, kind: str, **data: object) -> None:
        self._channel.send(json.dumps({"label": "rtvi-ai", "type": kind, "id": kind, "data": data}))

    async def _connect(self) -> None:
        await self.connection.setLocalDescription(await self.connection.createOffer())
        offer = {"sdp": self.connection.localDescription.sdp, "type": "offer", "requestData": self._request_data}
        restart = {"pc_id": self.pc_id, "restart_pc": True} if self.pc_id else {}
        try:
            async with await asyncio.to_thread(httpx2.AsyncClient, timeout=15, trust_env=False) as client:
                response = await client.post(self._url, json=offer | restart)
        except httpx2.HTTPError as error:
            raise CallRefused(f"{self._url} did not take the call: {error!r}") from error
        if not response.is_success:
            raise CallRefused(
                f"{self._url} answered {response.status_code}: {response.text[:300]}", response.status_code
            )
        self.pc_id, sdp = response.json()["pc_id"], response.json()["sdp"]
        if not (candidate := _CANDIDATE.search(sdp)):
            raise CallRefused(f"The answer has no candidate on {LOOPBACK}. Set WEBRTC_ADDRESSES={LOOPBACK}.")
        port = await self.relay.open(int(candidate[2]))
        await self.connection.setRemoteDescription(RTCSessionDescription(_CANDIDATE.sub(rf"\1 {port}", sdp), "answer"))
        await self._settled.wait()
        if self.ended.is_set():
            raise CallRefused("The WebRTC connection failed.")
        self.relay.loss = self._loss

    def _take(self, text: str) -> None:
        self.messages.append(json.loads(text))
        self._settled.set()

    def _note_state(self) -> None:
        if self.connection.connectionState in ("failed", "closed"):
            self.ended.set()
            self._settled.set()

    async def _send(self, frame: Audio) -> None:
        self._mouth.say(frame)

    async def _press(self, key: str) -> None:
        raise BenchError("A browser has no keypad.")

    async def _disconnect(self) -> None:
        self.relay.loss = 0
        await self.connection.close()
        await asyncio.sleep(0.05)  # For the relay to pass on the goodbye.
        self.relay.close()


class Relay(asyncio.DatagramProtocol):
    def __init__(self, seed: int) -> None:
        self.loss = 0.0
        self.passed = self.dropped = 0
        self._random = random.Random(seed)
        self._socket: asyncio.DatagramTransport | None = None
        self._gateway = self._caller = (LOOPBACK, 0)

    async def open(self, gateway_port: int) -> int:
        self._gateway = (LOOPBACK, gateway_port)
        self._socket, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: self, (LOOPBACK, 0))
        return int(self._socket.get_extra_info("sockname")[1])

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        assert self._socket
        self._caller = self._caller if addr == self._gateway else addr
        if self._random.random() < self.loss:
            self.dropped += 1
        else:
            self.passed += 1
            self._socket.sendto(data, self._caller if addr == self._gateway else self._gateway)


class _Mouth(MediaStreamTrack):
    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._packets: asyncio.Queue[Any] = asyncio.Queue(500)
        self._position = 0
        self._opus = av.CodecContext.create("libopus", "w")
        self._opus.sample_rate, self._opus.layout, self._opus.format = RATE, "mono", "s16"
        self._opus.bit_rate, self._opus.options = 32_000, {"application": "voip", "compression_level": "4"}

    def say(self, audio: Audio) -> None:
        frame = av.AudioFrame.from_ndarray(audio[None], "s16", "mono")
        frame.sample_rate, frame.pts = RATE, self._position
        for packet in self._opus.encode(frame):
            packet.pts, packet.time_base = self._position, Fraction(1, RATE)
            if not self._packets.full():
                self._packets.put_nowait(packet)
        self._position += FRAME_SAMPLES

    async def recv(self) -> Any:
        return await self._packets.get()


class _Earpiece:
    """In place of aiortc's jitter buffer, so that sound reaches the ear on arrival, as it does over Twilio and SIP."""

    def __init__(self, ear: Ear) -> None:
        self._ear = ear
        self._opus = av.CodecContext.create("libopus", "r")
        self._narrow: Callable[[av.AudioFrame], list[av.AudioFrame]] = av.AudioResampler("s16", "mono", RATE).resample

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[Any]]:
        for decoded in self._opus.decode(av.Packet(packet.payload)):
            for frame in self._narrow(decoded):
                self._ear.receive(np.asarray(frame.to_ndarray()[0], np.int16), time.monotonic(), catch_up=True)
        return False, []
