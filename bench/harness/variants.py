"""One benchmark again with other settings, in the same run and the same table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bench.harness.command import Measure
from bench.harness.report import Report
from bench.harness.targets import Rig


async def with_variants(rig: Rig, measure: Measure, variants: Sequence[Mapping[str, str]]) -> Report:
    """For a report whose first row is the gateway's. Each variant's row follows that one."""
    report = await measure(rig)
    rows, details = [], {}
    for number, settings in enumerate(variants):
        (scratch := rig.scratch / f"variant-{number}").mkdir()
        other = await measure(replace(rig, scratch=scratch, settings={**rig.settings, **settings}))
        changes = " ".join(f"{name}={value}" for name, value in settings.items())
        rows.append({**other.rows[0], "target": f"{other.rows[0]['target']}, {changes}"})
        details[changes] = other.details
    return replace(report, rows=[report.rows[0], *rows, *report.rows[1:]], details={**report.details, **details})
