import pytest

from agent.reply import Answer, Expectation
from gateway.voice.turn_taking.end_of_turn import Completeness, ending_of, repeats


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


@pytest.mark.parametrize(
    ("heard", "echo"),
    [("at the counter", True), ("der will be ready at the", True), ("ready", False), ("I will be late", False)],
)
def test_the_agents_own_words_are_known_even_when_clipped(heard, echo):
    assert repeats(heard, "Your order will be ready at the counter.", least_words=3) is echo
