"""The visitor's RTP packets, turned into sound as soon as they come."""

from collections.abc import Callable

import av
import numpy as np
from aiortc.jitterbuffer import JitterFrame
from aiortc.rtp import RtpPacket

from adapters.web.webrtc.call import RATE, Pace

REORDER_PACKETS = 2
"""How many later packets may come before a missing one is given up."""
MAX_CONCEALED = 5
_RESTART = 100
"""A sequence number so far behind is a new stream, not a late packet."""


class Reorder:
    """Holds packets only while one before them is missing, so that a loss costs no delay once it has passed."""

    def __init__(self) -> None:
        self._next: int | None = None
        self._waiting: dict[int, bytes] = {}

    def add(self, number: int, payload: bytes) -> list[bytes | None]:
        """The payloads that are now due, with None for each lost one that is worth concealing."""
        if self._next is None or _RESTART < (self._next - number) % 2**16 < 2**15:
            self._next, self._waiting = number, {}
        if (number - self._next) % 2**16 >= 2**15:
            return []
        self._waiting[number] = payload
        due: list[bytes | None] = []
        while self._next in self._waiting or len(self._waiting) > REORDER_PACKETS:
            missing = min((each - self._next) % 2**16 for each in self._waiting)
            due += [*[None] * min(missing, MAX_CONCEALED), self._waiting.pop((self._next + missing) % 2**16)]
            self._next = (self._next + missing + 1) % 2**16
        return due


class OpusReceiver:
    """Takes the place of a receiver's jitter buffer, and of its decoder.

    aiortc's own always holds four packets back, and stalls for sixteen at a loss. No ear needs this sound smoothed.
    """

    def __init__(self, hear: Callable[[bytes], None]) -> None:
        self._hear = hear
        self._reorder = Reorder()
        self._decoder = av.CodecContext.create("libopus", "r")
        self._decoder.layout = "mono"
        self._resampler = av.AudioResampler("s16", "mono", RATE)
        self._last = b""
        self._pace = Pace()

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        for payload in self._reorder.add(packet.sequence_number, packet.payload):
            if payload != b"" and not self._pace.too_fast:
                self._last = (payload and self._decode(payload)) or self._faded()
                self._pace.count(self._last)
                self._hear(self._last)
        return False, []

    def _decode(self, payload: bytes) -> bytes:
        try:
            frames = self._decoder.decode(av.Packet(payload))
        except av.FFmpegError:
            return b""
        return b"".join(each.to_ndarray().tobytes() for frame in frames for each in self._resampler.resample(frame))

    def _faded(self) -> bytes:
        """The last sound again, quieter. A hole in a word would be taken for a pause."""
        return (np.frombuffer(self._last, np.int16) // 2).tobytes()
