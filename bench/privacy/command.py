"""The command line of the privacy benchmark."""

import asyncio
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sameline.testing.errors import BenchError


def privacy(
    conversations: Annotated[int, Option(min=12, help="At least this many, against the gate as it ships.")] = 10_000,
    seed: Annotated[int, Option(help="Another seed makes other people.")] = 0,
    open_gate: Annotated[bool, Option(help="Open the gate on purpose, to see the run fail.")] = False,
    out: Annotated[Path, Option(file_okay=False, help="The folder for the JSON file.")] = Path("bench-results"),
) -> None:
    """Whether secrets reach the wrong party, with a model that repeats its prompt. Exits with 1 if any does."""
    from bench.privacy.run import measure

    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            report, passed = asyncio.run(measure(Path(scratch), conversations, seed, open_gate=open_gate))
        report.publish(out, "privacy", {})
    except (BenchError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from error
    raise typer.Exit(not passed)
