"""Evidence recall: the share of a question's evidence turns among the first results, averaged over questions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol, TypeVar

from bench.harness.report import Report
from bench.recall.gateway import AGENTS_RESULTS, TOP, MemoryClient
from bench.recall.locomo import CATEGORIES, LocomoHistory, Question
from sameline.testing.progress import work_through

_NEAREST = f"""
    SELECT array(SELECT id FROM episodes WHERE (tenant, customer_id) = (question.tenant, %s)
                 ORDER BY embedding <#> question.embedding LIMIT {TOP})
    FROM episodes AS question WHERE customer_id = %s ORDER BY position
"""


@dataclass(frozen=True)
class Result:
    question: Question
    found: Sequence[str]
    by_vectors_alone: Sequence[str]


class _Answered(Protocol):
    @property
    def question(self) -> Question: ...


Answered = TypeVar("Answered", bound=_Answered)


def evidence_recall(question: Question, found: Sequence[str]) -> float:
    return len(question.evidence.intersection(found)) / len(question.evidence)


def groups_of(by_history: Sequence[Sequence[Answered]]) -> dict[str, Sequence[Answered]]:
    """The rows of a report. Every third conversation, from the second on, is kept out of tuning."""
    results = [result for each in by_history for result in each]
    groups: dict[str, Sequence[Answered]] = {"all": results}
    groups["set aside"] = [result for each in by_history[1::3] for result in each]
    groups["the others"] = [result for number, each in enumerate(by_history) if number % 3 != 1 for result in each]
    groups |= {name: [each for each in results if each.question.category == name] for name in CATEGORIES.values()}
    groups |= {f"conversation {number}": each for number, each in enumerate(by_history, 1)}
    return {name: group for name, group in groups.items() if group}


async def measure_quality(memory: MemoryClient, histories: Sequence[LocomoHistory]) -> Report:
    async def measure(number: int) -> list[Result]:
        return await _results(memory, f"history-{number}", histories[number])

    by_history = await work_through("Conversations", range(len(histories)), [measure])
    rows = [
        {
            "questions": name,
            "count": len(group),
            f"top_{TOP}_%": percent(evidence_recall(each.question, each.found) for each in group),
            f"top_{AGENTS_RESULTS}_%": percent(
                evidence_recall(each.question, each.found[:AGENTS_RESULTS]) for each in group
            ),
            f"plain_vectors_top_{TOP}_%": percent(
                evidence_recall(each.question, each.by_vectors_alone) for each in group
            ),
        }
        for name, group in groups_of(by_history).items()
    ]
    notes = [
        "LoCoMo (Maharana et al.), categories 1-4. Each turn is one episode, and each conversation one customer.",
        "Set aside: every third conversation, from the second on.",
    ]
    return Report("Evidence recall of the search, on imported history", rows, notes)


def percent(shares: Iterable[float]) -> float:
    return round(100 * fmean(shares), 1)


async def _results(memory: MemoryClient, customer: str, history: LocomoHistory) -> list[Result]:
    await memory.add(customer, history.episodes)
    ours = [await memory.search(customer, question.text, TOP) for question in history.questions]
    # Stored as another customer's episodes, the questions get the gateway's own embeddings.
    asked = [history.episodes[0] | {"id": str(n), "text": each.text} for n, each in enumerate(history.questions)]
    await memory.add(f"{customer}-questions", asked)
    nearest = await (await memory.postgres.execute(_NEAREST, (customer, f"{customer}-questions"))).fetchall()
    return [
        Result(question, found, plain)
        for question, found, (plain,) in zip(history.questions, ours, nearest, strict=True)
    ]
