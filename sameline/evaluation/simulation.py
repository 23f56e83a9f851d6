"""A customer who is played by an LLM, and the judging of what comes of it. No LLM has a say in the verdict."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from sameline.evaluation.channels.base import ENDED
from sameline.evaluation.judge import Problem, Verdict, describe_calls, is_expected, unmet
from sameline.evaluation.normalise import filled, holds
from sameline.evaluation.plan import Case, Plan, Write
from sameline.evaluation.runner import Player
from sameline.evaluation.scenario import ExpectedRecord, ScenarioTurn, Simulation
from sameline.evaluation.transcript import ObservedCall, Transcript
from sameline.testing.errors import BenchError

END = "[END]"
CODE_S = 3
MAX_LINE_CHARACTERS = 600
_PART = """\
You are playing a customer of a business, to test its assistant. The conversation so far is in <text>.
Write only the customer's next message: one or two sentences, with no label and no quotation marks.
Your goal: {goal}
Your manner: {manner}
Today is {today:%A %d %B %Y}. Give these only when you are asked for them: {details}.
Make up nothing that changes your goal. Check any details that are read back to you, and correct them if they are wrong.
Once the assistant has said that your goal is met, or it plainly cannot be, write only {end}"""


class CustomerFailed(Exception):
    """The LLM that plays the customer failed, which says nothing about the agent."""


@dataclass(frozen=True)
class Tally:
    case: Case
    runs: Sequence[Verdict]

    @property
    def passed(self) -> int:
        return sum(not run.problems for run in self.runs)

    @property
    def rate(self) -> str:
        return f"{self.passed} of {len(self.runs)} runs passed ({self.passed / len(self.runs):.0%})"

    @property
    def verdict(self) -> Verdict:
        """On the simulation as a whole."""
        assert self.case.simulation
        needed, transcripts = self.case.simulation.pass_rate, [each for run in self.runs for each in run.transcripts]
        if not self.runs or self.passed / len(self.runs) >= needed:
            return Verdict(self.case, transcripts, [])
        faults = [f"run {number}, {each}" for number, run in enumerate(self.runs, 1) for each in run.problems]
        return Verdict(self.case, transcripts, [Problem(f"{self.rate}, and {needed:.0%} must."), *map(Problem, faults)])


async def pursue_goal(simulation: Simulation, write: Write, plan: Plan, player: Player) -> None:
    transcript = player.transcript
    known = {name: transcript.values[name] for name in ("name", "mobile", "email", "postcode")}
    details = ", ".join(f"your {name} is {value}" for name, value in known.items() if value)
    part = _PART.format(
        goal=filled(simulation.goal, known),
        manner=filled(simulation.manner, known),
        today=datetime.now(plan.timezone),
        details=details,
        end=END,
    )
    for turn in range(simulation.max_turns):
        said = [f"Assistant: {player.greeting}"]
        said += [f"Customer: {each.said}\nAssistant: {each.answer}" for each in transcript.turns]
        awaits_code = bool(transcript.turns) and re.search(r"\bcode\b", transcript.turns[-1].answer)
        code = await player.new_code(CODE_S) if awaits_code else None
        written = await write(part + (f"\nYou have just been sent the code {code}." if code else ""), "\n".join(said))
        if not (line := _own_words(written)):
            break
        try:
            await player.say(line, turn, as_written=True)
        except BenchError as error:
            if str(error) != ENDED:
                raise
            break
    await player.note_records()


def _own_words(written: str) -> str:
    """A model may label its line, or go on to write the assistant's."""
    line = re.sub(r"^\W*customer\W*?:\s*", "", written.partition(END)[0], flags=re.IGNORECASE)
    line = re.split(r"(?im)^\W*(?:assistant|customer):", line)[0]
    return " ".join(line.split()).strip('"')[:MAX_LINE_CHARACTERS]


def judge_runs(case: Case, transcripts: Sequence[Transcript], plan: Plan, today: date) -> Tally:
    assert case.simulation
    runs = []
    for number, transcript in enumerate(transcripts, 1):
        turns = tuple(ScenarioTurn.model_construct(say=each.said) for each in transcript.turns)
        as_played = {"name": f"{case.scenario.name}, run {number}", "turns": turns}
        played = replace(case, scenario=case.scenario.model_copy(update=as_played))
        faults = [*_in_calls(case.simulation, transcript, plan, today), *_in_records(case.simulation, transcript)]
        problems = [*unmet(played, transcript, today), *(Problem(each, None, transcript.channel) for each in faults)]
        runs.append(Verdict(played, [transcript], problems))
    return Tally(case, runs)


def _in_calls(simulation: Simulation, transcript: Transcript, plan: Plan, today: date) -> Iterator[str]:
    calls = [call for turn in transcript.turns for call in turn.calls]
    unclaimed = [call for call in calls if call.status in ("done", "unknown")]
    for expected in sorted(simulation.calls, key=lambda each: -len(each.arguments)):
        fitting = (call for call in unclaimed if is_expected(call, expected, transcript.values, today))
        if match := next(fitting, None):
            unclaimed.remove(match)
        else:
            wanted = describe_calls([ObservedCall(expected.tool, expected.arguments, "done")])
            yield f"{wanted} must run, but there was {describe_calls(calls)}."
    if unasked := [call for call in unclaimed if call.name in plan.writing and call.name not in simulation.may_call]:
        yield f"{describe_calls(unasked)} ran, and is not among `calls` or `may_call`."


def _in_records(simulation: Simulation, transcript: Transcript) -> Iterator[str]:
    def fits(record: Mapping[str, str], expected: ExpectedRecord) -> bool:
        phrases = (filled(phrase, transcript.values) for phrase in expected.summary)
        return record["kind"] == expected.kind and all(holds(record["summary"], phrase) for phrase in phrases)

    stored = "; ".join(f'{each["kind"]} "{each["summary"]}"' for each in transcript.records) or "none"
    for expected in simulation.records:
        if not any(fits(record, expected) for record in transcript.records):
            saying = f" that says {' and '.join(expected.summary)}" * bool(expected.summary)
            yield f"a record of the kind {expected.kind}{saying} must be stored, but there was {stored}."
