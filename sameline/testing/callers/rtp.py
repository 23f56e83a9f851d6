"""A call's media: G.711 µ-law in RTP (RFC 3550), with key presses as events (RFC 4733)."""

import asyncio
import random
import re
import secrets
import struct
import time
from collections import deque
from dataclasses import dataclass

from sameline.testing.callers.audio import FRAME_S, FRAME_SAMPLES, Audio, decode_ulaw, encode_ulaw
from sameline.testing.callers.call import CallRefused
from sameline.testing.callers.ear import Ear

PCMU, EVENTS = 0, 101
KEYS = "0123456789*#ABCD"
KEY_FRAMES, KEY_END_REPEATS, KEY_PAUSE_FRAMES = 5, 3, 3
HEADER = struct.Struct("!BBHII")


@dataclass(frozen=True)
class Network:
    """A bad connection, on the way from the caller to the far end."""

    loss: float = 0.0
    """The share of packets that are dropped."""
    jitter_ms: float = 0.0
    """Each packet is late by a random time up to this, so that some overtake others."""
    seed: int = 0


class RtpStream(asyncio.DatagramProtocol):
    def __init__(self, ear: Ear, network: Network, mark_keys: bool):
        self._ear, self._network, self._mark_keys = ear, network, mark_keys
        self._random = random.Random(network.seed)
        self._source, self._sequence, self._timestamp = secrets.randbits(32), secrets.randbits(15), secrets.randbits(30)
        self._key_frames: deque[tuple[int, int]] = deque()
        self._far_end: tuple[str, int] | None = None
        self._socket: asyncio.DatagramTransport | None = None

    async def open(self, host: str) -> str:
        """Returns the SDP offer."""
        self._socket, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: self, (host, 0))
        lines = [
            *("v=0", f"o=- {self._source} 1 IN IP4 {host}", "s=-", f"c=IN IP4 {host}", "t=0 0"),
            f"m=audio {self._socket.get_extra_info('sockname')[1]} RTP/AVP {PCMU} {EVENTS}",
            *(f"a=rtpmap:{PCMU} PCMU/8000", f"a=rtpmap:{EVENTS} telephone-event/8000", f"a=fmtp:{EVENTS} 0-15"),
            *("a=ptime:20", "a=sendrecv", ""),
        ]
        return "\r\n".join(lines)

    def aim(self, sdp: str) -> None:
        hosts, port = re.findall(r"c=IN IP4 (\S+)", sdp), re.search(r"m=audio (\d+)", sdp)
        if not hosts or not port:
            raise CallRefused("The call was answered with no IPv4 address for its audio.")
        self._far_end = (hosts[-1], int(port[1]))

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def press(self, key: str) -> float:
        """Returns how many seconds the press takes. Its packets take the place of audio."""
        frames = range(KEY_FRAMES + KEY_END_REPEATS + KEY_PAUSE_FRAMES)
        self._key_frames.extend((KEYS.index(key), frame) for frame in frames)
        return len(frames) * FRAME_S

    def send(self, audio: Audio) -> None:
        key, frame = self._key_frames.popleft() if self._key_frames else (None, 0)
        if key is None or frame >= KEY_FRAMES + KEY_END_REPEATS:
            self._send(PCMU, self._timestamp, encode_ulaw(audio))
        else:
            end_and_volume = (0x80 if frame >= KEY_FRAMES else 0) | 10
            event = struct.pack("!BBH", key, end_and_volume, min(frame + 1, KEY_FRAMES + 1) * FRAME_SAMPLES)
            marker = 0x80 if frame == 0 and self._mark_keys else 0
            self._send(marker | EVENTS, self._timestamp - frame * FRAME_SAMPLES, event)
        self._timestamp += FRAME_SAMPLES

    def datagram_received(self, data: bytes, addr: object) -> None:
        if len(data) <= HEADER.size or data[1] & 0x7F != PCMU:
            return
        start = HEADER.size + 4 * (data[0] & 0x0F)
        if data[0] & 0x10:
            start += 4 + 4 * int.from_bytes(data[start + 2 : start + 4])
        self._ear.receive(decode_ulaw(data[start:]), time.monotonic(), catch_up=True)

    def _send(self, kind: int, timestamp: int, payload: bytes) -> None:
        self._sequence += 1
        packet = HEADER.pack(0x80, kind, self._sequence % 2**16, timestamp % 2**32, self._source) + payload
        if self._random.random() < self._network.loss:
            return
        if self._network.jitter_ms:
            delay_s = self._random.uniform(0, self._network.jitter_ms / 1000)
            asyncio.get_running_loop().call_later(delay_s, self._deliver, packet)
        else:
            self._deliver(packet)

    def _deliver(self, packet: bytes) -> None:
        if self._socket and not self._socket.is_closing():
            self._socket.sendto(packet, self._far_end)
