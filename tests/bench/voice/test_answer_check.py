"""The check that tells the stand-in's answer from a filler, on real speech in the agent's voice."""

from bench.harness.fake_llm import SENTENCE
from bench.voice.answers import stand_in_answer
from gateway.voice.stt.whisper.download import whisper_folder
from sameline.testing.callers.voice import CallerVoice
from sameline.testing.whisper import Whisper


def test_only_the_stand_ins_sentence_is_the_answer():
    voice = CallerVoice("en_US-ljspeech-medium")
    is_answer = stand_in_answer(Whisper(str(whisper_folder("openai/whisper-base"))))
    answers = [SENTENCE.format(number=22), "Order 138"]
    others = ["One moment.", "Um,", "Okay, order 33 will be ready.", "Are you still there?"]
    assert [text for text in answers + others if is_answer(voice.say(text))] == answers
