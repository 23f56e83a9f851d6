from bench.privacy.launcher import BREAKS
from bench.privacy.run import Plan, measure


async def test_no_secret_leaks_and_breaking_any_rule_of_the_gate_is_noticed(tmp_path):
    results = await measure(tmp_path, Plan(conversations=120, seed=1), lambda _: None)
    assert results.failures == [], results.report()
    assert results.controls.keys() == BREAKS.keys()
    assert results.tally.forgotten
    assert results.fallbacks == 0
