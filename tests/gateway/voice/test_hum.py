"""A hum that throbs passes for speech, and must not be taken for a yes."""

import numpy as np
import pytest

from gateway.voice.audio.hum import is_hum
from gateway.voice.runtime.protocols import HEARING_RATE
from tests.support.voice import ScriptedDialogue, calling, until


def hum(hertz, throbs, rate=HEARING_RATE, seconds=1.5):
    at = np.arange(round(seconds * rate)) / rate
    tone = sum(np.sin(2 * np.pi * hertz * n * at) / n for n in range(1, 5))
    hiss = np.random.default_rng(0).normal(0, 0.002, len(at))
    return (0.075 * tone * (1 - np.cos(2 * np.pi * throbs * at)) + hiss).astype(np.float32)


@pytest.mark.parametrize("hertz", [50, 120, 173])
@pytest.mark.parametrize("throbs", [2, 4, 8])
def test_a_machines_note_is_a_hum_however_it_throbs(hertz, throbs):
    assert is_hum(hum(hertz, throbs))


@pytest.mark.parametrize("words", ["Yes, please.", "Nine, nine.", "Good morning."])
def test_a_voice_is_none_even_over_a_hum(spoken, words):
    voice = spoken(words, HEARING_RATE)
    voice = np.pad(0.5 * voice / np.abs(voice).max(), 4000)
    assert not is_hum(voice)
    assert not is_hum(voice + hum(120, 4, seconds=len(voice) / HEARING_RATE) / 2)


@pytest.mark.parametrize("samples", [0, 100, 16000])
def test_silence_is_none(samples):
    assert not is_hum(np.zeros(samples, np.float32))


async def test_no_words_are_made_of_it_on_a_call(speech):
    dialogue = ScriptedDialogue()
    async with calling(speech, dialogue) as line:
        await until(lambda: dialogue.finished)
        await line.say(np.pad(hum(120, 4, 8000), (0, 4000)))
        await until(lambda: len(dialogue.turns) > 1)
    assert dialogue.turns[1].asked == "not_heard"
