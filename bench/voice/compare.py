"""`sameline bench compare`: the gateway and its peers in one run, with each of several LLM delays."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.harness.corpus import Corpus
from bench.harness.report import Report
from bench.harness.targets import Rig, Transport
from bench.peers.launching import LABELS, peer_system
from bench.voice.latency import latency


async def compare(
    rig: Rig,
    corpus: Corpus,
    names: Sequence[str],
    delays_ms: Sequence[int],
    transports: Sequence[Transport],
    local_brain: bool,
    baseline: Path | None,
) -> Report:
    peers = {LABELS[name]: await asyncio.to_thread(peer_system, name) for name in names}
    reports: dict[int, Report] = {}
    for delay_ms in delays_ms:
        (scratch := rig.scratch / f"{delay_ms}ms").mkdir(exist_ok=True)
        delayed = replace(rig, scratch=scratch, first_token_ms=delay_ms)
        local = local_brain and not reports
        reports[delay_ms] = await latency(delayed, corpus, transports, peers, baseline=baseline, local_brain=local)
    return Report(
        f"Latency beside peers on {corpus.description}",
        [{"target": row["target"], "llm_ms": ms, **row} for ms, report in reports.items() for row in report.rows],
        list(dict.fromkeys(note for report in reports.values() for note in report.notes[1:])),
        {f"llm_{ms}_ms": report.details for ms, report in reports.items()},
    )
