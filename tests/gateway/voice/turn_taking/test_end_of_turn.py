import pytest

from agent.reply import Answer, Expectation
from gateway.voice.turn_taking.end_of_turn import Completeness, ending_of


@pytest.mark.parametrize(
    ("text", "expecting", "ending"),
    [
        ("0 7 7 0 0 9", Expectation(Answer.DIGITS), Completeness.UNFINISHED),
        ("0 7 7 0 0 9 0 0 1 2 3", Expectation(Answer.DIGITS), Completeness.UNSURE),
        ("What is that for?", Expectation(), Completeness.UNSURE),
        ("I need a new boiler,", Expectation(), Completeness.UNSURE),
    ],
)
def test_words_that_may_go_on(text, expecting, ending):
    assert ending_of(text, expecting, "en") is ending
