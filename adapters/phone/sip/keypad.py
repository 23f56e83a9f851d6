"""Counts each key press once, though its packets may come out of order.

baresip reports a start and an end, without the RTP timestamp that tells one press from the next. So a packet that
its own press's end has overtaken looks like a new press of the same key.
"""

import math

_SHORTEST_PAUSE_S = 0.035
_LONGEST_STRAGGLE_S = 0.085
"""By this long after a press's end, the repeats of that end have all arrived."""


class Keypad:
    """Each method returns the key to count, or an empty string."""

    def __init__(self) -> None:
        self._key = ""
        self._ended_at_s = -math.inf
        self._doubted = False

    def start(self, key: str, now_s: float) -> str:
        self._doubted = key == self._key and now_s - self._ended_at_s < _SHORTEST_PAUSE_S
        self._key = key
        return "" if self._doubted else key

    def end(self, now_s: float) -> str:
        # An end this late is that of a real press, whose start the straggler hid.
        hidden = self._doubted and now_s - self._ended_at_s > _LONGEST_STRAGGLE_S
        self._doubted = False
        self._ended_at_s = now_s
        return self._key if hidden else ""
