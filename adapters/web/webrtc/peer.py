"""One WebRTC connection, which carries Opus both ways."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

from aiortc import (
    RTCBundlePolicy,
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)
from aiortc.exceptions import InternalError, InvalidAccessError, InvalidStateError, OperationError

from adapters.web.settings import BrowserSettings
from adapters.web.webrtc.ice import ice_servers, use_addresses, worth_trying
from adapters.web.webrtc.incoming import OpusReceiver
from adapters.web.webrtc.outgoing import OpusTrack
from gateway.channel import InvalidInput

MAX_SDP_CHARACTERS = 64 * 1024
MAX_MEDIA_SECTIONS = 8
MAX_CANDIDATES = 16
CONNECT_S = 20
CLOSE_S = 1
_CANDIDATE = re.compile(r"^a=(?:candidate:|end-of-candidates).*\n?", re.MULTILINE)
# aiortc's parser checks little, so a malformed description raises whatever comes of it.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, AssertionError, StopIteration, RuntimeError)
_UNUSABLE = (InternalError, InvalidAccessError, InvalidStateError, OperationError)


class Peer:
    def __init__(self, settings: BrowserSettings) -> None:
        self.hear: Callable[[bytes], None] = lambda pcm: None
        self.gone = asyncio.Event()
        servers = [RTCIceServer(**server) for server in ice_servers(settings)]
        self.connection = RTCPeerConnection(RTCConfiguration(servers, bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
        self._settings = settings
        self._settled = asyncio.Event()
        self._closing: asyncio.Task[None] | None = None
        self._candidates = 0
        self.voice = OpusTrack()
        self._audio = audio = self.connection.addTransceiver(self.voice, "sendrecv")
        audio.setCodecPreferences(
            [codec for codec in RTCRtpSender.getCapabilities("audio").codecs if codec.mimeType == "audio/opus"]
        )
        audio.receiver._RTCRtpReceiver__jitter_buffer = OpusReceiver(lambda pcm: self.hear(pcm))  # type: ignore[attr-defined]
        use_addresses(audio.sender.transport.transport.iceGatherer, settings)
        self.connection.on("connectionstatechange", self._note_state)

    async def answer(self, offer: str) -> str:
        """Raises `InvalidInput`."""
        kinds = re.findall(r"^m=(\w+)", offer, re.MULTILINE)
        if len(offer) > MAX_SDP_CHARACTERS or len(kinds) > MAX_MEDIA_SECTIONS:
            raise InvalidInput(f"The offer is over {MAX_SDP_CHARACTERS:,} characters or {MAX_MEDIA_SECTIONS} tracks.")
        if "audio" not in kinds or "opus/48000" not in offer.lower():
            raise InvalidInput("The offer needs an audio track, with Opus among its codecs.")
        try:
            await self.connection.setRemoteDescription(RTCSessionDescription(_CANDIDATE.sub("", offer), "offer"))
            for transceiver in self.connection.getTransceivers():
                if transceiver is not self._audio:
                    transceiver.direction = "inactive"
            await self.connection.setLocalDescription(await self.connection.createAnswer())
        except (*_MALFORMED, *_UNUSABLE) as error:
            raise InvalidInput(f"The offer is not usable SDP ({str(error)[:200] or type(error).__name__}).") from None
        for line in _CANDIDATE.findall(offer):
            await self.add_candidate(line)
        return self.connection.localDescription.sdp

    async def add_candidate(self, line: str) -> None:
        if self._candidates < MAX_CANDIDATES and (candidate := worth_trying(line, self._settings)):
            self._candidates += 1
            await self._audio.sender.transport.transport.addRemoteCandidate(candidate)

    async def connected(self) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), CONNECT_S)
        return self.connection.connectionState == "connected"

    async def play(self, pcm: bytes) -> None:
        if not self.gone.is_set():
            self.voice.unsent += pcm

    async def flush(self) -> None:
        self.voice.unsent.clear()

    async def close(self) -> None:
        """Taking leave of a TURN server that has gone lasts a minute, and so goes on in the background."""
        self.gone.set()
        self._settled.set()
        if self._closing is None:
            self._closing = asyncio.create_task(self.connection.close())
            await asyncio.wait([self._closing], timeout=CLOSE_S)

    def _note_state(self) -> None:
        state = self.connection.connectionState
        if state in ("failed", "closed"):
            self.gone.set()
        if state in ("connected", "failed", "closed"):
            self._settled.set()
