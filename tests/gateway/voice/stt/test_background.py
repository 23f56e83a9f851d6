"""Sound behind the caller, on the real detector but off the clock."""

import numpy as np
import pytest

from gateway.voice.audio.input import AudioInput
from gateway.voice.runtime.protocols import to_pcm

RATE, FRAME_S = 8000, 0.032
REQUEST = "I would like someone to come and look at my boiler."
NEWS = "Heavy rain is expected across the north tonight and the wind will grow stronger by morning"


def at_level(sound, db):
    return (sound * 10 ** (db / 20) / np.sqrt(np.mean(np.square(sound)))).astype(np.float32)


def heard_at(speech, sound):
    listening = AudioInput(RATE, speech.vad, lambda _: np.zeros(0, np.float32))
    heard = []
    for voiced in listening.hear(to_pcm(sound)):
        heard.append(voiced)
        if not any(heard[-10:]):  # A call would have ended the turn.
            listening.close_utterance()
    return np.flatnonzero(heard) * FRAME_S


@pytest.fixture
def rooms(spoken):
    seconds = np.arange(12 * RATE) / RATE
    knocks = np.exp(-(seconds % 0.7) * 60) * np.random.default_rng(0).normal(size=len(seconds))
    return {
        "television": np.resize(spoken(NEWS), len(seconds)),
        "hum": sum(np.sin(2 * np.pi * 120 * n * seconds) / n for n in range(1, 9)),
        "clatter": knocks + 0.1 * np.random.default_rng(1).normal(size=len(seconds)),
    }


@pytest.mark.parametrize("room", ["television", "hum", "clatter"])
def test_a_room_neither_takes_the_turn_nor_holds_it_open(speech, spoken, rooms, room):
    words, sound = at_level(spoken(REQUEST), -24), at_level(rooms[room], -39)
    sound[4 * RATE :][: len(words)] += words
    heard, end_s = heard_at(speech, sound), 4 + len(words) / RATE
    assert heard[0] == pytest.approx(4, abs=0.3) and heard[-1] == pytest.approx(end_s, abs=0.6)
    assert np.diff(heard).max() < 0.4


def test_a_television_that_is_turned_on_later_is_soon_passed_over(speech, spoken, rooms):
    words = at_level(spoken(REQUEST), -22)
    sound = np.concatenate([np.zeros(RATE), words, np.zeros(RATE), at_level(rooms["television"], -42), words])
    heard, on_s = heard_at(speech, sound), 2 + len(words) / RATE
    assert not any((on_s + 4.5 < heard) & (heard < on_s + 11.9)) and sum(heard > on_s + 12) > 50


def test_a_quiet_caller_who_spoke_as_the_call_began_is_heard_afterwards(speech, spoken):
    hello, words = at_level(spoken("Hello?"), -40), at_level(spoken(REQUEST), -40)
    heard = heard_at(speech, np.concatenate([hello, np.zeros(2 * RATE), words]))
    assert sum(heard > 2) * FRAME_S > 0.8 * len(words) / RATE


def test_a_long_speech_on_a_quiet_line_is_never_taken_for_the_room(speech, spoken):
    loud, soft = at_level(spoken(REQUEST), -22), at_level(np.tile(spoken(NEWS), 3), -30)
    heard = heard_at(speech, np.concatenate([np.zeros(RATE), loud, soft]))
    assert np.diff(heard).max() < 0.5 and heard[-1] > (RATE + len(loud) + len(soft)) / RATE - 0.4
