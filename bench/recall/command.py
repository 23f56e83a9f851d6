"""`sameline bench recall`. It imports what it needs when it runs, so that the CLI starts quickly."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sameline.testing.errors import BenchError


def recall(
    locomo: Annotated[
        Path | None,
        Option(exists=True, help="LoCoMo's JSON file, or its folder. Without it, only speed is measured."),
    ] = None,
    episodes: Annotated[
        list[int] | None,
        Option(min=0, max=10_000_000, help="Time the search with this many stored. May be repeated; 0 for no timing."),
    ] = None,
    per_customer: Annotated[int, Option(min=1, max=100_000, help="How many of them each customer has.")] = 100,
    longest: Annotated[int, Option(min=0, max=1_000_000, help="Also time one customer who has this many.")] = 0,
    searches: Annotated[int, Option(min=1, max=100_000, help="How many searches to time at each size.")] = 500,
    out: Annotated[Path, Option(file_okay=False, help="The folder for the JSON files.")] = Path("bench-results"),
) -> None:
    """How often the search and the MEMORY block hold the evidence, and how fast the search is."""
    from bench.recall.run import run

    sizes = sorted({size for size in episodes or [100_000] if size})
    try:
        out.mkdir(parents=True, exist_ok=True)
        asyncio.run(run(locomo, sizes, per_customer, longest, searches, out))
    except (BenchError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from error
