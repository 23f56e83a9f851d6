import json

import numpy as np
import pytest
import soundfile
from pytest import approx

from agent.definition.model import load_definition
from bench.harness.agents import write_code_agent, write_order_agent
from bench.harness.command import chosen_corpus
from bench.harness.corpus import Clip, load_corpus
from bench.voice.codes import Pace, read_speakers, splice_codes
from bench.voice.noise import KINDS, make_noise, under, with_pause
from sameline.testing.callers.audio import duration_s
from sameline.testing.callers.ear import Ear
from sameline.testing.errors import BenchError
from tests.support.bench_peers import tone


def test_recordings_of_any_rate_become_telephone_audio(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((44100, 2)), 44100)
    soundfile.write(tmp_path / "b.wav", tone(1), 8000, "ULAW")
    entries = [{"file": name, "speech_end_s": 0.9} for name in ("a.wav", "b.wav", "unused.wav")]
    (tmp_path / "manifest.json").write_text(json.dumps(entries), "utf-8-sig")
    assert [duration_s(clip.audio) for clip in load_corpus(tmp_path, 2).clips] == [1, 1]


@pytest.mark.parametrize(
    ("clips", "numbers"),
    [("3", "012"), ("held-out", "258"), ("held-out:2", "25"), ("tuning", "0134679"), ("tuning:3", "013")],
)
def test_the_held_out_third_is_the_same_clips_however_many_are_taken(tmp_path, clips, numbers):
    for number in range(10):
        soundfile.write(tmp_path / f"{number}.wav", tone(0.1), 8000)
    (tmp_path / "manifest.json").write_text(json.dumps([{"file": f"{n}.wav", "speech_end_s": 0.1} for n in range(10)]))
    assert "".join(clip.name[0] for clip in chosen_corpus(tmp_path, clips).clips) == numbers


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (None, "Could not read .*manifest.json"),
        ("[{", "Invalid JSON"),
        ("[]", "lists no recordings"),
        ('[{"file": "a.wav"}]', "speech_end_s.*required"),
        ('[{"file": "b.wav", "speech_end_s": 1}]', "b.wav: there is no such file"),
        ('[{"file": "manifest.json", "speech_end_s": 1}]', "Could not read the recording"),
        ('[{"file": "a.wav", "speech_end_s": 900}]', "lasts 1.00 s"),
    ],
)
def test_a_bad_corpus_names_its_fault(tmp_path, manifest, cause):
    soundfile.write(tmp_path / "a.wav", tone(1), 8000)
    if manifest:
        (tmp_path / "manifest.json").write_text(manifest)
    with pytest.raises(BenchError, match=cause):
        load_corpus(tmp_path, 5)


def test_the_generated_agents_load_and_a_menu_stays_data(tmp_path):
    values = ["tea", 'it\'s "odd" {x}\n']
    (tool,) = load_definition(write_order_agent(tmp_path / "order", {"drink": values})).tools
    assert [tool.arguments(drink=value).drink for value in values] == values
    (tool,) = load_definition(write_code_agent(tmp_path / "code", tmp_path / "got")).tools
    assert tool.arguments(code="012345").code == "012345"
    with pytest.raises(BenchError, match="Python name"):
        write_order_agent(tmp_path / "bad", {"x=print()": ["tea"]})


def test_a_code_is_its_digits_in_order_with_pauses_in_range(tmp_path):
    for digit in range(10):
        soundfile.write(tmp_path / f"{digit}_a_b_0.wav", tone(0.1 + digit / 10), 8000)
    soundfile.write(tmp_path / "1_incomplete_0.wav", tone(3), 8000)
    for clip in splice_codes(read_speakers(tmp_path), 5, Pace((200, 800)), seed=1):
        ear = Ear()
        ear.receive(clip.audio, 0)
        sounds = ear.sounds(0)
        assert "".join(str(round(sound.length_s * 10) - 1) for sound in sounds) == clip.name
        pauses = np.diff(np.ravel(sounds))[1::2]
        assert pauses.min() >= 0.18 and pauses.max() <= 0.8
        assert clip.speech_end_s == approx(sounds[-1].end_s)


def test_a_code_may_be_read_as_two_groups():
    (clip,) = splice_codes([{str(digit): [tone(0.3)] for digit in range(10)}], 1, Pace((50, 50), 400), seed=1)
    assert clip.speech_end_s == approx(6 * 0.3 + 4 * 0.05 + 0.4)


def test_a_pause_is_put_between_words_in_mid_sentence():
    audio = np.concatenate([tone(1.2), tone(0.1) // 50, tone(1.7)])
    clip, ear = with_pause(Clip("", audio, 3), seed=1), Ear()
    ear.receive(clip.audio, 0)
    first, second = ear.sounds(0)
    assert first.end_s == approx(1.2, abs=0.11) and 0.5 <= second.start_s - first.end_s <= 1.11
    assert clip.speech_end_s == approx(second.end_s, abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_noise_is_at_the_stated_ratio(kind):
    clip = Clip("", np.random.default_rng(0).normal(0, 3000, 8000).astype(np.int16), 1)
    noise = under(clip, make_noise(kind, [clip]), snr_db=10)
    assert 20 * np.log10(clip.audio.std() / noise.std()) == approx(10, abs=0.1)
