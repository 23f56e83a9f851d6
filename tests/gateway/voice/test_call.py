"""Whole calls in real time, on the real speech models."""

import asyncio
import copy
import gc
import logging

import numpy as np
import pytest
from loguru import logger

from agent.language.en.digits import digits_in
from agent.reply import Answer, End, Expectation, Transfer
from gateway.voice.tts.spoken_reply import SpokenReply
from gateway.voice.turn_taking.end_of_turn import words_of
from gateway.voice.turn_taking.state_machine import TurnTaking
from tests.support.voice import LoopLine, Script, ScriptedDialogue, ScriptedTurn, calling, cough, until

STORY = (
    "We fit boilers all over the city, and every one comes with a long guarantee. "
    "Our engineers work from early morning until late in the evening. They always tidy up before they leave."
)
QUESTION = "What time do you open tomorrow?"


async def greeted(dialogue):
    await until(lambda: dialogue.finished)


async def into_the_story(line, packets=45):
    await until(lambda: len(line.loud_at) > packets)


def asked(dialogue):
    return [" ".join(words_of(turn.asked)) for turn in dialogue.finished[1:]]


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
async def test_8_khz_calls_behave_as_wideband_ones_do(speech, spoken, rate):
    dialogue = ScriptedDialogue(lambda _: Script("Goodbye.", End()))
    async with calling(speech, dialogue, sample_rate=rate) as line:
        await greeted(dialogue)
        await line.say(spoken(QUESTION, rate))
        assert await line.call == "agent_ended"
    assert asked(dialogue) == ["what time do you open tomorrow"]
    stages = dialogue.finished[1].timings_ms
    assert sum(stages.values()) == pytest.approx(2 * stages["total"], abs=1)


async def test_the_goodbye_finishes_before_the_hang_up(speech):
    dialogue = ScriptedDialogue(greeting=Script("Thank you for calling. Goodbye.", End()))
    async with calling(speech, dialogue) as line:
        assert await line.call == "agent_ended"
    assert dialogue.finished[0].heard is None
    assert len(line.loud_at) > 40
    assert np.abs(line.unplayed_at_hang_up[800:]).max(initial=0) < 0.02


async def test_a_cough_pauses_a_reply_at_most_and_it_resumes_where_it_stopped(speech, spoken):
    dialogue = ScriptedDialogue(greeting=Script("We fit boilers all over the city, and they come with a guarantee."))
    async with calling(speech, dialogue) as line:
        await into_the_story(line)
        await line.say(cough())
        await line.say(np.pad(spoken("Okay."), (4000, 0)))
        await greeted(dialogue)
    assert line.interruptions >= 1
    assert [(turn.asked, turn.heard) for turn in dialogue.turns] == [("greeting", None)]
    assert 100 < len(line.loud_at) < 260


async def test_after_an_interruption_the_transcript_holds_what_was_heard_and_no_more(speech, spoken):
    dialogue = ScriptedDialogue(greeting=Script(STORY))
    async with calling(speech, dialogue) as line:
        await into_the_story(line)
        await line.say(spoken("No, wait."))
        await until(lambda: asked(dialogue))
    heard = dialogue.finished[0].heard
    assert heard.startswith("We fit") and STORY.startswith(heard) and "engineers" not in heard
    assert "wait" in asked(dialogue)[0]


async def test_a_sentence_that_was_answered_at_a_pause_is_heard_again_whole_and_acted_on_once(speech, spoken):
    ran, second = [], spoken("In the afternoon.")

    def reply(text):
        async def tool():
            ran.append(words_of(text))

        return Script("Done.", End(), tool=tool)

    dialogue, first = ScriptedDialogue(reply), spoken("Can I book a table for Friday?")
    async with calling(speech, dialogue) as line:
        await greeted(dialogue)
        await line.say(np.concatenate([first, np.zeros(6400, np.float32), second]))
        await line.call
    assert [(words[:3], words[-1]) for words in ran] == [(["can", "i", "book"], "afternoon")]


async def test_the_agent_does_not_answer_its_own_echo(speech):
    dialogue = ScriptedDialogue(greeting=Script("We fit boilers all over the city, and they come with a guarantee."))
    async with calling(speech, dialogue, echo=0.5):
        await greeted(dialogue)
        await asyncio.sleep(1.2)
    assert [(turn.asked, turn.heard) for turn in dialogue.turns] == [("greeting", None)]


