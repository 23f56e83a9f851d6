import json

import pytest

from memory.embeddings.bert_graph import bert_graph
from memory.errors import SetupError
from tests.support.models import small_models


@pytest.fixture
def spans(embedder):
    return small_models(embedder).spans


def places(text, *parts):
    return [(text.index(part), text.index(part) + len(part)) for part in parts]


@pytest.mark.parametrize(
    ("question", "text", "right", "wrong"),
    [
        ("How many bedrooms?", "It has 2 bathrooms and 4 bedrooms.", "4", "2"),
        ("How many bathrooms?", "It has 2 bathrooms and 4 bedrooms.", "2", "4"),
    ],
)
async def test_most_of_the_answer_falls_on_the_candidate_that_was_asked_for(spans, question, text, right, wrong):
    scores = await spans.scores(question, text, places(text, right, wrong))
    assert scores[0] > 0.7
    assert sum(scores) <= 1.001


async def test_an_answer_that_covers_both_candidates_is_shared_between_them(spans):
    """The model points at "Bath to Derby", so it gives no ground for choosing."""
    text = "Zoë 😀 is sending it from Bath to Derby."
    scores = await spans.scores("Where does the parcel go?", text, places(text, "Derby", "Bath"))
    assert scores == pytest.approx([0.5, 0.5], abs=0.15)


async def test_a_candidate_that_is_not_read_gets_nothing(spans):
    text = "well " * 400 + "six"
    assert await spans.scores("How many?", text, places(text, "six")) == [0]
    assert await spans.scores("How many?", "", [(0, 0)]) == [0]
    assert await spans.scores("How many?", "six", []) == []


def test_a_model_of_another_kind_is_refused_with_the_kinds_that_work(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    (tmp_path / "model.safetensors").write_bytes(b"\2\0\0\0\0\0\0\0{}")
    with pytest.raises(SetupError, match="distilbert"):
        bert_graph(tmp_path)
