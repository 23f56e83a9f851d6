"""One turn of the local brain's side of a conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent.brains.local.router import AS_AN_EXAMPLE, Route, Router
from agent.brains.local.slot_filling import Tasks
from agent.brains.local.state import KnowledgeAnswer, LocalState, Task
from agent.brains.protocol import BrainTurn
from agent.knowledge.passage import Passage, in_parts
from agent.language.en import messages, sentence_form
from agent.language.en.small_talk import Talk
from agent.language.en.words import words_in
from agent.language.en.yes_no import yes_or_no
from agent.reply import Answer, Expectation, Link
from agent.tools import phrases
from agent.tools.arguments import ArgumentKind, in_words
from agent.tools.decorator import Tool
from agent.understanding.slots import Slots, Values

HAND_OFF = "hand_off"
END = "end_conversation"
MISSES_BEFORE_HAND_OFF = 3
SPOKEN_WORDS = 45
WRITTEN_WORDS = 90

_SHORT_ANSWER_WORDS = 4
_PROBABLY = 0.55
_CLEARLY = 0.75
"""How like an example a sentence must be to count as something else, when it could also be the answer asked for."""
_PLAIN_TALK = {
    Talk.HELLO: (messages.HELLO, ""),
    Talk.HOW_ARE_YOU: (messages.HOW_ARE_YOU, ""),
    Talk.THANKS: (messages.WELCOME, ""),
    Talk.ROBOT: (messages.ROBOT, messages.ROBOT),
    Talk.QUESTION: (messages.GO_ON, messages.GO_ON),
    Talk.WAIT: (messages.WAITING, messages.WAITING),
    Talk.THERE: (messages.STILL_HERE, messages.STILL_HERE),
    Talk.NOTED: (messages.ANYTHING_MORE, ""),
    Talk.MORE: (messages.NO_MORE, ""),
}
"""What to say between tasks, and what in the middle of one, where the open question follows."""


class LocalPolicy:
    def __init__(
        self,
        turn: BrainTurn,
        notes: LocalState,
        slots: Mapping[str, Slots],
        router: Router,
        passages: Sequence[Passage],
    ) -> None:
        self._turn = turn
        self._notes = notes
        self._slots = slots
        self._router = router
        self._passages = passages
        self._tasks = Tasks(turn, notes, slots)
        self._offer, notes.offer = notes.offer, None
        self._misses, notes.misses = notes.misses, 0
        self._short = len(words_in(turn.text)) <= _SHORT_ANSWER_WORDS
        self._open: Task | None = None
        """The task whose question this turn should answer."""

    async def reply(self) -> str:
        if self._turn.resumed:
            return self._tasks.outcome(self._turn.resumed, self._notes.task)
        task, self._notes.task = self._notes.task, None
        if task and task.tool not in self._slots:  # the definition has changed under the conversation
            task = None
        if task and task.stage == "asking":
            self._open = self._notes.task = task
        if not words_in(self._turn.text):
            return self._miss()
        if (reply := await self._answer_to_offer()) is not None:
            return reply
        if self._open:
            return await self._continue(self._open)
        route = await self._route(self._turn.text)
        if task and (reply := await self._correct(task, route)) is not None:
            return reply
        if task and task.stage == "deferred" and route and not isinstance(route.target, Tool):
            self._notes.task = task
        return await self._follow(route)

    async def _answer_to_offer(self) -> str | None:
        offer, answer = self._offer, yes_or_no(self._turn.text)
        if offer is None or answer is None:
            return None
        if answer and isinstance(offer, Task) and offer.tool in self._slots:
            offer.values |= self._tasks.news(offer)
            return await self._tasks.advance(offer)
        if answer and isinstance(offer, KnowledgeAnswer):
            return self._read(offer)
        if not self._short or "?" in self._turn.text:
            return None
        if self._open:
            return self._back_to_task("")
        if offer != "anything else":
            self._notes.misses = self._misses if isinstance(offer, Task) and offer.tool != HAND_OFF else 0
            return messages.WHAT_INSTEAD
        return await self._talk(Talk.GOODBYE) if not answer else None

    async def _continue(self, task: Task) -> str:
        text, asked = self._turn.text, self._tasks.asked(task)
        news = self._tasks.news(task)
        route = None if news and self._short and not sentence_form.is_question(text) else await self._route(text)
        free_text = asked is not None and asked.kind is ArgumentKind.TEXT
        if sentence_form.refuses(text) and not news and not free_text:
            return await self._talk(Talk.CANCEL)
        if route and self._changes_subject(route, task, answers=bool(news) or free_text):
            return await self._follow(route)
        if asked and free_text and not news:
            news = {asked.name: self._slots[task.tool].free_text(text, asked)}
        if not news:
            choice = (
                await self._router.nearest_choice(text, asked)
                if asked and not sentence_form.is_question(text)
                else None
            )
            if asked is None or choice is None:
                return self._miss()
            values = task.values | {asked.name: [choice] if asked.many else choice}
            return self._guess(Task(tool=task.tool, values=values), phrases.did_you_mean(in_words(choice)))
        corrected = news.keys() & task.values.keys()
        task.values |= news
        reply = await self._tasks.advance(task)
        return f"{phrases.changed([news[name] for name in corrected])} {reply}" if corrected and task.asking else reply

    def _changes_subject(self, route: Route, task: Task, *, answers: bool) -> bool:
        target, text = route.target, self._turn.text
        if not route.sure or (isinstance(target, Tool) and target.name == task.tool):
            return False
        if not answers:
            return isinstance(target, Talk) or sentence_form.is_question(text) or route.similarity >= _PROBABLY
        if isinstance(target, Passage):
            return sentence_form.asks_for_information(text) or (
                sentence_form.is_question(text) and route.similarity >= _CLEARLY
            )
        if isinstance(target, Tool) and not target.built_in and not sentence_form.is_question(text):
            return route.similarity >= AS_AN_EXAMPLE
        return route.similarity >= _CLEARLY

    async def _correct(self, task: Task, route: Route | None) -> str | None:
        """ "No, make that Tuesday", said to a read-back or just after a result."""
        text, tool = self._turn.text, self._slots[task.tool].tool
        if route and route.sure and self._changes_subject(route, task, answers=True):
            return None
        news: Values = self._tasks.news(task)
        if task.stage == "deferred" and not news and self._short and yes_or_no(text) is False:
            self._notes.task = task
            return messages.WHAT_TO_CHANGE
        fresh_request = route and route.sure and route.target is tool and not self._short
        if not news or not (
            sentence_form.is_correction(text) or task.stage == "deferred" or (self._short and not fresh_request)
        ):
            return None
        task.values |= news
        if task.stage == "done" and tool.writes:
            if not sentence_form.is_correction(text):
                return None
            return self._propose(task, phrases.again_with(list(news.values())))
        return await self._tasks.advance(task)

    async def _route(self, text: str) -> Route | None:
        return await self._router.route(text, self._turn.now)

    async def _follow(self, route: Route | None) -> str:
        if (route is None or not route.sure) and (reply := self._stray_answer()):
            return reply
        if route is None:
            return self._miss()
        if isinstance(route.target, Talk):
            return await self._talk(route.target)
        if isinstance(route.target, Passage):
            return await self._answer(route.target, route)
        return await self._start(route.target, route)

    async def _start(self, tool: Tool, route: Route) -> str:
        if (
            tool.writes
            and sentence_form.refuses(self._turn.text)
            and not any(map(sentence_form.refuses, tool.examples))
        ):
            if not sentence_form.undoes(in_words(tool.name)):
                return messages.WHAT_INSTEAD
            route = replace(route, sure=False)
        task = self._tasks.begin(tool.name)
        if not route.sure:
            return self._guess(task, phrases.did_you_mean_tool(tool))
        reply = await self._tasks.advance(task)
        in_passing = task.stage == "done" and not (tool.writes or tool.built_in or reply.endswith("?"))
        return self._back_to_task(reply) if in_passing else reply

    async def _answer(self, passage: Passage, route: Route) -> str:
        if not route.sure:
            guess = phrases.did_you_mean(passage.title)
            return self._guess(_reading(passage, 1), guess) if passage.title else self._miss()
        readings = [_reading(passage, route.similarity)]
        if len(questions := sentence_form.separate_questions(self._turn.text)) == 2:
            routes = [await self._route(question) for question in questions]
            both = [
                _reading(one.target, one.similarity)
                for one in routes
                if one and one.sure and isinstance(one.target, Passage)
            ]
            if len({reading.text for reading in both}) == 2:
                readings = both
        return " ".join([*(self._opening(reading)[0] for reading in readings[:-1]), self._read(readings[-1])])

    def _stray_answer(self) -> str | None:
        """A yes or a no to nothing that this brain asked."""
        answer = yes_or_no(self._turn.text) if self._short else None
        return None if answer is None else messages.GO_ON if answer else self._say(messages.ANYTHING_MORE)

    def _opening(self, reading: KnowledgeAnswer) -> list[str]:
        """The part to say now, then the rest."""
        self._turn.sources.append(Link(reading.url, reading.title))
        return in_parts(reading.text, SPOKEN_WORDS if self._turn.spoken else WRITTEN_WORDS)

    def _read(self, reading: KnowledgeAnswer) -> str:
        first, *rest = self._opening(reading)
        if self._open or not rest:
            return self._back_to_task(first)
        return self._propose(reading.model_copy(update={"text": " ".join(rest)}), f"{first} {messages.MORE}")

    async def _talk(self, talk: Talk) -> str:
        if talk is Talk.REPEAT:
            self._notes.offer, self._notes.misses = self._offer, self._misses
            self._back_to_task("")
            return next((said.agent for said in reversed(self._turn.history) if said.agent), messages.HELLO)
        if talk is Talk.MORE and isinstance(self._offer, KnowledgeAnswer):
            return self._read(self._offer)
        if talk is Talk.CANCEL:
            dropped, self._notes.task = self._notes.task, None
            return self._say(messages.CANCELLED if dropped else messages.NOTHING_TO_CANCEL)
        if talk is Talk.GOODBYE:
            self._notes.task = None
            return await self._tasks.advance(Task(tool=END)) if END in self._slots else messages.BYE
        if talk is Talk.UPSET and HAND_OFF in self._slots:
            return self._propose(Task(tool=HAND_OFF), messages.UPSET)
        if talk in _PLAIN_TALK:
            between, within = _PLAIN_TALK[talk]
            if self._open and talk in (Talk.WAIT, Talk.QUESTION):
                self._back_to_task("")
                return within
            return self._back_to_task(within) if self._open else self._say(between)
        return await self._help(talk)

    async def _help(self, talk: Talk) -> str:
        """For a customer who is lost: what may be said here."""
        asked = self._tasks.asked(self._open) if self._open else None
        if asked is None:
            return phrases.abilities([one.tool for one in self._slots.values()], has_knowledge=bool(self._passages))
        if talk is Talk.UNSURE and asked.choices:
            self._notes.misses = self._misses + 1
            route = await self._route(f"what is the difference between {phrases.either(asked.choices, 'and')}?")
            if route and route.sure and isinstance(route.target, Passage) and not self._misses:
                return await self._follow(route)
            return self._miss(opening="")
        return self._back_to_task(phrases.hint(asked))

    def _miss(self, opening: str | None = None) -> str:
        self._turn.unanswered = True
        if self._misses + 1 >= MISSES_BEFORE_HAND_OFF:
            if HAND_OFF in self._slots:
                return self._propose(Task(tool=HAND_OFF), messages.OFFER_PERSON)
            self._notes.task, self._notes.misses = None, 0
            return self._say(messages.GIVING_UP)
        self._notes.misses = self._misses + 1
        if self._open and (asked := self._tasks.asked(self._open)):
            if opening is None:
                opening = (
                    messages.DONT_KNOW if sentence_form.asks_for_information(self._turn.text) else messages.NOT_CAUGHT
                )
            return self._back_to_task(f"{opening} {phrases.hint(asked)}".strip())
        if not words_in(self._turn.text):
            return messages.NOT_CAUGHT
        tools = [one.tool for one in self._slots.values()]
        advice = phrases.abilities(tools, has_knowledge=bool(self._passages)) if self._misses else messages.TRY_AGAIN
        return f"{messages.DONT_KNOW} {advice}"

    def _guess(self, offer: Task | KnowledgeAnswer, question: str) -> str:
        if self._misses + 1 >= MISSES_BEFORE_HAND_OFF:
            return self._miss()
        self._turn.unanswered, self._notes.misses = True, self._misses + 1
        return self._propose(offer, question)

    def _propose(self, offer: Task | KnowledgeAnswer, question: str) -> str:
        self._notes.offer, self._turn.expecting = offer, Expectation(Answer.YES_NO)
        return question

    def _say(self, phrase: str) -> str:
        if "anything else" in phrase:
            self._notes.offer = "anything else"
        return phrase

    def _back_to_task(self, reply: str) -> str:
        if self._open is None:
            return reply
        argument = self._tasks.asked(self._open)
        return f"{reply} {self._tasks.ask(self._open, argument)}".strip() if argument else reply


def _reading(passage: Passage, similarity: float) -> KnowledgeAnswer:
    text = passage.text if similarity >= _PROBABLY else phrases.without_verdict(passage.text)
    return KnowledgeAnswer(text=text, url=passage.link.url, title=passage.link.title)