async def test_a_code_in_groups_is_one_turn_and_its_held_replies_have_no_effect(speech, spoken, caplog):
    ran, pipecat_lines = [], []

    def reply(text):
        async def tool():
            ran.append(text)

        return Script("Thanks, Wilhelmina.", End(), tool=tool)

    caplog.set_level(logging.DEBUG)
    sink = logger.add(pipecat_lines.append, level="TRACE")
    dialogue = ScriptedDialogue(reply, greeting=Script("Code?", expecting=Expectation(Answer.DIGITS, digits=6)))
    async with calling(speech, dialogue) as line:
        await greeted(dialogue)
        await line.say(np.concatenate([np.pad(spoken("Four, nine, two."), (0, 7200)), spoken("One, five, seven.")]))
        await line.call
    logger.remove(sink)
    assert [digits_in(text) for text in ran] == ["492157"]
    assert len(dialogue.finished) == 2
    logged = caplog.text + "".join(pipecat_lines)
    assert ran[0] not in logged and "Wilhelmina" not in logged


async def test_an_interrupted_tool_reaches_its_end_once_after_a_spoken_one_moment(speech, spoken):
    runs, may_end = [], asyncio.Event()

    async def tool():
        runs.append("began")
        await may_end.wait()
        runs.append("ended")

    dialogue = ScriptedDialogue(lambda text: Script("Booked.", tool=tool) if text == "1" else Script())
    async with calling(speech, dialogue) as line:
        await greeted(dialogue)
        await asyncio.sleep(0.2)
        greeting = len(line.loud_at)
        await line.press("1#")
        await until(lambda: len(line.loud_at) > greeting + 10)
        await line.say(np.pad(spoken("No, wait."), (0, 6000)))
        may_end.set()
        await until(lambda: len(asked(dialogue)) == 2)
    assert runs == ["began", "ended"]
    assert asked(dialogue)[0] == "1" and "wait" in asked(dialogue)[1]


async def test_words_that_come_while_a_turn_is_being_ended_get_one_answer(speech, spoken, monkeypatch):
    ending, heard = asyncio.Event(), asyncio.Event()
    finish, words = ScriptedTurn.finish, TurnTaking.words

    async def finish_once_words_have_come(*arguments):
        ending.set()
        await heard.wait()
        await finish(*arguments)

    def note_words(*arguments):
        if commands := words(*arguments):
            heard.set()
        return commands

    monkeypatch.setattr(ScriptedTurn, "finish", finish_once_words_have_come)
    monkeypatch.setattr(TurnTaking, "words", note_words)
    patient, dialogue = copy.copy(speech), ScriptedDialogue()
    patient.settings = speech.settings.model_copy(update={"end_of_turn_ms": 1000})
    async with calling(patient, dialogue) as line:
        await ending.wait()
        await line.say(spoken("Wait a moment."))
        await until(lambda: asked(dialogue) or line.call.done())
    assert len(asked(dialogue)) == 1


async def test_when_packets_stop_in_mid_speech_the_turn_still_closes(speech, spoken):
    dialogue = ScriptedDialogue()
    async with calling(speech, dialogue) as line:
        await greeted(dialogue)
        await line.say(spoken(QUESTION)[:-400])
        line.sending = False
        await until(lambda: asked(dialogue))
    assert asked(dialogue)[0].startswith("what time do you open")


async def test_silence_gets_a_prompt_and_then_a_goodbye(speech):
    impatient = copy.copy(speech)
    impatient.settings = speech.settings.model_copy(update={"idle_prompt_s": 0.2})
    dialogue = ScriptedDialogue()
    async with calling(impatient, dialogue) as line:
        assert await line.call == "idle"
    assert asked(dialogue) == ["idle", "goodbye"]


@pytest.mark.parametrize("picked_up", [True, False])
async def test_a_transfer_ends_the_call_only_if_someone_picks_up(speech, picked_up):
    dialogue = ScriptedDialogue(greeting=Script("Hello.", Transfer("+441632960001")))
    async with calling(speech, dialogue, transfers=picked_up) as line:
        await until(lambda: line.call.done() or (dialogue.turns[-1:] and dialogue.turns[-1].asked == "transfer_failed"))
    assert line.transferred_to == ("+441632960001", dialogue.id)
    assert line.call.result() == ("transferred" if picked_up else "hang_up")


async def test_a_hang_up_frees_everything_in_any_state(speech, spoken):
    async def hang_up_after(seconds):
        dialogue = ScriptedDialogue(lambda _: Script(STORY, word_gap_s=0.05))
        async with calling(speech, dialogue) as line:
            speaking = asyncio.create_task(line.say(spoken("No, wait.")))
            await asyncio.sleep(seconds)
            speaking.cancel()
        assert line.call.result() == "hang_up"

    await hang_up_after(0)
    tasks = asyncio.all_tasks()
    await asyncio.gather(*(hang_up_after(tenths / 10) for tenths in range(0, 24, 2)))
    for _ in range(10):
        await asyncio.gather(*(hang_up_after(0.02) for _ in range(20)))
    await until(lambda: asyncio.all_tasks() <= tasks)
    await asyncio.sleep(0.1)
    gc.collect()
    assert sum(type(thing) in (LoopLine, SpokenReply) for thing in gc.get_objects()) <= 2
