"""Reading a turn that answers no open question: a request, a question for the knowledge, or small talk."""

from dataclasses import replace

from agent.brains.local.answers import REPAIRS
from agent.brains.local.corrections import correction
from agent.brains.local.reading import PROBABLY, Reading
from agent.brains.local.router import Route
from agent.dialogue.advance import HAND_OFF
from agent.dialogue.commands import Cancel, DropAll, Explain, Repeat, SetValue, Unclear, Wait
from agent.dialogue.effects import Close, Quote
from agent.dialogue.lines import line
from agent.dialogue.state import Command, Start
from agent.dialogue.tasks.offer import END, Offer
from agent.dialogue.tasks.tool import ToolTask
from agent.knowledge.passage import Passage, in_parts
from agent.language.en import sentence_form
from agent.language.en.small_talk import Talk
from agent.language.en.words import words_in
from agent.language.en.yes_no import yes_or_no
from agent.tools import phrases
from agent.tools.arguments import in_words
from agent.tools.decorator import Tool

SPOKEN_WORDS = 45
WRITTEN_WORDS = 90

_BETWEEN_TASKS: dict[Talk, list[Command]] = {
    Talk.HELLO: [line("hello")],
    Talk.HOW_ARE_YOU: [line("how_are_you")],
    Talk.THANKS: [line("youre_welcome"), Close()],
    Talk.ROBOT: [line("robot")],
    Talk.QUESTION: [line("go_on")],
    Talk.NOTED: [Close()],
    Talk.MORE: [line("no_more")],
    Talk.EXPLAIN: [Repeat()],
}
_WITHIN_A_TASK: dict[Talk, list[Command]] = {
    Talk.HELLO: [line("still_here")],
    Talk.HOW_ARE_YOU: [line("okay")],
    Talk.THANKS: [line("youre_welcome")],
    Talk.ROBOT: [line("robot")],
    Talk.QUESTION: [line("go_on"), Wait()],
    Talk.NOTED: [line("okay")],
}


