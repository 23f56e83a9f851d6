"""The local brain: it chooses among the agent's own tools and answers, and makes nothing up."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from agent.brains.local.policy import LocalPolicy
from agent.brains.local.router import Router
from agent.brains.local.state import KnowledgeAnswer, LocalState, Task
from agent.brains.protocol import BrainTurn
from agent.definition.model import Definition
from agent.knowledge.index import KnowledgeIndex
from agent.knowledge.vectors import VectorCache
from agent.language.en.small_talk import Talk
from agent.language.en.yes_no import yes_or_no
from agent.tools.decorator import Tool
from agent.understanding.models import SmallModels
from agent.understanding.slots import Slots
from agent.understanding.values import ValueReader

NOTES_KEY = "local"
_SURE = 0.8
_TURNS_A_TASK_WAITS = 4


class LocalBrain:
    def __init__(
        self, definition: Definition, tools: Sequence[Tool], models: SmallModels, cache: Path | None = None
    ) -> None:
        """Blocks while the examples and the knowledge are embedded. `cache` is a folder to keep their vectors in."""
        self.tools = tools
        vectors = VectorCache(models.embedder, cache / f"{definition.name}.npz" if cache else None)
        self.knowledge = KnowledgeIndex(definition.knowledge, vectors)
        self._slots = {tool.name: Slots(tool, definition.country) for tool in tools}
        readers = {tool.name: ValueReader(tool, definition.country, models) for tool in tools}
        self._router = Router(readers, self.knowledge, vectors, models)
        vectors.save()

    async def respond(self, turn: BrainTurn) -> AsyncIterator[str]:
        notes = _notes(turn)
        reply = await LocalPolicy(turn, notes, self._slots, self._router, self.knowledge.passages).reply()
        notes.turn = len(turn.history)
        turn.notes[NOTES_KEY] = notes.model_dump(mode="json", exclude_defaults=True)
        yield reply

    async def is_sure(self, turn: BrainTurn) -> bool:
        """The turn answers this brain's own question, or is very like an example or a known question."""
        notes = _notes(turn)
        if notes.task and notes.task.stage != "done" and not notes.misses:
            return True
        if isinstance(notes.offer, Task | KnowledgeAnswer) and yes_or_no(turn.text):
            return True
        route = None if turn.resumed else await self._router.route(turn.text, turn.now)
        return bool(route and route.sure and route.similarity >= _SURE and not isinstance(route.target, Talk))


def _notes(turn: BrainTurn) -> LocalState:
    """An offer lapses once anyone else has answered a turn, since a yes would then be meant for them."""
    notes = LocalState.model_validate(turn.notes.get(NOTES_KEY, {}))
    others = sum(1 for exchange in turn.history[notes.turn + 1 :] if exchange.customer)
    if others:
        notes.offer = None
    if others > _TURNS_A_TASK_WAITS and not turn.resumed:
        notes.task = None
    return notes
