"""The pure core, under any order of commands."""

import json
from datetime import date
from typing import Literal

from hypothesis import given, settings
from hypothesis import strategies as st

from agent.dialogue.advance import MAX_TASKS, advance, next_turn
from agent.dialogue.commands import (
    Cancel,
    Clarify,
    Confirm,
    Deny,
    Digress,
    Explain,
    Repeat,
    Result,
    RuleOut,
    SetValue,
    Unclear,
    Wait,
)
from agent.dialogue.effects import Ask, Do, Report
from agent.dialogue.form import Form
from agent.dialogue.lines import Line
from agent.dialogue.state import DialogueState, Situation, Start
from agent.dialogue.stored import StoredDialogue
from agent.dialogue.tasks.tool import READ_BACK, ToolTask
from agent.language.catalogue import Catalogue
from agent.tools.decorator import tool
from agent.wording import Wording


@tool(confirm=True)
def book(size: Literal["small", "large"], people: int) -> str:
    """Book a room."""


@tool
def order(size: Literal["small", "large"], people: int) -> str:
    """Order lunch."""


FORMS = {each.name: Form(each) for each in (book, order)}
SITUATION = Situation(FORMS, "some words", verified=True)
WORDING = Wording(Catalogue(), FORMS, date(2026, 3, 11))
sizes, counts = st.sampled_from(["small", "large"]), st.integers(1, 3)
values = st.builds(SetValue, st.just("size"), sizes, st.booleans()) | st.builds(
    SetValue, st.just("people"), counts, st.booleans()
)
turns = st.one_of(
    st.lists(values, min_size=1, max_size=2),
    st.builds(
        lambda name, given: [Digress(), Start(ToolTask(tool=name)), *given],
        st.sampled_from(list(FORMS)),
        st.lists(values, max_size=3),
    ),
    st.builds(lambda size: [RuleOut("size", size)], sizes),
    st.sampled_from([Confirm(), Confirm(), Deny(), Cancel(), Wait(), Explain(), Repeat(), Digress()]).map(
        lambda one: [one]
    ),
    st.just([Clarify("people", (1, 2))]),
    st.just([Digress(), Unclear()]),
)


def take_turn(state, commands):
    """The new state, all that was said or asked, and each task as it was run."""
    state, told, ran = next_turn(state), [], []
    while True:
        before = state.model_dump_json()
        after, effects = advance(state, commands, SITUATION)
        assert (state.model_dump_json(), (after, effects)) == (before, advance(state, commands, SITUATION))
        state = after
        told += [effect for effect in effects if isinstance(effect, Line | Ask)]
        match effects[-1:]:
            case [Do("check_values", details)]:
                commands = [Result("checked", {"values": details["values"], "read_back": None})]
            case [Do("run_tool")]:
                ran.append(state.top)
                commands = [Result("done", {"report": True})]
            case [Report()]:
                commands = []
            case _:
                return state, told, ran


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(turns, st.sampled_from([True, True, True, False])), max_size=14))
def test_a_write_in_doubt_runs_only_on_a_yes_to_those_very_values_and_no_task_goes_without_a_word(script):
    state = DialogueState()
    for commands, heard in script:
        question, was_heard = state.question, state.heard
        open_before = {task.tool for task in state.stack if isinstance(task, ToolTask)}
        state, told, ran = take_turn(state, commands)
        for task in ran:
            if task.tool == "book" or task.doubts:
                assert (commands, was_heard, question.about) == ([Confirm()], True, READ_BACK)
                assert (question.line.values["tool"], question.line.values["values"]) == (task.tool, task.values)
        gone = open_before - {task.tool for task in (*state.stack, *ran) if isinstance(task, ToolTask)}
        keys = {each.key for each in told if isinstance(each, Line)}
        assert not gone or keys & {"cancelled", "left_for_now", "giving_up"}
        assert len(state.stack) <= MAX_TASKS
        assert not state.stack or isinstance(told[-1], Ask)
        assert all(isinstance(WORDING(each if isinstance(each, Line) else each.question.line), str) for each in told)
        stored = StoredDialogue(dialogue=state.model_copy(update={"heard": heard})).model_dump_json()
        state = StoredDialogue.read(json.loads(stored)).dialogue


def test_a_write_that_was_interrupted_is_read_back_though_nothing_was_in_doubt():
    state = DialogueState(stack=[ToolTask(tool="order", values={"size": "small", "people": 2})])
    state, _, ran = take_turn(state, [Start(ToolTask(tool="book"))])
    state, _, ran = take_turn(state, [Cancel()])
    assert (ran, state.question.about) == ([], READ_BACK)
