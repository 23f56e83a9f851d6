import numpy as np
from pytest import approx

from sameline.testing.callers.audio import silence
from sameline.testing.callers.ear import Ear
from tests.support.bench_peers import tone


def test_leading_silence_is_not_a_reply():
    ear = Ear()
    ear.receive(np.concatenate([silence(0.3), tone(0.5)]), 10)
    heard = ear.heard(0, 20)
    assert (heard.start_s, heard.end_s) == approx((10.3, 10.8))
    assert np.array_equal(heard.audio, tone(0.5))


def test_audio_sent_early_waits_for_what_came_before():
    ear = Ear()
    ear.receive(silence(1), 10)
    ear.receive(tone(0.5), 10.1)
    assert ear.heard(0, 20).start_s == approx(11)


def test_clear_drops_only_what_is_unplayed():
    ear = Ear()
    ear.receive(tone(1), 10)
    ear.receive(tone(1), 10)
    ear.clear(10.4)
    ear.receive(tone(0.1), 10.9)
    heard = ear.heard(0, 20)
    assert np.allclose(heard.sounds, [(10, 10.4), (10.9, 11)])
    assert not heard.audio[3200:7200].any()


def test_a_buffer_that_runs_dry_is_told_from_a_pause():
    ear = Ear()
    ear.receive(np.concatenate([tone(0.2), silence(0.2), tone(0.2)]), 10)
    ear.receive(tone(0.2), 10.7)
    heard = ear.heard(0, 20)
    assert np.allclose(heard.starved, [(10.6, 10.7)])
    assert np.allclose(heard.stretches(0.15), [(10, 10.2), (10.4, 10.9)])


def test_one_stall_of_an_endless_stream_does_not_delay_later_replies():
    ear = Ear()
    for packet in range(100):
        ear.receive(silence(0.02), max(packet * 0.02, 0.5), catch_up=True)
    ear.receive(tone(0.02), 2, catch_up=True)
    assert 2 <= ear.heard(0, 5).start_s <= 2.021


def test_nothing_is_heard_in_line_noise():
    ear = Ear()
    ear.receive(np.random.default_rng(0).normal(0, 50, 8000).astype(np.int16), 0)
    assert ear.heard(0, 5) is None
