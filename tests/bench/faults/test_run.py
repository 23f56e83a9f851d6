from bench.faults.run import through_faults
from bench.harness.targets import Rig


async def test_two_nodes_lose_and_leak_nothing_through_an_unruly_tenant_and_a_read_only_postgres(tmp_path):
    report = await through_faults(Rig(tmp_path, {}), 4, None, short=True)
    totals = report.details["totals"]
    assert [row["fault"] for row in report.rows] == ["none", "a tool exits", "twenty tools hang", "Postgres read-only"]
    assert report.details["sound"], totals
    assert min(totals[each] for each in ("messages_acknowledged", "records_promised", "events_owed")) > 0
