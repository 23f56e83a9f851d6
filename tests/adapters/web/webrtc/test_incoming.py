import numpy as np
import pytest
from aiortc.rtp import RtpPacket
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.web.chat.socket_audio import SocketAudio
from adapters.web.webrtc.call import MAX_AHEAD_S, RATE
from adapters.web.webrtc.incoming import REORDER_PACKETS, OpusReceiver, Reorder
from adapters.web.webrtc.outgoing import PACKET_SAMPLES, OpusTrack
from gateway.channel import Refused


def through(numbers):
    reorder = Reorder()
    return [[each and int(each) for each in reorder.add(number % 2**16, b"%d" % number)] for number in numbers]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(1, 2**16), st.sets(st.integers(1, 60), max_size=30))
def test_a_lost_packet_leaves_no_lasting_delay(first, lost):
    arrived = [first + offset for offset in range(70) if offset not in lost]
    released = through(arrived)
    assert [number for due in released for number in due if number] == arrived
    for at in range(REORDER_PACKETS + 1, len(arrived)):
        if arrived[at] - arrived[at - REORDER_PACKETS - 1] == REORDER_PACKETS + 1:
            assert released[at] == [arrived[at]]


def test_packets_are_put_in_order_and_late_or_repeated_ones_dropped():
    assert through([1, 3, 2, 2, 5, 6, 7, 4, 8]) == [[1], [], [2, 3], [], [], [], [None, 5, 6, 7], [], [8]]


def test_a_stream_that_starts_again_is_followed():
    assert through([5000, 10, 11]) == [[5000], [10], [11]]


async def test_a_lost_or_broken_packet_leaves_no_hole_in_the_sound():
    voice, heard = OpusTrack(), []
    voice.unsent += (8000 * np.sin(np.arange(12 * PACKET_SAMPLES) * 2 * np.pi * 300 / RATE)).astype(np.int16).tobytes()
    incoming = OpusReceiver(heard.append)
    for number in range(12):
        payload = bytes(await voice.recv())
        if number != 5:
            incoming.add(RtpPacket(sequence_number=number, payload=b"\xff" if number == 9 else payload))
    assert [len(pcm) for pcm in heard[1:]] == [2 * PACKET_SAMPLES] * 11
    assert min(np.frombuffer(pcm, np.int16).std() for pcm in heard[1:]) > 2000


async def test_sound_far_ahead_of_real_time_is_not_listened_to():
    payload, heard = bytes(await OpusTrack().recv()), []
    incoming, socket = OpusReceiver(heard.append), SocketAudio(print)
    for number in range(10_000):
        incoming.add(RtpPacket(sequence_number=number, payload=payload))
    assert MAX_AHEAD_S * 50 <= len(heard) < 5000
    with pytest.raises(Refused, match="ahead of real time"):
        for _ in range(4 * MAX_AHEAD_S):
            socket.receive(bytes(2 * RATE))
