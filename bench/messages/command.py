"""`sameline bench messages`. It imports what it needs when it runs, so that the CLI starts quickly."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sameline.testing.errors import BenchError


def messages(
    count: Annotated[
        int, Option(min=0, max=10**6, help="Different messages in the run with faults; 0 for none.")
    ] = 10_000,
    duplicates: Annotated[float, Option(min=0, max=0.9, help="The share of its posts that repeat a message.")] = 0.2,
    failures: Annotated[
        float, Option(min=0, max=0.9, help="The share of its replies that the provider refuses.")
    ] = 0.1,
    kills: Annotated[int, Option(min=0, max=1000, help="How often the gateway gets SIGKILL during it.")] = 10,
    seconds: Annotated[int, Option(min=0, max=3600, help="How long to time acknowledgements for; 0 not to.")] = 30,
    rate: Annotated[float, Option(min=1, max=10_000, help="Posts a second, in both.")] = 100,
    senders: Annotated[int, Option(min=1, max=10**6, help="How many customers they come from.")] = 1000,
    seed: Annotated[int, Option(help="For who writes when, and which replies fail.")] = 1,
    out: Annotated[Path, Option(file_okay=False, help="The folder for the JSON files.")] = Path("bench-results"),
) -> None:
    """How fast a message is acknowledged, and whether each is answered once through duplicates, failures and kills.

    The exit status is 1 if a message goes unanswered, or a tool runs twice.
    """
    from bench.messages.run import MessagePlan, run

    try:
        out.mkdir(parents=True, exist_ok=True)
        sound = asyncio.run(run(MessagePlan(count, duplicates, failures, kills, seconds, rate, senders, seed), out))
    except (BenchError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from error
    raise typer.Exit(0 if sound else 1)
