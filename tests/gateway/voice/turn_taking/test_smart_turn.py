from sameline.testing.callers.audio import to_float
from sameline.testing.callers.voice import CallerVoice


async def test_a_whole_question_sounds_finished_and_its_first_words_do_not(speech):
    voice = CallerVoice()
    question = "Could you tell me what time you open on Saturday morning?"
    takes = [to_float(voice.say(question), 16000) for _ in range(8)]
    whole = [await speech.sounds_finished(take) for take in takes]
    cut = [await speech.sounds_finished(take[: len(take) // 2]) for take in takes]
    assert sum(whole) > sum(cut), (whole, cut)
