import json

import pytest
import typer

from bench.recall.as_the_agent import holds_words
from bench.recall.command import recall
from bench.recall.locomo import read_locomo

TURNS = [f"Shelf {number} was dusted." for number in range(30)] + ["My parrot learned to whistle."]
SAMPLE = {
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ann", "dia_id": f"D1:{n}", "text": text} for n, text in enumerate(TURNS)],
        "session_2_date_time": "2:00 pm on 9 May, 2023",
    },
    "qa": [
        {"question": "What can Ann's bird do?", "category": 4, "evidence": ["D1:30"]},
        {"question": "Who whistles?", "category": 1, "evidence": ["D1:30; D9:9"]},
        {"question": "Unanswerable?", "category": 5, "evidence": ["D1:1"]},
        {"question": "Unlabelled?", "category": 3, "evidence": []},
    ],
}


@pytest.fixture
def locomo(tmp_path):
    (tmp_path / "locomo.json").write_text(json.dumps([SAMPLE]))
    return tmp_path


def test_only_answerable_questions_with_evidence_are_read(locomo):
    [history] = read_locomo(locomo)
    assert [question.evidence for question in history.questions] == [{"D1:30"}, {"D1:30", "D9:9"}]
    assert history.episodes[0]["at"] == "2023-05-08T13:56:00+00:00"


def test_a_turn_counts_as_held_only_with_half_of_its_wording():
    said = "I took my parrot to the vet on the hill yesterday"
    assert holds_words('You said "I took my parrot to the vet on..."', said)
    assert not holds_words("The vet on the hill. Yesterday: my parrot, which I took.", said)


def test_a_file_in_another_format_is_one_line(tmp_path, capsys):
    (tmp_path / "other.json").write_text('{"a": 1}')
    with pytest.raises(typer.Exit):
        recall(locomo=tmp_path, out=tmp_path / "out")
    assert "not in LoCoMo's format" in capsys.readouterr().err


def test_a_small_run_goes_through_a_real_gateway(locomo):
    recall(locomo=locomo, episodes=[400, 200], per_customer=20, longest=50, searches=5, out=locomo / "out")
    quality, speed, agent = (
        json.loads((locomo / f"out/{name}.json").read_text())["rows"]
        for name in ("recall", "recall-speed", "recall-agent")
    )
    assert quality[0] == {
        "questions": "all",
        "count": 2,
        "top_10_%": 75.0,
        "top_6_%": 75.0,
        "plain_vectors_top_10_%": 75.0,
    }
    # Which words the block holds depends on the search ending in time, so it is not asserted.
    assert [agent[0][key] for key in ("count", "conversation_in_block_%", "words_in_any_episode_%")] == [1, 100, 100]
    imported = len(TURNS) + 2
    assert [(row["episodes"] - imported, row["of_this_customer"]) for row in speed] == [(200, 20), (400, 20), (450, 50)]
