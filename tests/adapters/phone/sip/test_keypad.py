import pytest

from adapters.phone.sip.keypad import Keypad


@pytest.mark.parametrize(
    ("events", "keys"),
    [
        ("1@0 end@100 1@200 end@300", "11"),
        ("1@0 end@100 2@101 end@200", "12"),
        ("1@0 end@100 1@110 end@130 2@220 end@320", "12"),
        ("1@0 end@100 1@110 end@130 1@220 end@320", "11"),
        ("1@0 end@100 1@110 2@220 end@320", "12"),
        ("1@0 end@100 1@110 end@320", "11"),
    ],
)
def test_a_press_counts_once_when_its_end_overtakes_one_of_its_packets(events, keys):
    keypad, counted = Keypad(), ""
    for event in events.split():
        what, at_ms = event.split("@")
        counted += keypad.end(int(at_ms) / 1000) if what == "end" else keypad.start(what, int(at_ms) / 1000)
    assert counted == keys
