"""`sameline bench start`: the seconds from `sameline serve` to ready, once the models and the data folder exist."""

import asyncio
import csv
import random
import statistics
import time
from pathlib import Path

from bench.harness.figures import ratio
from bench.harness.report import Report
from bench.harness.targets import Rig
from sameline.testing.gateway_process import GatewayProcess

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


async def start(rig: Rig, faqs: int, runs: int, baseline: Path | None) -> Report:
    """The gateways take turns, so that a machine whose speed drifts is fair to each."""
    large = await asyncio.to_thread(_write_agent, rig.scratch / "large", faqs)
    gateways = {
        "the starter agent": GatewayProcess(settings=rig.settings),
        f"{faqs:,} FAQs": GatewayProcess(large, settings=rig.settings),
    }
    if baseline:
        gateways["the starter agent, on the baseline"] = GatewayProcess(settings=rig.settings, program=baseline)
    seconds: dict[str, list[float]] = {name: [] for name in gateways}
    memory_mb = {}
    try:
        for _ in range(runs + 1):
            for name, gateway in gateways.items():
                began_at = time.monotonic()
                await asyncio.to_thread(gateway.start)
                seconds[name].append(time.monotonic() - began_at)
                memory_mb[name] = gateway.usage().memory_mb
                await asyncio.to_thread(gateway.stop)
    finally:
        for gateway in gateways.values():
            await gateway.__aexit__()
    medians = {name: statistics.median(later) for name, (_, *later) in seconds.items()}
    rows = [
        {
            "gateway": name,
            "first_start_s": seconds[name][0],
            "later_starts_s": median,
            "times_the_first_row": ratio(median, next(iter(medians.values()))),
            "memory_mb": memory_mb[name],
        }
        for name, median in medians.items()
    ]
    return Report(f"Seconds until /readyz answers: the median of {runs} starts after the first", rows)


def _write_agent(folder: Path, faqs: int) -> Path:
    """Made-up products, each with a price and a part number."""
    chance = random.Random(1)
    folder.mkdir()
    (folder / "agent.yaml").write_text("name: large\nknowledge: [faq.csv]\n", "utf-8")
    with (folder / "faq.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(("question", "answer"))
        for number in range(faqs):
            product, kind, town = ("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(3))
            answer = (
                f"The {product} {kind} costs £{chance.randrange(5, 900)}, and its part number is P{number:05}. "
                f"We send it from {town.title()} within {chance.randrange(2, 9)} days, and you can return it unused."
            )
            table.writerow((f"How much does the {product} {kind} cost?", answer))
    return folder
