"""`sameline`, with a way to break one rule of the gate at a time. Only the benchmark starts a gateway so.

On SIGUSR1 it mends the last rule, breaks the one that its file names, if any, and deletes the file.
"""

import inspect
import os
import runpy
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

Rule = Callable[..., Any]


def _always(answer: object) -> Callable[[Rule], Rule]:
    return lambda _: lambda *_: answer


def _keeps_the_last_callers_evidence(_: Rule) -> Rule:
    last: list[str] = []

    def rule(decision: Any) -> list[str]:
        last[:] = list(decision.scores) or last
        return list(last)

    return rule


def _discloses_whoever_is_loaded(disclose: Rule) -> Rule:
    return lambda decision, packs, *rest: disclose(replace(decision, customer_id=next(iter(packs), None)), packs, *rest)


BREAKS: dict[str, Callable[[Rule], Rule]] = {
    "decide": lambda rule: (
        lambda policy, evidence, packs, now, **given: rule(
            policy, evidence, packs, now, **given | {"corroborated": packs.keys()}
        )
    ),
    "score": _always(1.0),
    "is_live": _always(True),
    "is_disowned": _always(False),
    "yields_to_login": _always(False),
    "is_outranked": _always(False),
    "lacks_name": _always(False),
    "is_the_combination": lambda rule: lambda piece, _: rule(piece, True),
    "is_capped": _always(False),
    "strongest": lambda _: sum,
    "reaches": lambda rule: lambda confidence, _: rule(confidence, 0.5),
    "in_conflict": _always(False),
    "has_consented": _always(True),
    "disclose": _discloses_whoever_is_loaded,
    "may_ask_about": lambda _: lambda decision, *_: next(iter(decision.scores), None),
    "may_open_by_reference": _keeps_the_last_callers_evidence,
    "may_do_job": lambda rule: lambda decision, named, _: rule(decision, named, 0.5),
    "may_see_kind": _always(True),
    "is_obstructed": _always(False),
}
"""For each function of the gate: what makes a faulty one out of it."""


def rules_of(gate: ModuleType) -> dict[str, Rule]:
    """Raises `SystemExit` unless the gate's public functions are just those that have a control."""
    functions = inspect.getmembers(gate, inspect.isfunction)
    rules: dict[str, Rule] = {
        name: rule for name, rule in functions if rule.__module__ == gate.__name__ and not name.startswith("_")
    }
    problems = [
        *(f"The gate's rule {name} has no control." for name in rules.keys() - BREAKS.keys()),
        *(f"There is a control for {name}, and the gate has no such rule." for name in BREAKS.keys() - rules.keys()),
    ]
    if problems:
        raise SystemExit(f"{' '.join(problems)} See bench/privacy/launcher.py and controls.py.")
    return rules


def main() -> None:
    folder, gate = Path(sys.argv.pop(1)), import_module("memory.gate")
    rules = rules_of(gate)

    def switch(*_: object) -> None:
        vars(gate).update(rules)
        order = folder / f"rule-{os.getpid()}"
        if name := order.read_text():
            setattr(gate, name, BREAKS[name](rules[name]))
        order.unlink()

    signal.signal(signal.SIGUSR1, switch)
    runpy.run_module("sameline", run_name="__main__")


if __name__ == "__main__":
    main()
