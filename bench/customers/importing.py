"""How long `sameline customers import` takes, as a whole command, into an empty data folder."""

import asyncio
import csv
import time
from collections.abc import Sequence
from pathlib import Path

from bench.harness.report import Report
from bench.harness.targets import Rig
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import environment, sameline_command

TIMEOUT_S = 1800


async def importing(rig: Rig, counts: Sequence[int]) -> Report:
    await _timed_import(rig.scratch / "warm-up", 10)
    seconds = [await _timed_import(rig.scratch / f"run-{run}", count) for run, count in enumerate(counts)]
    rows = [
        {"customers": count, "seconds": took_s, "times_the_row_above": took_s / before_s if before_s else None}
        for count, took_s, before_s in zip(counts, seconds, [0, *seconds], strict=False)
    ]
    return Report("Importing fictional customers into an empty folder, with the start of the stores", rows)


async def _timed_import(folder: Path, count: int) -> float:
    await asyncio.to_thread(_write_customers, folder / "customers.csv", count)
    began_at = time.monotonic()
    process = await asyncio.create_subprocess_exec(
        *sameline_command("customers", "import", "customers.csv", "--data", "data"),
        cwd=folder,
        env=environment({}),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    said = (await asyncio.wait_for(process.communicate(), TIMEOUT_S))[0].decode()
    if f"\n{count} created" not in said:
        raise BenchError(f"The import of {count:,} customers went wrong: {said[-500:]}")
    return time.monotonic() - began_at


def _write_customers(path: Path, count: int) -> None:
    """With no id column, so that each row has to be looked for by its number and address."""
    path.parent.mkdir()
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(("Name", "Mobile", "E-mail", "Postcode"))
        for n in range(count):
            table.writerow((f"Fictional {n}", f"0770{n:07}", f"customer{n}@example.org", f"LS{n % 99 + 1} 4AB"))
