"""An agent's own audio processors, from its folder to a call."""

import numpy as np
import pytest

from agent.definition.files import sources_of
from agent.definition.model import load_definition
from agent.reply import End
from gateway.voice.runtime.processor_trial import try_processors
from memory.errors import SetupError
from tests.support.manual import example
from tests.support.voice import Script, ScriptedDialogue, calling, until

PAGE = "audio-processors.md"
CODE = example("python", PAGE)
SPY = """
heard = []

class Spy(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        heard.append(getattr(frame, "audio", b""))
        await self.push_frame(frame, direction)
"""
FAULTY = """
class Faulty(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if hasattr(frame, "audio"):
            {}
        await self.push_frame(frame, direction)
"""


def processors(folder, audio, code=""):
    (folder / "agent.yaml").write_text(f"name: cafe\n{audio}")
    (folder / "audio.py").write_text(CODE + code)
    return load_definition(folder).audio_processors


async def ask_and_leave(speech, sound, specs):
    dialogue = ScriptedDialogue(lambda _: Script("Bye.", End()))
    dialogue.audio_processors = specs
    async with calling(speech, dialogue) as line:
        await until(lambda: dialogue.finished)
        await line.say(sound)
        assert await line.call == "agent_ended"
    return dialogue.finished[1].asked.lower(), np.abs(line.heard()).max()


def level_at(hertz, sound):
    return abs(np.mean(sound * np.exp(-2j * np.pi * hertz * np.arange(len(sound)) / 8000)))


async def test_the_manuals_example_changes_the_sound_both_ways(speech, spoken, tmp_path):
    specs = processors(tmp_path, example("yaml", PAGE).replace("NoHum]", "NoHum, audio.py:Spy]"), SPY)
    await try_processors(specs)
    heard = specs[1].make.process_frame.__globals__["heard"]
    heard.clear()
    words = spoken("Good morning.")
    hummed = words + (0.2 * np.sin(2 * np.pi * 50 * np.arange(len(words)) / 8000)).astype(np.float32)
    asked, peak = await ask_and_leave(speech, hummed, specs)
    assert "morning" in asked
    filtered = np.frombuffer(b"".join(heard), np.int16) / 32768
    assert level_at(50, filtered) * len(filtered) < 0.1 * level_at(50, hummed) * len(hummed)
    assert peak == pytest.approx((await ask_and_leave(speech, words, ()))[1] / 2, rel=0.3)


async def test_a_call_goes_on_without_those_that_fail_and_the_log_holds_none_of_it(speech, spoken, tmp_path, caplog):
    audio = "audio: {incoming: [audio.py:Faulty], outgoing: [audio.py:Faulty, audio.py:unmade]}"
    code = FAULTY.format("frame.audio = None; raise ValueError('Wilhelmina')") + "def unmade(): raise SystemExit"
    asked, peak = await ask_and_leave(speech, spoken("Good morning."), processors(tmp_path, audio, code))
    assert "morning" in asked and peak > 0.1
    assert caplog.text.count("goes on without the audio processor") == 3 and "Wilhelmina" not in caplog.text


@pytest.mark.parametrize(
    ("entry", "code", "told"),
    [
        ("audo.py:NoHum", "", "agent.yaml, line 2.*does not exist.*audio.py"),
        ("audio.py", "", "say which class"),
        ("audio.py:NoHumm", "", "has no NoHumm.*NoHum"),
        ("audio.py:one", "one = Quieter()", "Each call needs a processor of its own"),
        ("no_such_package.Filter", "", "could not be imported"),
        ("collections.Counter", "", "gives a Counter, and not a Pipecat"),
        ("audio.py:Faulty", FAULTY.format("1 / 0"), r"ZeroDivisionError.*audio.py, line \d+"),
        ("audio.py:Faulty", FAULTY.format("frame.sample_rate = 44100"), "at the call's rate"),
        ("audio.py:Mute", "class Mute(FrameProcessor): pass", "does not pass on every frame"),
    ],
    ids=["file", "no name", "name", "instance", "package", "type", "raises", "rate", "swallows"],
)
async def test_a_mistake_is_found_before_a_caller_meets_it(tmp_path, entry, code, told):
    with pytest.raises(SetupError, match=told):
        await try_processors(processors(tmp_path, f"audio: {{incoming: ['{entry}']}}", code))


def test_an_edit_to_a_processors_file_is_watched_for(tmp_path):
    (tmp_path / "agent.yaml").write_text("name: cafe\naudio: {outgoing: [lib/sound/audio.py:Quieter]}")
    assert tmp_path / "lib/sound/*.py" in sources_of(tmp_path)
