"""The rules that turn what was heard into figures, with no clock."""

import numpy as np
import pytest
from pytest import approx

from bench.voice.answers import ClipExchange, JudgedTurn, judge
from bench.voice.barge_in import judge_interruption, speech_start_s
from bench.voice.codes import digits_in
from bench.voice.figures import Figures
from bench.voice.hearing import Order, phrases_heard
from bench.voice.load import most_calls
from bench.voice.soak import growth_per_100_calls
from sameline.testing.callers.audio import silence
from sameline.testing.callers.ear import Ear
from tests.support.bench_peers import tone

ANSWER, FILLER = tone(1), tone(0.5) // 4


def heard(*arrivals):
    ear = Ear()
    for at_s, audio in arrivals:
        ear.receive(audio, at_s)
    return ear.heard(0, 100)


def turn(*arrivals):
    """The caller finishes at 10 s. The answer is the louder sound."""
    return judge(ClipExchange("clip", 10, heard(*arrivals)), lambda audio: audio[:400].max() > 4000)


def test_latency_runs_from_the_end_of_speech():
    assert turn((10.4, ANSWER)) == JudgedTurn("clip", 400, answered=True)


def test_a_filler_does_not_count_as_the_answer():
    assert turn((10.1, FILLER), (11.5, ANSWER)) == JudgedTurn("clip", 1500, answered=True)


@pytest.mark.parametrize("arrivals", [[], [(10.1, FILLER)], [(10.1, FILLER), (10.6, ANSWER)], [(10.1, tone(0.05))]])
def test_silence_a_click_or_a_filler_with_no_answer_to_be_timed_is_unanswered(arrivals):
    assert turn(*arrivals) == JudgedTurn("clip")


def test_a_reply_over_the_caller_is_a_cut_off_and_earns_no_latency():
    assert turn((9.5, ANSWER)) == JudgedTurn("clip", None, answered=True, cut_off=True)


def test_a_cut_off_that_stops_is_timed_to_the_fresh_answer():
    assert turn((8, tone(0.3)), (10.7, ANSWER)) == JudgedTurn("clip", 700, answered=True, cut_off=True)
    assert turn((8, tone(0.3))) == JudgedTurn("clip", None, answered=False, cut_off=True)


@pytest.mark.parametrize("before", [[], [(8, tone(0.3))]], ids=["in turn", "after a cut-off"])
def test_an_answer_whose_first_word_is_misheard_alone_is_judged_whole(before):
    exchange = ClipExchange("clip", 10, heard(*before, (10.4, tone(0.3)), (10.9, tone(0.9))))
    judged = judge(exchange, lambda audio: len(audio) > 8000)
    assert (judged.latency_ms, judged.answered, judged.cut_off) == (400, True, bool(before))


def test_a_gap_is_a_long_silence_or_a_buffer_that_ran_dry():
    assert not turn((10.4, np.concatenate([ANSWER, silence(0.2), ANSWER]))).gap
    assert turn((10.4, np.concatenate([ANSWER, silence(0.5), ANSWER]))).gap
    assert turn((10.4, ANSWER), (11.48, ANSWER)).gap


def test_figures_count_failures_apart_from_the_percentiles():
    turns = [JudgedTurn("", ms, answered=True) for ms in range(100, 1101, 10)] + [
        JudgedTurn(""),
        JudgedTurn("", None, True, True),
    ]
    assert Figures.of(turns) == Figures(turns=103, p50_ms=600, p95_ms=1050, unanswered=1, cut_off=1, gaps=0)
    assert Figures.of([JudgedTurn("")]).p50_ms is None


def test_a_pause_between_words_is_not_the_agent_falling_silent():
    result = judge_interruption("clip", heard((9, ANSWER), (10.1, tone(0.3))), onset_s=9.9)
    assert (result.to_silence_ms, result.spoke_again) == (500, False)
    assert judge_interruption("clip", heard((9, ANSWER), (11, ANSWER)), onset_s=9.9).spoke_again
    assert judge_interruption("clip", heard((11, ANSWER)), onset_s=9.9).to_silence_ms is None


def test_speech_starts_after_a_click():
    assert speech_start_s(np.concatenate([tone(0.02), silence(0.28), tone(1)])) == approx(0.3)


@pytest.mark.parametrize(
    ("transcript", "count"),
    [("A 12-ounce Iced Mocha.", 2), ("12oz iced mocha", 2), ("twelve ounce spiced mocha", 1), ("112 ounces", 0)],
)
def test_phrases_are_matched_word_for_word(transcript, count):
    assert phrases_heard({"size": "twelve ounce", "drink": "iced mocha"}, transcript) == count


@pytest.mark.parametrize("got", [[], [{}], [{"drink": "tea", "size": "large"}], [{"drink": "tea"}] * 2])
def test_an_order_is_wrong_unless_the_tool_ran_once_with_just_its_slots(got):
    assert Order("", {"drink": "tea"}, "", [{"drink": "tea"}], False).right
    assert not Order("", {"drink": "tea"}, "", got, False).right


def test_stock_whispers_spelling_of_a_code_does_not_count_against_it():
    assert digits_in("Oh, 4-2... to Nine 7.") == "042297"


def test_the_knee_is_before_the_first_level_that_fails():
    rows = [{"calls": calls, "p95_ms": 900, "gaps": int(calls == 8), "unanswered": 0} for calls in (1, 4, 8, 12)]
    assert most_calls(rows) == 4


def test_warming_up_is_not_a_leak_but_steady_growth_is():
    rows = [{"calls": 50 * n, "warming": min(n, 3) * 100, "leaking": 500 + 5 * n} for n in range(1, 11)]
    assert (growth_per_100_calls(rows, "warming"), growth_per_100_calls(rows, "leaking")) == (0, 10)
