"""The old objects are not walked while a caller would hear it, and are still collected in the end."""

import gc
import weakref

import pytest

from sameline.server import garbage
from sameline.server.garbage import BRIEF, LEAST_GROWTH, MOST_GROWTH, collecting, full_collection_due
from tests.support.voice import until


class Circle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize(
    ("kept", "growth", "calls", "due"),
    [
        (0, LEAST_GROWTH - 1, 0, False),
        (0, LEAST_GROWTH, 5, True),
        (10 * BRIEF, BRIEF, 0, False),
        (BRIEF, BRIEF, 0, True),
        (BRIEF, BRIEF, 1, False),
        (BRIEF, MOST_GROWTH, 1, True),
    ],
)
def test_a_full_collection_is_due_if_it_is_unheard_or_brief_or_overdue(kept, growth, calls, due):
    assert full_collection_due(kept, growth, calls) is due


async def test_old_garbage_waits_for_the_last_call_to_end_and_young_garbage_does_not(monkeypatch):
    monkeypatch.setattr(garbage, "EVERY_S", 0.01)
    usual, calls = gc.get_threshold(), ["a call"]
    async with collecting(lambda: len(calls)):
        circles = [Circle() for _ in range(2 * BRIEF)]
        old = weakref.ref(circles[0])
        del circles
        young = weakref.ref(Circle())
        await until(lambda: young() is None)
        assert old()
        calls.clear()
        await until(lambda: old() is None)
    assert gc.get_threshold() == usual
