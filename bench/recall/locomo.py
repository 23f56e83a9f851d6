"""Reading LoCoMo (Maharana et al., CC BY-NC 4.0): long dated conversations, and questions that name their evidence."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from sameline.testing.errors import BenchError

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
"""The fifth category has no answer in the conversation."""


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Turn:
    id: str
    at: datetime
    """Of its session."""
    speaker: str
    text: str


@dataclass(frozen=True)
class LocomoHistory:
    turns: list[Turn]
    questions: list[Question]

    @cached_property
    def episodes(self) -> list[dict[str, str]]:
        """One for each turn, as the admin API takes them."""
        return [
            {"id": turn.id, "at": turn.at.isoformat(), "channel": "chat", "text": f"{turn.speaker}: {turn.text}"}
            for turn in self.turns
        ]


def read_locomo(path: Path) -> list[LocomoHistory]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    try:
        histories = [_history(sample) for file in files for sample in json.loads(file.read_bytes())]
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} is not in LoCoMo's format ({type(error).__name__}: {error}).") from error
    if not any(history.questions for history in histories):
        raise BenchError(f"{path} has no LoCoMo question with evidence. Give its JSON file, or the folder holding it.")
    return histories


def _history(sample: dict[str, Any]) -> LocomoHistory:
    talk = sample["conversation"]
    turns = []
    for session in sorted(int(match[1]) for key in talk if (match := re.fullmatch(r"session_(\d+)", key))):
        at = datetime.strptime(talk[f"session_{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        turns += [Turn(turn["dia_id"], at, turn["speaker"], turn["text"]) for turn in talk[f"session_{session}"]]
    questions = [
        Question(asked["question"], CATEGORIES[asked["category"]], evidence)
        for asked in sample["qa"]
        # A few entries hold several ids in one string.
        if asked["category"] in CATEGORIES
        and (evidence := frozenset(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))))
    ]
    return LocomoHistory(turns, questions)
