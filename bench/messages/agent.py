"""The agent that answers: one tool with a side effect, which can be counted from outside."""

from pathlib import Path

from bench.harness.agents import AGENT_YAML

TOOL = '''\
import asyncio
from pathlib import Path

from sameline import Context, tool


@tool(examples={examples!r}, writes=True)
async def log_request(ctx: Context) -> str:
    """Log a request."""
    with Path({log!r}).open("a") as log:
        print(ctx.text, file=log)
    # As a call to another system would, this leaves time to be killed between the side effect and the reply.
    await asyncio.sleep(0.02)
    return f"Logged: {{ctx.text}}"
'''


def write_request_agent(folder: Path, request: str, log: Path) -> Path:
    """Its examples include bursts of requests, so that the local brain takes those to the tool as well."""
    examples = [" ".join(f"{request} m{4321 + 97 * each}" for each in range(count)) for count in (1, 2, 5, 20)]
    log.touch()
    folder.mkdir()
    (folder / "agent.yaml").write_text(AGENT_YAML, "utf-8")
    (folder / "tools.py").write_text(TOOL.format(examples=examples, log=str(log)), "utf-8")
    return folder
