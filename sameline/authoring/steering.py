"""Where a tool will not steer the conversation as its author meant."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from agent.definition.model import AgentFile
from agent.language.en.words import content_stems
from agent.tools.arguments import in_words
from agent.tools.decorator import Tool
from agent.tools.remote.declared import DeclaredNext, DeclaredTool, HttpTool
from agent.yaml_loader import Place, YamlFile, did_you_mean
from sameline.authoring.findings import Finding

_LAST_QUESTION = re.compile(r"\b(?:which|what|how)\b[^.!?]{0,200}\?\s*$", re.IGNORECASE)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def in_python(tools: Sequence[Tool], file: Path) -> Iterator[Finding]:
    """Only as far as the source shows the text that a tool returns."""
    if not file.is_file():
        return
    tree, by_name = ast.parse(file.read_bytes()), {tool.name: tool for tool in tools if not tool.origin}
    for function in (node for node in tree.body if isinstance(node, _Function)):
        if (tool := by_name.get(_tool_name(function))) is None:
            continue
        nodes = list(_own_nodes(function))
        variables = _assigned(tree.body) | _assigned(nodes)
        for node in (node for node in nodes if isinstance(node, ast.Return)):
            if name := next(filter(None, (_asked(text, tool) for text in _texts(node.value, variables))), None):
                fix = f'To ask for it again, write `raise Retry("{name}", ...)`.'
                yield Finding(f"{file}, line {node.lineno}: {_is_final(tool, name)} {fix}")


def in_yaml(tools: Sequence[Tool], file: YamlFile, *, all_bound: bool) -> Iterator[Finding]:
    """`tools` include the built-in ones. Unless `all_bound`, some MCP tools' arguments are not known."""
    by_name = {tool.name: tool for tool in tools}
    for name, declared, place in _declared(file):
        answers = {place / "say": declared.say, place / "say_if_empty": declared.say_if_empty}
        if isinstance(declared, HttpTool):
            answers |= {place / "say_if_status" / str(status): say for status, say in declared.say_if_status.items()}
        steps = {place / "next": declared.next}
        for index, outcome in enumerate(declared.outcomes):
            steps[place / "outcomes" / index / "next"] = outcome.next
            if not (outcome.retry or outcome.next):
                answers[place / "outcomes" / index / "say"] = outcome.say
        if declared.next:
            del answers[place / "say"]
        for at, text in answers.items():
            if argument := _asked(re.sub(r"\{[\w.-]*\}", " ", text or ""), by_name[name]):
                fix = f"To ask for it again, put this under `outcomes`, with `retry: {argument}`."
                yield Finding(f"{at}: {_is_final(by_name[name], argument)} {fix}")
        for at, step in steps.items():
            if step and (problem := _wrong_step(step, at, by_name, all_bound)):
                yield Finding(problem, mistake=True)


def _declared(file: YamlFile) -> Iterator[tuple[str, DeclaredTool, Place]]:
    settings = file.parse(AgentFile)
    for index, http in enumerate(settings.http_tools):
        yield http.name, http, Place(file, ("http_tools", index))
    for number, server in enumerate(settings.mcp_servers):
        for index, mcp in enumerate(server.tools):
            yield mcp.own_name, mcp, Place(file, ("mcp_servers", number, "tools", index))


def _wrong_step(step: DeclaredNext, place: Place, tools: Mapping[str, Tool], all_bound: bool) -> str | None:
    if step.tool not in tools:
        return f"{place}: there is no tool called {step.tool}. {did_you_mean(step.tool, tools) or 'Check its name.'}"
    arguments = tools[step.tool].arguments.model_fields
    for name in step.values if arguments or all_bound else ():
        if name not in arguments:
            hint = did_you_mean(name, arguments) or f"It takes {', '.join(arguments) or 'none'}."
            return f"{place / 'values' / name}: {step.tool} has no argument called {name}. {hint}"
    return None


def _is_final(tool: Tool, argument: str) -> str:
    return f"{tool.name} ends on a question about {argument}, but an answer is final, so the reply to it is not read."


def _asked(text: str, tool: Tool) -> str | None:
    """The argument that its closing question names, as in "We're full. Which other day?"."""
    question = _LAST_QUESTION.search(text)
    stems = set(content_stems(question.group())) if question else set()
    named = (name for name in tool.arguments.model_fields if stems.intersection(content_stems(in_words(name))[-1:]))
    return next(named, None)


def _tool_name(function: _Function) -> str:
    options = (option for each in function.decorator_list if isinstance(each, ast.Call) for option in each.keywords)
    named = (option.value for option in options if option.arg == "name")
    return next((str(value.value) for value in named if isinstance(value, ast.Constant)), function.name)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _Function):
            yield child
            yield from _own_nodes(child)


def _assigned(nodes: Sequence[ast.AST]) -> dict[str, ast.expr]:
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    return {target.id: node.value for node in assignments for target in node.targets if isinstance(target, ast.Name)}


def _texts(node: ast.expr | None, variables: Mapping[str, ast.expr]) -> list[str]:
    """How the text of an expression may end. What only running it would show is left blank."""
    match node:
        case ast.Constant(value=str() as words):
            return [words]
        case ast.JoinedStr(values=parts):
            return ["".join(str(part.value) if isinstance(part, ast.Constant) else " " for part in parts)]
        case ast.Name(id=name) if name in variables:
            return _texts(variables[name], {key: value for key, value in variables.items() if key != name})
        case ast.BinOp(op=ast.Add(), right=end):
            return _texts(end, variables)
        case ast.IfExp(body=one, orelse=other):
            return [*_texts(one, variables), *_texts(other, variables)]
        case ast.Call(func=ast.Attribute(value=text, attr="format")):
            return _texts(text, variables)
        case ast.Call(func=ast.Name(id="Reply"), args=[text, *_]):
            return [] if any(option.arg == "next" for option in node.keywords) else _texts(text, variables)
    return []
