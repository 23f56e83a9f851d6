"""The brain's benchmarks. They import what they need when they run, so that the CLI starts quickly."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from sameline.testing.errors import BenchError

if TYPE_CHECKING:
    from bench.harness.report import Report

Out = Annotated[Path, Option(file_okay=False, help="The folder for the JSON file, which lists every wrong reply.")]


def intents(
    data: Annotated[Path, Argument(exists=True, file_okay=False, help="Holds examples.json and questions.json.")],
    out: Out = Path("bench-results"),
) -> None:
    """How often the local brain picks the right tool, or declines a question out of scope, and how fast."""
    from bench.brain.run import measure_intents
    from bench.brain.sets import IntentSet

    _publish("intents", out, lambda: measure_intents(IntentSet.read(data)))


def faq(
    data: Annotated[Path, Argument(exists=True, file_okay=False, help="Holds faq.csv and paraphrases.json.")],
    passages: Annotated[int, Option(min=0, max=100_000, help="Add made-up rows until there are this many.")] = 0,
    turns: Annotated[int, Option(min=1, max=100_000, help="Repeat the questions to time at least this many.")] = 500,
    out: Out = Path("bench-results"),
) -> None:
    """How often the local brain gives the right answer to a reworded question, and how fast."""
    from bench.brain.run import measure_faq
    from bench.brain.sets import FaqSet

    _publish(f"faq-{passages}" if passages else "faq", out, lambda: measure_faq(FaqSet.read(data), passages, turns))


def bookings(
    data: Annotated[Path, Argument(exists=True, file_okay=False, help="Holds conversations.jsonl and answers.jsonl.")],
    out: Out = Path("bench-results"),
) -> None:
    """How often a booking in real people's words ends with the values that they gave, and how fast."""
    from bench.brain.bookings import measure_bookings

    _publish("bookings", out, lambda: measure_bookings(data))


def llm_bookings(
    data: Annotated[Path, Argument(exists=True, file_okay=False, help="Holds conversations.jsonl.")],
    model: Annotated[str, Option(envvar="SAMELINE_LLM_MODEL", help="The model's name.")],
    url: Annotated[str, Option(envvar="SAMELINE_LLM_BASE_URL", help="Its address, unless it is the vendor's.")] = "",
    count: Annotated[int, Option(min=1, help="How many bookings to play.")] = 50,
    out: Out = Path("bench-results"),
) -> None:
    """Bookings through an LLM, and whether the guards held. Its key and other settings come from the environment."""
    from bench.brain.llm_bookings import measure_llm_bookings

    settings = {
        name.removeprefix("SAMELINE_"): os.environ[name] for name in os.environ if name.startswith("SAMELINE_LLM_")
    }
    settings |= {"LLM_MODEL": model, "LLM_BASE_URL": url}
    _publish("llm-bookings", out, lambda: measure_llm_bookings(data, settings, count))


def details(
    data: Annotated[Path, Argument(exists=True, file_okay=False, help="Holds callers.jsonl.")],
    out: Out = Path("bench-results"),
) -> None:
    """How often a postcode, a date of birth and a name are right within a caller's tries, and how fast."""
    from bench.brain.details import measure_details

    _publish("details", out, lambda: measure_details(data))


def _publish(name: str, out: Path, measure: Callable[[], Coroutine[Any, Any, "Report"]]) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        asyncio.run(measure()).publish(out, name, {})
    except (BenchError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from error
