"""Evidence recall: the share of a question's evidence turns among the first six results, averaged over questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from bench.harness.report import Report
from bench.recall.gateway import TOP, MemoryClient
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
    ours: float
    plain_vectors: float


def evidence_recall(question: Question, found: Sequence[str]) -> float:
    return len(question.evidence.intersection(found[:TOP])) / len(question.evidence)


async def measure_quality(memory: MemoryClient, histories: Sequence[LocomoHistory]) -> Report:
    async def measure(number: int) -> list[Result]:
        return await _results(memory, f"history-{number}", histories[number])

    by_history = await work_through("Conversations", range(len(histories)), [measure])
    results = [result for each in by_history for result in each]
    groups = {"all": results}
    groups |= {name: [each for each in results if each.question.category == name] for name in CATEGORIES.values()}
    groups |= {f"conversation {number}": each for number, each in enumerate(by_history, 1)}
    rows = [
        {
            "questions": name,
            "count": len(group),
            "sameline_%": round(100 * fmean(each.ours for each in group), 1),
            "plain_vectors_%": round(100 * fmean(each.plain_vectors for each in group), 1),
        }
        for name, group in groups.items()
        if group
    ]
    note = "LoCoMo (Maharana et al.), categories 1-4. Each turn is one episode, and each conversation one customer."
    return Report(f"Evidence recall in the top {TOP}", rows, [note])


async def _results(memory: MemoryClient, customer: str, history: LocomoHistory) -> list[Result]:
    await memory.add(customer, history.episodes)
    ours = [await memory.search(customer, question.text) for question in history.questions]
    # Stored as another customer's episodes, the questions get the gateway's own embeddings.
    asked = [history.episodes[0] | {"id": str(n), "text": each.text} for n, each in enumerate(history.questions)]
    await memory.add(f"{customer}-questions", asked)
    nearest = await (await memory.postgres.execute(_NEAREST, (customer, f"{customer}-questions"))).fetchall()
    return [
        Result(question, evidence_recall(question, found), evidence_recall(question, plain))
        for question, found, (plain,) in zip(history.questions, ours, nearest, strict=True)
    ]
