"""Labelled questions, and the ordinary agent folders that should answer them."""

import csv
import json
import random
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from bench.harness.agents import TENANT
from sameline.testing.errors import BenchError

Shape = TypeVar("Shape")
TOOL_REPLY = "Ran {}."
_TOOL = """

@tool(name={name!r}, examples={examples!r}, writes=False)
async def tool_{number}() -> str:
    {description!r}
    return {reply!r}
"""
_FORMAT = "docs/benchmarks.md gives the format."
_FILLER_WORDS = (6, 40)
"""In a made-up question, and in its answer."""


class _Questions(BaseModel):
    in_scope: list[tuple[str, str]] = Field(min_length=1)
    out_of_scope: list[tuple[str, str]] = Field(min_length=1)


class Paraphrase(BaseModel):
    faq: str
    asked: str


@dataclass(frozen=True)
class IntentSet:
    examples: dict[str, list[str]]
    in_scope: list[tuple[str, str]]
    """A question and its intent."""
    out_of_scope: list[str]

    @classmethod
    def read(cls, folder: Path) -> "IntentSet":
        examples = _read_json(folder / "examples.json", dict[str, list[str]])
        questions = _read_json(folder / "questions.json", _Questions)
        if unknown := [intent for _, intent in questions.in_scope if intent not in examples]:
            raise BenchError(f"questions.json names the intent {unknown[0]!r}, which examples.json does not have.")
        return cls(examples, questions.in_scope, [text for text, _ in questions.out_of_scope])

    def write_agent(self, folder: Path) -> Path:
        """A tool for each intent, which says that it ran. Its description is only its name."""
        tools = [
            _TOOL.format(
                number=number,
                name=name,
                examples=examples,
                description=f"{name.replace('_', ' ').capitalize()}.",
                reply=TOOL_REPLY.format(name),
            )
            for number, (name, examples) in enumerate(self.examples.items())
        ]
        write_definition(folder, tools="tools.py")
        (folder / "tools.py").write_text("from sameline import tool\n" + "".join(tools), "utf-8")
        return folder


@dataclass(frozen=True)
class FaqSet:
    file: Path
    entries: list[tuple[str, str]]
    """A question and its answer. Two publishers may answer the same question."""
    paraphrases: list[Paraphrase]

    @classmethod
    def read(cls, folder: Path) -> "FaqSet":
        file = folder / "faq.csv"
        try:
            with file.open(encoding="utf-8-sig", newline="") as rows:
                entries = [(row["question"].strip(), row["answer"].strip()) for row in csv.DictReader(rows)]
        except (KeyError, AttributeError, UnicodeError, csv.Error):
            raise BenchError(f"{file} must be UTF-8, with a question and an answer column in every row.") from None
        paraphrases = _read_json(folder / "paraphrases.json", list[Paraphrase])
        if not paraphrases:
            raise BenchError("paraphrases.json is empty.")
        questions = {question for question, _ in entries}
        if unknown := [one.faq for one in paraphrases if one.faq.strip() not in questions]:
            raise BenchError(f"paraphrases.json names the question {unknown[0]!r}, which faq.csv does not have.")
        return cls(file, entries, paraphrases)

    def answers_to(self, question: str) -> list[str]:
        return [answer for asked, answer in self.entries if asked == question.strip()]

    def write_agent(self, folder: Path, passages: int = 0) -> Path:
        """The file as it is, and made-up rows to bring it to `passages`.

        Their words are drawn from the real answers, so that a search for a real word has many rows to score.
        """
        extra = passages - len(self.entries)
        write_definition(folder, knowledge=["faq.csv", "more.csv"] if extra > 0 else ["faq.csv"])
        shutil.copyfile(self.file, folder / "faq.csv")
        words = [word for _, answer in self.entries for word in answer.lower().split() if word.isalpha()]
        draw = random.Random(0)
        with (folder / "more.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [[" ".join(draw.choices(words, k=count)) for count in _FILLER_WORDS] for _ in range(extra)]
            csv.writer(file).writerows([["question", "answer"], *rows])
        return folder


def read_lines(file: Path, shape: type[Shape]) -> list[Shape]:
    """A file with a JSON value on each line."""
    lines = enumerate(_read_text(file).split("\n"), 1)
    items = [_parse(line, shape, f"{file}, line {number}") for number, line in lines if line.strip()]
    if not items:
        raise BenchError(f"{file} is empty. {_FORMAT}")
    return items


def _read_json(file: Path, shape: type[Shape]) -> Shape:
    return _parse(_read_text(file), shape, str(file))


def _read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except FileNotFoundError:
        raise BenchError(f"{file.parent} has no {file.name}. {_FORMAT}") from None
    except UnicodeError:
        raise BenchError(f"{file} is not UTF-8.") from None


def _parse(text: str, shape: type[Shape], source: str) -> Shape:
    try:
        return TypeAdapter(shape).validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = "/".join(map(str, first["loc"])) or "the top"
        raise BenchError(f"{source}, at {place}: {first['msg']}. {_FORMAT}") from None


def write_definition(folder: Path, **keys: object) -> None:
    folder.mkdir(parents=True)
    (folder / "agent.yaml").write_text(json.dumps({"name": TENANT, **keys}), "utf-8")
