"""Reading an agent's scenarios, and checking them against the agent."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from agent.definition.model import Definition
from agent.flows.built_ins import built_in_tools
from agent.tools.arguments import arguments_of
from agent.tools.decorator import Tool
from agent.yaml_loader import YamlFile, did_you_mean
from sameline.evaluation.plan import Case
from sameline.evaluation.scenario import (
    NO_TOOL,
    PLACEHOLDER,
    PLACEHOLDERS,
    ExpectedCall,
    Opening,
    Scenario,
    ScenarioFile,
    ScenarioTurn,
    Simulation,
)

FOLDER = "scenarios"
MAX_SCENARIOS = 2000
_SPLIT_NUMBER = re.compile(r"[£$€]\d{1,2}\n\d{3}\b")
"""In a YAML list, [£2,150] is two items."""

_Mistakes = Iterator[tuple[tuple[str | int, ...], str]]
"""Where, within what was looked at, and what."""


def load_scenarios(folder: Path, definition: Definition) -> list[Case]:
    """Raises `SetupError`, which names the file, the line and the fix."""
    tools = tools_of(definition)
    cases: dict[str, Case] = {}
    for path in sorted((folder / FOLDER).rglob("[!.]*.y*ml")):
        file = YamlFile(path)
        written = file.parse(ScenarioFile)
        for index, scenario in enumerate(written.scenarios):
            scenario = scenario.model_copy(update={"customer": scenario.customer or written.customer})
            if scenario.evidence == "signed_in" and "channels" not in scenario.model_fields_set:
                scenario = scenario.model_copy(update={"channels": ("web_chat",)})
            for place, problem in _in_scenario(scenario, tools, cases):
                raise file.mistake(("scenarios", index, *place), problem)
            cases[scenario.name] = Case(scenario, path.relative_to(folder).as_posix(), file.line("scenarios", index))
        for index, simulation in enumerate(written.simulations):
            shared = {name: getattr(simulation, name) for name in Opening.model_fields}
            shared["customer"] = simulation.customer or written.customer
            scenario = Scenario.model_construct(**shared, turns=())
            for place, problem in (*_in_scenario(scenario, tools, cases), *_in_simulation(simulation, scenario, tools)):
                raise file.mistake(("simulations", index, *place), problem)
            where = path.relative_to(folder).as_posix(), file.line("simulations", index)
            cases[scenario.name] = Case(scenario, *where, simulation)
    return list(cases.values())


def tools_of(definition: Definition) -> dict[str, Tool]:
    """An agent's own tool takes the place of a built-in one of the same name."""
    return {tool.name: tool for tool in (*built_in_tools(), *definition.tools)}


def _in_scenario(scenario: Scenario, tools: Mapping[str, Tool], earlier: Mapping[str, Case]) -> _Mistakes:
    if len(earlier) >= MAX_SCENARIOS:
        yield (), f"that makes over {MAX_SCENARIOS:,} scenarios. Take some out."
    if twin := earlier.get(scenario.name):
        yield ("name",), f"{twin.file} has a scenario of this name on line {twin.line}. Rename one."
    if scenario.evidence != "none" and scenario.customer is None:
        yield ("evidence",), "nobody is on file for this evidence to point to. Add `customer: {name: Alex Morgan}`."
    if scenario.evidence == "signed_in" and (others := set(scenario.channels) - {"web_chat"}):
        yield ("channels",), f"nobody can sign in on {min(others)}. Use `evidence: verified`, which every channel has."
    yield from _in_phrases("must_not_say", scenario.must_not_say, scenario)
    for index, turn in enumerate(scenario.turns):
        found = [*_in_phrases("say", (turn.say,), scenario), *_in_tool(turn, tools)]
        for key in ("must_say", "must_not_say"):
            found += _in_phrases(key, getattr(turn, key), scenario)
        found += _in_phrases("arguments", tuple(map(str, turn.arguments.values())), scenario)
        for place, problem in found:
            yield ("turns", index, *place), problem


def _in_simulation(simulation: Simulation, scenario: Scenario, tools: Mapping[str, Tool]) -> _Mistakes:
    for key in ("goal", "manner"):
        yield from (((key,), problem) for _, problem in _in_phrases(key, (getattr(simulation, key),), scenario))
    for index, call in enumerate(simulation.calls):
        if call.tool == NO_TOOL:
            yield ("calls", index), "leave `calls` out, and any write fails the run."
        for place, problem in _in_tool(call, tools):
            yield ("calls", index, *place), problem
    for name in simulation.may_call:
        yield from ((("may_call",), problem) for _, problem in _in_tool(ExpectedCall(tool=name), tools))


def _in_phrases(key: str, phrases: tuple[str, ...], scenario: Scenario) -> _Mistakes:
    for index, phrase in enumerate(phrases):
        if index and key != "arguments" and _SPLIT_NUMBER.search(f"{phrases[index - 1]}\n{phrase}"):
            yield (key, index), f"a comma has split {phrases[index - 1]},{phrase} in two. Put quotes round it."
        for name in PLACEHOLDER.findall(phrase):
            if name not in PLACEHOLDERS:
                hint = did_you_mean(name, PLACEHOLDERS) or f"They are {', '.join(PLACEHOLDERS)}."
                yield (key, index), f"{{{name}}} is not a placeholder. {hint}"
            if name == "postcode" and not (scenario.customer and scenario.customer.postcode):
                yield (key, index), "{postcode} stands for the customer's, who has none. Add `postcode:` to `customer`."
            if name in ("code", "wrong_code", "reference") and key != "say":
                yield (key, index), f"{{{name}}} can only be said by the customer. Take it out of `{key}`."


def _in_tool(turn: ScenarioTurn | ExpectedCall, tools: Mapping[str, Tool]) -> _Mistakes:
    if turn.tool in (None, NO_TOOL):
        if turn.arguments:
            yield ("arguments",), "these arguments belong to no tool. Name one with `tool:`."
        return
    if (tool := tools.get(str(turn.tool))) is None:
        hint = did_you_mean(str(turn.tool), tools) or f"It has {', '.join(tools)}."
        yield ("tool",), f"the agent has no tool called {turn.tool}. {hint}"
        return
    arguments = {argument.name: argument for argument in arguments_of(tool.arguments)}
    for name, value in turn.arguments.items():
        if name not in arguments:
            hint = did_you_mean(name, arguments) or f"It takes {', '.join(arguments) or 'none'}."
            yield ("arguments", name), f"{tool.name} has no argument called {name}. {hint}"
        elif choices := [str(choice) for choice in arguments[name].choices]:
            for each in value if isinstance(value, list) else [value]:
                if str(each).casefold() not in map(str.casefold, choices):
                    yield ("arguments", name), f"{name} cannot be {each!r}. Use one of {', '.join(choices)}."
