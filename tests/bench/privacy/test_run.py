from bench.privacy.run import measure


async def test_the_gate_as_it_ships_leaks_nothing_where_an_open_one_and_plain_lookup_do(tmp_path):
    report, passed = await measure(tmp_path, 36, seed=1, open_gate=False)
    rates = report.rows[-1]
    assert passed, report
    assert rates["sameline"] == "0.0%"
    assert "0.0%" not in (rates["open-gate"], rates["lookup-by-number"])
