from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.voice.tts.chunking import Splitter, sentences_of
from gateway.voice.tts.normalise import spoken_form
from tests.support.spoken_forms import SAID

say = partial(spoken_form, language="en", country="GB")


def pieces_of(text, step=10_000, fixed=(), mid_clause=True):
    splitter, pieces = Splitter(say, sentences_of(fixed), mid_clause), []
    for at in range(0, len(text), step):
        splitter.add(text[at : at + step])
        splitter.ended = at + step >= len(text)
        pieces += iter(partial(splitter.take, hurry=True), None)
    return pieces


def test_the_first_piece_is_short_and_the_next_is_planned_in_its_context():
    first, second = pieces_of("Our engineer will call you before noon.")
    assert (first.spoken, first.ends_sentence) == ("Our engineer", False)
    assert (second.before, second.ends_sentence) == ("Our engineer", True)


def test_an_outside_voice_is_given_whole_clauses():
    pieces = pieces_of("Of course, Dr. Shah can see you. Which day suits you best?", step=1, mid_clause=False)
    assert pieces[0].spoken == "Of course,"
    assert [piece.spoken for piece in pieces[1:]] == ["Doctor Shah can see you.", "Which day suits you best?"]


@pytest.mark.parametrize(
    "value", ["£2,450.50", "3 March 2026", "March 3, 2026", "LS1 4AP", "07700 900123", "9:30 am", "jo@example.com"]
)
@pytest.mark.parametrize("step", [1, 5])
def test_a_value_is_said_whole_however_the_text_arrives(value, step):
    text = f"Noted {value} for you."
    assert " ".join(piece.spoken for piece in pieces_of(text, step)) == say(text)


@pytest.mark.parametrize("opening", ["Certainly", "Well, we have"])
@pytest.mark.parametrize("step", [3, 10_000])
def test_no_cut_changes_how_anything_is_said(opening, step):
    texts = [f"{opening} {written} today and tomorrow." for written in SAID]
    said = {text: " ".join(piece.spoken for piece in pieces_of(text, step)) for text in texts}
    assert said == {text: say(text) for text in texts}


def test_a_plain_no_is_said_without_waiting_for_more():
    splitter = Splitter(say, (), True)
    splitter.add("No. ")
    assert splitter.take(hurry=True).ends_sentence


def test_only_the_agents_fixed_sentences_may_be_cached():
    pieces = pieces_of("Thank you, Wilhelmina. Anything else?", fixed=["Thank you. Anything else?"])
    assert [piece.spoken for piece in pieces if piece.fixed] == ["Anything else?"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab 1.,?\n£[]*-", max_size=120), st.integers(1, 30), st.booleans())
def test_no_text_is_lost_or_said_twice(text, step, mid_clause):
    assert "".join(piece.written for piece in pieces_of(text, step, mid_clause=mid_clause)).strip() == text.strip()
