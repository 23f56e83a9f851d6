"""The command line of the privacy benchmark."""

import signal
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import BadParameter, Option

from sameline.testing.errors import BenchError

if TYPE_CHECKING:
    from bench.privacy.results import Results


def privacy(
    conversations: Annotated[int, Option(min=1, max=120_000, help="At least this many, spoken ones included.")] = 2000,
    spoken: Annotated[int, Option(min=0, help="How many are spoken calls, which run in real time.")] = 0,
    seed: Annotated[int, Option(help="Another seed makes other households.")] = 0,
    household: Annotated[
        int | None, Option(min=0, max=3999, help="Replay this household alone, and print each step.")
    ] = None,
    nodes: Annotated[int, Option(min=1, max=8, help="Gateways that share the written conversations.")] = 2,
    calls_at_once: Annotated[int, Option(min=1, max=20, help="Spoken calls under way at one time.")] = 8,
    minutes: Annotated[
        float | None, Option(min=0.1, help="Begin no conversation after this long, and report on those held.")
    ] = None,
    controls: Annotated[bool, Option(help="Then break each rule of the gate in turn, which must be noticed.")] = True,
    locomo: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="LoCoMo's conversations, to measure recall as well.")
    ] = None,
    out: Annotated[Path, Option(file_okay=False, help="The folder for the JSON files.")] = Path("bench-results"),
) -> None:
    """Generated households, and a model that repeats all it sees: who is told what? Exits with 1 if a check fails."""
    import uvloop
    from pydantic_core import to_json

    from bench.privacy.run import Plan, measure, replay
    from bench.recall.locomo import read_locomo
    from bench.recall.run import show_recall

    if spoken > conversations:
        raise BadParameter("--spoken is a part of --conversations, so it cannot be more.")

    def save(results: "Results") -> None:
        """So that a run which is stopped still tells what it saw."""
        typer.echo(results.progress, err=True)
        report, draft = results.report(), out / "privacy.tmp"
        draft.write_bytes(to_json({"rows": report.rows, "notes": report.notes, **report.details}, indent=1))
        draft.replace(out / "privacy.json")

    async def run(scratch: Path) -> "Results":
        if household is None:
            plan = Plan(conversations, spoken, seed, nodes, calls_at_once, minutes or float("inf"), controls)
            return await measure(scratch, plan, save)
        results, steps = await replay(scratch, seed, household, spoken=spoken > 0)
        typer.echo("\n".join(steps))
        return results

    # Ended like Ctrl-C, so that the servers which the run started are stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts a background job with it ignored.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        out.mkdir(parents=True, exist_ok=True)
        if locomo:
            read_locomo(locomo)  # A bad folder is told of now, and not after the long run.
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            results = uvloop.run(run(Path(scratch)))
        results.report().publish(out, "privacy", {})
        if locomo:
            uvloop.run(show_recall(locomo, out))
    except (BenchError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from error
    raise typer.Exit(bool(results.failures))
