"""What the benchmarks' commands share: their options, and running one on scratch data."""

import asyncio
import re
import signal
import tempfile
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import BadParameter, Option

from sameline.testing.errors import BenchError

if TYPE_CHECKING:
    from bench.harness.corpus import Corpus
    from bench.harness.report import Report
    from bench.harness.targets import Rig

RESULTS = Path("bench-results")
MAX_CLIPS = 1000

Measure = Callable[["Rig"], Coroutine[Any, Any, "Report"]]

CorpusFolder = Annotated[
    Path | None,
    Option(exists=True, file_okay=False, help="Recordings and their manifest.json. Without it, clips are synthesised."),
]
Clips = Annotated[
    str,
    Option(
        metavar="N|PART|PART:N",
        help="Use at most the first N clips. The part held-out is every third clip, and tuning is the others.",
    ),
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting for the gateway. May be repeated.")
]
Baseline = Annotated[
    Path | None,
    Option(exists=True, resolve_path=True, help="Also measure another installation: the path of its sameline command."),
]
Out = Annotated[Path, Option(file_okay=False, help="The folder for the JSON file and the plot.")]


def run_benchmark(
    name: str,
    measure: Measure,
    out: Path,
    settings: list[str] | None,
    first_token_ms: float | None = 0,
    llm_port: int = 0,
) -> "Report":
    from bench.harness.targets import Rig

    chosen = parse_settings(settings or [])
    # Ended like Ctrl-C, so that the servers which the run started are stopped.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            report = asyncio.run(measure(Rig(Path(scratch), chosen, first_token_ms, llm_port)))
        report.publish(out, name, chosen)
    except (BenchError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from error
    return report


def parse_settings(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair[1:]]:
        raise BadParameter(f"{wrong[0]!r} is not a setting such as WHISPER_MODEL=openai/whisper-small.")
    return {name.upper().removeprefix("SAMELINE_"): value for name, value in (pair.split("=", 1) for pair in pairs)}


def chosen_corpus(folder: Path | None, clips: str) -> "Corpus":
    """As `--corpus` and `--clips` describe it."""
    from bench.harness.corpus import PARTS, load_corpus

    part, _, count = (f"{clips}:{MAX_CLIPS}" if clips in PARTS else clips).rpartition(":")
    if (part and part not in PARTS) or not re.fullmatch(r"\d{1,4}", count) or not 1 <= int(count) <= MAX_CLIPS:
        raise BadParameter(
            f"--clips takes a number from 1 to {MAX_CLIPS}, {' or '.join(PARTS)}, or both as in held-out:20, "
            f"and not {clips!r}."
        )
    if part and folder is None:
        raise BadParameter(f"--clips {part} is a part of your recordings, so it needs --corpus.")
    return load_corpus(folder, int(count), part)
