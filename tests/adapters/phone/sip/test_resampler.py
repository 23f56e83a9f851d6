import numpy as np
import pytest

from adapters.phone.sip.resampler import Resampler
from tests.support.phone import tone


@pytest.mark.parametrize("rate", [8000, 48000])
@pytest.mark.parametrize("hz", [300, 3200])
def test_speech_comes_through_unchanged_2_ms_later_however_it_is_cut(rate, hz):
    resampler = Resampler(rate, 16000)
    pieces = np.split(tone(hz, 0.5, rate), [1, 161, 500, 500, 1777])
    converted = np.frombuffer(b"".join(resampler.convert(piece.tobytes()) for piece in pieces), np.int16)
    assert len(converted) == 8000
    assert np.abs(converted[132:] - tone(hz, 0.5, 16000)[100:-32]).max() < 20


def test_sound_too_high_for_the_new_rate_is_removed():
    converted = np.frombuffer(Resampler(48000, 16000).convert(tone(10000, 0.5, 48000).tobytes()), np.int16)
    assert np.abs(converted[100:]).max() < 20
