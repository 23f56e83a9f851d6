"""The LLM brain: stream a reply, run the tools that the model asks for, and go round again."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolCallPart

from agent.brains.fallback import BrainFailed
from agent.brains.llm import prompt
from agent.brains.llm.client import LlmClient
from agent.brains.llm.settings import LlmSettings
from agent.brains.protocol import BrainTurn, ToolCall
from agent.definition.model import Definition
from agent.knowledge.index import KnowledgeIndex
from agent.knowledge.passage import Passage
from agent.language.en.questions import answer_invited
from agent.reply import Expectation
from agent.tools.decorator import Tool
from memory.embeddings.embedder import Embedder

WHOLE_KNOWLEDGE_CHARACTERS = 6000
"""Knowledge up to this size stands whole in the cached part of the prompt, and no turn waits for a search."""
PASSAGES_SHOWN = 4
MAX_CALLS_A_ROUND = 8
_LAST_QUESTION_CHARACTERS = 80
"""A question may be followed by a short remark, and is still waiting for its answer."""
_RELEVANT = 0.25
_SOURCE_OF_A_REPLY = 0.65
_LEANS_ON_THE_LAST_TURN_WORDS = 5


class LlmBrain:
    """Raises `BrainFailed` when the model does, so it is always used inside a `Fallback`."""

    def __init__(
        self,
        definition: Definition,
        tools: Sequence[Tool],
        knowledge: KnowledgeIndex,
        embedder: Embedder,
        client: LlmClient,
        settings: LlmSettings,
    ) -> None:
        self.tools = tools
        self._knowledge = knowledge
        self._embedder = embedder
        self._client = client
        self._settings = settings
        size = sum(map(len, {passage.text for passage in knowledge.passages}))
        self._searches = size > WHOLE_KNOWLEDGE_CHARACTERS
        self._standing = prompt.standing_prompt(definition.instructions, () if self._searches else knowledge.passages)
        self._definitions = [prompt.tool_definition(tool) for tool in tools]

    async def respond(self, turn: BrainTurn) -> AsyncIterator[str]:
        messages = prompt.conversation(
            self._standing, turn, await self._passages(turn), self._settings.llm_history_turns
        )
        first_token_s = self._settings.llm_first_token_s if turn.spoken else self._settings.llm_text_first_token_s
        calls = [turn.resumed] if turn.resumed else []
        said = ""
        for rounds_left in range(self._settings.llm_tool_rounds, -1, -1):
            opening = True
            async with aclosing(self._client.stream(messages, self._definitions, first_token_s)) as stream:
                async for item in stream:
                    if isinstance(item, ModelResponse):
                        response = item
                    elif piece := (_after(said, item) if opening else item):
                        said, opening = said + piece, False
                        yield piece
            _count(response, turn)
            if not response.tool_calls and not opening:
                break
            if not (response.tool_calls and rounds_left):
                raise BrainFailed(f"{self._client.name} gave no answer")
            if await self._run_tools(response, turn, calls, messages):
                return
        turn.asked = Expectation(answer_invited(said)) if "?" in said[-_LAST_QUESTION_CHARACTERS:] else None
        if self._knowledge.passages and not (calls or turn.spoken):
            hit = self._knowledge.search(said, await self._embedder.embed_question(said), 1)[0]
            turn.sources += [hit.passage.link] if hit.similarity >= _SOURCE_OF_A_REPLY else []

    async def _passages(self, turn: BrainTurn) -> list[Passage]:
        if not self._searches:
            return []
        question = turn.text
        if turn.history and len(question.split()) <= _LEANS_ON_THE_LAST_TURN_WORDS:
            question = f"{question} {turn.history[-1].customer}"
        hits = self._knowledge.search(question, await self._embedder.embed_question(question), PASSAGES_SHOWN)
        return [hit.passage for hit in hits if hit.similarity >= _RELEVANT]

    async def _run_tools(
        self, response: ModelResponse, turn: BrainTurn, calls: list[ToolCall], messages: list[ModelMessage]
    ) -> ToolCall | None:
        """Adds to `calls` and `messages`. Returns the call that ends the turn, if one does."""
        if len(response.tool_calls) > MAX_CALLS_A_ROUND:
            raise BrainFailed(f"{self._client.name} asked for over {MAX_CALLS_A_ROUND} tool calls at once")
        results = []
        for part in response.tool_calls:
            call = await self._run(part, turn, calls)
            if call.final:
                return call
            calls.append(call)
            results.append(prompt.result_part(call, part.tool_call_id))
        messages += [response, ModelRequest(results)]
        return None

    async def _run(self, part: ToolCallPart, turn: BrainTurn, earlier: Sequence[ToolCall]) -> ToolCall:
        name = part.tool_name
        try:
            arguments = part.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            return ToolCall(name, {}, "they must be one JSON object.", "invalid")
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            return ToolCall(name, arguments, "there is no tool of that name.", "invalid")
        # The gateway may have respelled the arguments of a resumed call, so that one is known by its name alone.
        if turn.resumed and turn.resumed.name == name and tool.writes and turn.resumed.status != "invalid":
            return turn.resumed
        same = (call for call in earlier if (call.name, call.arguments) == (name, arguments))
        return next(same, None) or await turn.run_tool(name, arguments)


def _after(said: str, text: str) -> str:
    """`text` as the start of a new stretch of the reply."""
    text = text.lstrip()
    return f" {text}" if text and said and not said[-1].isspace() else text


def _count(response: ModelResponse, turn: BrainTurn) -> None:
    usage = response.usage
    counts = {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cached_tokens": usage.cache_read_tokens,
    }
    turn.usage.update({kind: turn.usage.get(kind, 0) + count for kind, count in counts.items()})
