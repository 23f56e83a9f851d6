"""`sameline eval`."""

import sys
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from memory.errors import SetupError
from sameline.cli.authoring import AgentDir
from sameline.testing.errors import BenchError

FAILED, COULD_NOT_RUN = 1, 2


class ChannelName(StrEnum):
    PHONE = auto()
    WEB_CHAT = auto()
    MESSAGING = auto()
    EMAIL = auto()


class Compare(StrEnum):
    WORDS = auto()
    FIGURES = auto()


def evaluate(
    folder: AgentDir,
    channel: Annotated[list[ChannelName] | None, Option(help="Repeat it for several.", show_default="all")] = None,
    only: Annotated[str, Option(help="Only the scenarios with this in their name or their file's.")] = "",
    compare: Annotated[
        Compare | None, Option(help="What answers must share.", show_default="words; with an LLM, figures")
    ] = None,
    jobs: Annotated[int, Option(min=1, max=32, help="How many scenarios, and so calls, run at once.")] = 4,
    runs: Annotated[
        int | None, Option(min=1, max=200, help="How often each simulation is played.", show_default="its own")
    ] = None,
    out: Annotated[Path, Option(help="The folder for report.html and junit.xml.")] = Path("eval-results"),
) -> None:
    """Play an agent's scenarios on every channel, and compare. Exits with 1 if any fails, and 2 if they cannot run."""
    from sameline.evaluation.planning import plan_for
    from sameline.evaluation.run import run

    try:
        passed = run(plan_for(folder.expanduser(), channel or (), only, compare, jobs, runs), out.expanduser())
    except (SetupError, BenchError) as error:
        print(error, file=sys.stderr)
        raise Exit(COULD_NOT_RUN) from None
    raise Exit(0 if passed else FAILED)
