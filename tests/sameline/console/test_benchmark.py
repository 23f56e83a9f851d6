from dataclasses import replace

import psycopg
import pytest

from bench.console import history
from bench.console.timing import _cases, _timed
from sameline.testing.errors import BenchError


async def test_copies_are_whole_and_every_case_gets_its_right_answer(north, south, monkeypatch):
    monkeypatch.setattr(history, "SAMPLES", 150)
    async with await psycopg.AsyncConnection.connect(north.stores.database_url, autocommit=True) as postgres:
        await history.fill(postgres, "north", 300)
    counts = "SELECT sum(turns) FROM digests UNION ALL SELECT count(*) FROM turns WHERE customer_text <> ''"
    digested, logged = await north.business.column(counts)
    assert digested == logged > 900
    for case in _cases(300):
        assert (await _timed(north.http, case, 300, 1))["p50_ms"] > 0
    with pytest.raises(BenchError, match="wrong answer"):
        await _timed(north.http, replace(_cases(300)[0], path="/conversations?offset=1"), 300, 1)
