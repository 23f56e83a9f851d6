"""Loading an agent's tools.py and guardrails.py."""

import ast
import importlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any
from uuid import uuid4

from agent.guardrails.checks import Check
from agent.tools.decorator import Tool, for_country
from memory.errors import SetupError

OUR_PACKAGES = ("adapters", "agent", "bench", "gateway", "memory")


@dataclass(frozen=True)
class Code:
    """An agent's Python, ready to be called."""

    tools: tuple[Tool, ...] = ()
    checks: tuple[Check, ...] = ()
    close: Callable[[], None] = lambda: None
    """Ends its process, if it has one."""


def load_code(tools: Path | None, guardrails: Path | None, *, country: str = "GB") -> Code:
    """Into this process."""
    local = tuple(for_country(tool, country) for tool in load_tools(tools)) if tools else ()
    return Code(local, load_checks(guardrails) if guardrails else ())


def load_tools(path: Path) -> tuple[Tool, ...]:
    defined, tree = run_file(path)
    variables = {variable: value for variable, value in defined.items() if isinstance(value, Tool)}
    _refuse_duplicates(variables, tree, path)
    if checks := [variable for variable, value in defined.items() if isinstance(value, Check)]:
        raise SetupError(f"{path}: the guardrail {checks[0]} would not be run from here. Move it to guardrails.py.")
    return tuple({tool.name: tool for tool in variables.values()}.values())


def load_checks(path: Path) -> tuple[Check, ...]:
    return tuple(value for value in run_file(path)[0].values() if isinstance(value, Check))


def run_file(path: Path) -> tuple[dict[str, Any], ast.Module]:
    """Run the file afresh, as a package of its own: `from . import prices` works, and two agents share nothing."""
    importlib.invalidate_caches()  # A file beside it may be newer than Python's list of the folder.
    spec = ModuleSpec(f"sameline_agent_{uuid4().hex}", None, origin=str(path), is_package=True)
    spec.submodule_search_locations = [str(path.parent)]
    module = sys.modules[spec.name] = module_from_spec(spec)
    module.__file__ = str(path)
    try:
        tree = ast.parse(path.read_bytes(), str(path))
        _refuse_our_names(tree, path)
        exec(compile(tree, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[spec.name]
        if isinstance(error, SetupError):
            raise
        raise SetupError(_explain(error, path)) from error
    return vars(module), tree


def _refuse_our_names(tree: ast.Module, path: Path) -> None:
    """`import memory` would silently give Sameline's package of that name, and not the file beside this one."""
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)):
            continue
        modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
        for name in {module.partition(".")[0] for module in modules} & set(OUR_PACKAGES):
            if path.with_name(f"{name}.py").exists() or path.with_name(name).is_dir():
                raise SetupError(
                    f"{path}, line {node.lineno}: Sameline has a package called {name} too, and this would import "
                    f"that one. For your own, write `from . import {name}` or `from .{name} import ...`."
                )


def _refuse_duplicates(variables: dict[str, Tool], tree: ast.Module, path: Path) -> None:
    """Python lets a second `def` replace the first without a word, so the source is read as well as its result."""
    lines: dict[str, int] = {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in variables:
            name = variables[node.name].name
            if name in lines:
                raise SetupError(
                    f"{path}, line {node.lineno}: a tool called {name} is already on line {lines[name]}. Rename one."
                )
            lines[name] = node.lineno
    by_name: dict[str, Tool] = {}
    for tool in variables.values():
        if by_name.setdefault(tool.name, tool) is not tool:
            raise SetupError(f"{path}: two tools are called {tool.name}. Rename one.")


def _explain(error: BaseException, path: Path) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename or path}, line {error.lineno or 1}: {error.msg}. Mend the Python there."
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frame for frame in frames if Path(frame.filename).is_relative_to(path.parent)][-1]
    fix = "Mend the Python there."
    if isinstance(error, ModuleNotFoundError):
        beside = (path.parent / f"{error.name}.py").exists()
        fix = f"Write `from . import {error.name}`." if beside else "Install it where Sameline is installed."
    message = " ".join(str(error).split()).rstrip(".")
    return f"{frame.filename}, line {frame.lineno}: {type(error).__name__}: {message}. {fix}"
