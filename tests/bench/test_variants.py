from bench.harness.report import Report
from bench.harness.targets import Rig
from bench.harness.variants import with_variants


async def test_a_variant_keeps_the_other_settings_and_its_row_follows_the_gateways(tmp_path):
    async def measure(rig):
        (rig.scratch / "agent").mkdir()
        return Report("Title", [{"target": "ours", **rig.settings}, {"target": "stock"}], details=rig.settings)

    report = await with_variants(Rig(tmp_path, {"VAD": "a", "VOICE": "b"}), measure, [{"VAD": "c"}])
    assert report.rows == [
        {"target": "ours", "VAD": "a", "VOICE": "b"},
        {"target": "ours, VAD=c", "VAD": "c", "VOICE": "b"},
        {"target": "stock"},
    ]
    assert report.details["VAD=c"] == {"VAD": "c", "VOICE": "b"}