class Requests:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._turn = reading.turn
        business = [task for task in self._turn.dialogue.stack if not task.unbidden]
        self._open = business[-1] if business else None
        """The task whose question will come back."""

    async def read(self) -> list[Command]:
        turn, reading = self._turn, self._reading
        if not words_in(turn.text):
            return [Unclear()] if self._open or not sentence_form.is_only_emoji(turn.text) else [line("okay")]
        if corrected := await correction(reading):
            return corrected
        route = await reading.route(turn.text)
        if turn.aside:
            return await self._after_an_answer(route)
        if self._open and not (route and await self._is_meant(route)):
            return self._miss()
        if (route is None or not route.sure) and reading.is_short and (answer := yes_or_no(turn.text)) is not None:
            return [line("go_on")] if answer else [Close()]
        return await self._follow(route) if route else self._miss()

    async def _is_meant(self, route: Route) -> bool:
        """With a question open, a loose match is more likely a muddled answer."""
        tool = self._open.tool if isinstance(self._open, ToolTask) else None
        again = isinstance(route.target, Tool) and route.target.name == tool
        if again:
            return (
                route.sure and route.similarity >= PROBABLY and not sentence_form.asks_for_information(self._turn.text)
            )
        return await self._reading.changes_subject(tool, could_answer=False)

    async def _after_an_answer(self, route: Route | None) -> list[Command]:
        """The answer has been acted on, so words that come to nothing here are no failure to understand."""
        dialogue, text = self._turn.dialogue, self._turn.text
        just_now = {task.tool for task in dialogue.stack if isinstance(task, ToolTask)}
        just_now |= {dialogue.last.tool} if dialogue.last else set()
        if route and route.sure and not isinstance(route.target, Talk):
            writes = isinstance(route.target, Tool) and route.target.writes
            repeats = isinstance(route.target, Tool) and route.target.name in just_now
            if not (writes and sentence_form.is_question(text) and (repeats or route.similarity < PROBABLY)):
                return await self._follow(route)
        if not sentence_form.is_question(text) or (self._open and not sentence_form.asks_for_information(text)):
            return []
        self._turn.unanswered = True
        return [line("cannot_answer")]

    async def _follow(self, route: Route) -> list[Command]:
        if isinstance(route.target, Talk):
            return await self._talk(route.target)
        if isinstance(route.target, Passage):
            return await self._answer(route.target, route)
        return await self._start(route.target, route)

    async def _start(self, tool: Tool, route: Route) -> list[Command]:
        text = self._turn.text
        task = ToolTask(tool=tool.name, request=text, words=text, always_read_back=self._turn.aside)
        found = await self._reading.values(task)
        wants_something = any(isinstance(each, SetValue) for each in found) and sentence_form.is_request(text)
        if tool.writes and sentence_form.refuses(text) and not any(map(sentence_form.refuses, tool.examples)):
            if not (sentence_form.undoes(in_words(tool.name)) or wants_something):
                return [Cancel()] if self._open else [line("what_instead")]
            route = replace(route, sure=False)
        if not route.sure:
            task.values = {each.name: each.value for each in found if isinstance(each, SetValue)}
            task.doubts = set(task.values)
            return self._guess(Offer(wording=line("did_you_mean_tool", tool=tool.name), then=task))
        if isinstance(self._open, ToolTask) and self._open.tool == tool.name and not found:
            return [Unclear(guess=True)]  # They are only saying it again, so the question is put again.
        in_place_of = isinstance(self._open, ToolTask) and self._open.tool != tool.name and "instead" in text.lower()
        return [*[DropAll()] * in_place_of, Start(task), *found]

    async def _answer(self, passage: Passage, route: Route) -> list[Command]:
        if not route.sure:
            wording = line("did_you_mean", what=passage.title.rstrip("?."))
            return (
                self._guess(Offer(wording=wording, quotes=self._parts(passage, 1))) if passage.title else self._miss()
            )
        answers = [self._parts(passage, route.similarity)]
        if len(questions := sentence_form.separate_questions(self._turn.text)) == 2:
            routes = [await self._reading.route(question) for question in questions]
            both = [
                self._parts(one.target, one.similarity)
                for one in routes
                if one and one.sure and isinstance(one.target, Passage)
            ]
            answers = both if len({parts[0].text for parts in both}) == 2 else answers
        rest = [] if self._open else answers[-1][1:]
        return [*(parts[0] for parts in answers), *([Start(Offer(wording=line("more"), quotes=rest))] if rest else [])]

    def _parts(self, passage: Passage, similarity: float) -> list[Quote]:
        text = passage.text if similarity >= PROBABLY else phrases.without_verdict(passage.text)
        parts = in_parts(text, SPOKEN_WORDS if self._turn.spoken else WRITTEN_WORDS)
        return [Quote(part, passage.link.url, passage.link.title) for part in parts]

    async def _talk(self, talk: Talk) -> list[Command]:
        forms = self._reading.forms
        if talk is Talk.GOODBYE:
            return [Start(ToolTask(tool=END))] if END in forms else [DropAll(), line("bye")]
        if talk is Talk.UPSET and HAND_OFF in forms:
            return [Start(Offer(wording=line("upset"), then=ToolTask(tool=HAND_OFF)))]
        if commands := (_WITHIN_A_TASK if self._open else _BETWEEN_TASKS).get(talk) or REPAIRS.get(talk):
            return list(commands)
        return await self._help(talk) if self._open else [line("abilities")]

    async def _help(self, talk: Talk) -> list[Command]:
        """For a customer who is lost: what may be said here."""
        task, question = self._open, self._turn.dialogue.question
        form = self._reading.forms.get(task.tool) if isinstance(task, ToolTask) else None
        asked = form.arguments.get(question.about) if form and question else None
        if talk is Talk.UNSURE and asked and asked.choices and not self._turn.dialogue.misses:
            choices = " and ".join(map(in_words, asked.choices))
            route = await self._reading.route(f"what is the difference between {choices}?")
            if route and route.sure and isinstance(route.target, Passage):
                return [*await self._follow(route), Unclear(guess=True)]
        return [Explain(), *[Unclear(guess=True)] * (talk is Talk.UNSURE)]

    def _guess(self, offer: Offer) -> list[Command]:
        return [Unclear(guess=True), Start(offer)]

    def _miss(self) -> list[Command]:
        return [Unclear(question=sentence_form.is_question(self._turn.text))]
