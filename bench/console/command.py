"""`sameline bench console`. It imports what it needs when it runs, so that the CLI starts quickly."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bench.harness.command import run_benchmark


def console(
    conversations: Annotated[int, Option(min=100, max=10_000_000, help="How many are stored, over 90 days.")] = 100_000,
    requests: Annotated[int, Option(min=1, max=100, help="How many times each request is timed.")] = 20,
    out: Annotated[Path, Option(file_okay=False, help="The folder for the JSON file.")] = Path("bench-results"),
) -> None:
    """How long the console's requests take, by default among 100,000 conversations."""
    from bench.console.timing import measure

    run_benchmark("console", lambda _: measure(conversations, requests), out, None)
