"""Examples and questions that lead, or may lead, somewhere other than where they are written."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from agent.brains.local.router import AS_AN_EXAMPLE, Router
from agent.definition.model import Definition
from agent.knowledge.index import KnowledgeIndex
from agent.knowledge.passage import Passage
from agent.knowledge.vectors import VectorCache
from agent.language.en.words import words_in
from agent.tools.decorator import Tool
from agent.understanding.models import SmallModels
from agent.understanding.values import ValueReader
from sameline.authoring.findings import Finding
from sameline.evaluation.scenarios import tools_of


@dataclass(frozen=True)
class _Sentence:
    text: str
    owner: Tool | Passage


class Overlaps:
    def __init__(self, definition: Definition, tools_file: Path, folder: Path, models: SmallModels) -> None:
        """Blocks."""
        self._tools_file, self._folder = tools_file, folder
        self._now = datetime.now(definition.timezone)
        tools, vectors = tools_of(definition), VectorCache(models.embedder)
        readers = {name: ValueReader(tool, definition.country, models) for name, tool in tools.items()}
        self._router = Router(readers, KnowledgeIndex(definition.knowledge, vectors), vectors, models)
        examples = [_Sentence(example, tool) for tool in tools.values() for example in tool.examples]
        questions = [_Sentence(one.title, one) for one in definition.knowledge if one.leads and one.title[-1:] == "?"]
        self._sentences = [*examples, *questions]
        self._vectors = vectors.encode([sentence.text for sentence in self._sentences])

    async def find(self) -> list[Finding]:
        """One finding for each sentence or pair of sentences, the gravest."""
        found: list[Finding] = []
        reported: set[int] = set()
        for index, sentence in enumerate(self._sentences):
            if (isinstance(sentence.owner, Tool) and sentence.owner.built_in) or index in reported:
                continue
            rivals = list(self._rivals(index))
            twin = next((other for other in rivals if _same(sentence, self._sentences[other])), None)
            if twin is not None:
                reported.add(twin)
                problem = f"is also written for {_name(self._sentences[twin].owner)}. Keep it in one place."
                found.append(self._finding(sentence, problem, mistake=True))
            elif astray := await self._astray(sentence):
                found.append(astray)
            elif rival := next((self._sentences[other] for other in rivals if self._is_unreported(other, index)), None):
                problem = f'is very like "{rival.text}", of {_name(rival.owner)}. Reword one, or test both.'
                found.append(self._finding(sentence, problem, mistake=False))
        return found

    def _rivals(self, index: int) -> Iterator[int]:
        """The sentences that mean much the same but lead elsewhere, nearest first."""
        cosines = self._vectors @ self._vectors[index]
        for other in sorted((cosines >= AS_AN_EXAMPLE).nonzero()[0].tolist(), key=lambda other: -cosines[other]):
            if not _agree(self._sentences[index].owner, self._sentences[other].owner):
                yield other

    def _is_unreported(self, other: int, index: int) -> bool:
        """A pair is reported at its first sentence, unless that is not the agent's own."""
        owner = self._sentences[other].owner
        return other > index or (isinstance(owner, Tool) and owner.built_in)

    async def _astray(self, sentence: _Sentence) -> Finding | None:
        route = await self._router.route(sentence.text, self._now)
        if route and route.sure and _agree(sentence.owner, route.target):
            return None
        if route is None or _agree(sentence.owner, route.target):
            return self._finding(sentence, "is not taken for certain. Add more like it.", mistake=False)
        return self._finding(sentence, f"leads to {_name(route.target)} instead. Reword one of them.", mistake=True)

    def _finding(self, sentence: _Sentence, problem: str, *, mistake: bool) -> Finding:
        if isinstance(owner := sentence.owner, Tool):
            file = self._folder / "agent.yaml" if owner.origin else self._tools_file
            where, what = place_of(sentence.text, file), f"{owner.name}'s example"
        else:
            where, what = place_of(sentence.text, self._folder / owner.source), "the question"
        return Finding(f'{where}: {what} "{sentence.text}" {problem}', mistake)


def place_of(text: str, file: Path) -> str:
    """The file, with the first line that holds the text if it has lines and one does."""
    lines = file.read_bytes().splitlines() if file.suffix in (".py", ".yaml", ".csv", ".md", ".txt", ".html") else []
    number = next((number for number, line in enumerate(lines, 1) if text.encode() in line), None)
    return f"{file}, line {number}" if number else str(file)


def _same(one: _Sentence, other: _Sentence) -> bool:
    return words_in(one.text) == words_in(other.text)


def _agree(one: object, other: object) -> bool:
    if isinstance(one, Passage) and isinstance(other, Passage):
        return one.text == other.text or (one.title == other.title and not other.leads)
    return one is other


def _name(target: object) -> str:
    if isinstance(target, Tool):
        return f"the {'built-in ' if target.built_in else ''}tool {target.name}"
    if isinstance(target, Passage):
        return f'the answer "{" ".join(target.text.split()[:8])}…" in {target.source}'
    return f"small talk ({target})"
