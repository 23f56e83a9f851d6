"""How loud the room behind the caller is, so that a kitchen, a hum or a television is not taken for them."""

import statistics
from collections import deque
from dataclasses import dataclass

SILENT_DB = -100.0
BLOCK_FRAMES = 16
"""Half a second, in which any speech reaches a peak."""
KEPT_BLOCKS, LATEST_BLOCKS, CALLER_BLOCKS = 12, 2, 120
MARGIN_DB = 3
SWING_DB = 12
"""Sound that goes on has no peak this far above its quietest half second. A louder one was a passing noise."""
TALKING_BLOCKS = 5
"""So much talk in the room is expected to go on after a pause."""
ALWAYS_HEARD_DB = 6
"""Whatever comes this near to the caller's own peak is heard."""
USUAL_PEAK_DB = -17.0
"""Of a voice that speaks into a phone. It stands in until the caller has spoken."""
FAR_DB, FAR_BLOCKS = 12, 6
"""A voice that stays this far below the caller's, for this long, is somebody else's."""
HOLD_FRAMES, HOLD_OVER_TALK_FRAMES = 9, 14
"""The weak sounds of a word count for this long after one that stood out."""


@dataclass
class _Block:
    peak: float = SILENT_DB
    speech_peak: float = SILENT_DB
    heard: bool = False
    frames: int = 0


class Background:
    """Levels are those of one frame, in dB of full scale. A voice as loud as the caller's is heard as theirs."""

    def __init__(self) -> None:
        self._block = _Block()
        self._blocks: deque[_Block] = deque(maxlen=KEPT_BLOCKS)
        self._heard: deque[_Block] = deque(maxlen=CALLER_BLOCKS)
        self._heard_in_a_row = 0
        self._since_stood_out = 2 * HOLD_OVER_TALK_FRAMES
        self._talking = False
        # People seldom talk in a call's first half second. A faint voice that is already there is the room's.
        self._threshold = USUAL_PEAK_DB - ALWAYS_HEARD_DB
        self.loudest = SILENT_DB
        """The room's loudest sound of late."""

    def admits(self, level: float) -> bool:
        """Whether a frame that sounds like speech is the caller's."""
        hold = HOLD_OVER_TALK_FRAMES if self._talking else HOLD_FRAMES
        begins_over_talk = self._talking and self._since_stood_out >= 2 * hold
        if level > self._threshold + MARGIN_DB * begins_over_talk:
            self._since_stood_out = 0
        return self._since_stood_out < hold

    def add(self, level: float, speech: bool, heard: bool) -> None:
        """Every frame. `heard`: it was the caller's voice, or an echo of the agent's."""
        block = self._block
        block.peak, block.heard, block.frames = max(block.peak, level), block.heard or heard, block.frames + 1
        block.speech_peak = max(block.speech_peak, level) if speech else block.speech_peak
        self._since_stood_out += 1
        if block.frames == BLOCK_FRAMES:
            self._block = _Block()
            self._file(block)

    def _file(self, block: _Block) -> None:
        (self._heard if block.heard else self._blocks).append(block)
        self._heard_in_a_row = self._heard_in_a_row + 1 if block.heard else 0
        # The loudest may have been a cough.
        caller = sorted(each.peak for each in self._heard)[-2] if len(self._heard) > 1 else USUAL_PEAK_DB
        latest = list(self._heard)[-FAR_BLOCKS:]
        if self._heard_in_a_row >= FAR_BLOCKS and max(each.peak for each in latest) < caller - FAR_DB:
            self._blocks += latest
            self._heard_in_a_row = 0
        if self._blocks:
            peaks = [each.peak for each in self._blocks]
            self._talking = sum(each.speech_peak > max(peaks) - SWING_DB for each in self._blocks) >= TALKING_BLOCKS
            ceiling = (max(peaks) if self._talking else min(peaks[-LATEST_BLOCKS:])) + SWING_DB
            level = max(statistics.median(peaks), *(each.speech_peak for each in self._blocks))
            self._threshold = min(level + MARGIN_DB, ceiling, max(caller, USUAL_PEAK_DB) - ALWAYS_HEARD_DB)
            self.loudest = min(max(peaks), ceiling)
