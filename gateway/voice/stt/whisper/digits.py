"""Digits that are said one at a time. With no sense to guide it, Whisper skips some of them and repeats others."""

import re
from collections.abc import Sequence

import numpy as np

from agent.language.en.digits import SOUND_ALIKES, digits_in
from gateway.voice.runtime.protocols import Samples
from gateway.voice.stt.whisper.decoding import Primed
from gateway.voice.stt.whisper.model import FRAME, KvCache, WhisperModel

GAP_FRAMES = 8
"""Longer than any silence inside a word."""
SHORTEST_FRAMES, LONGEST_FRAMES = 4, 48
USUAL_FRAMES, QUICKEST_FRAMES = 29, 12
MARGIN_FRAMES = 6
RANGE_DB, ABOVE_NOISE_DB, FAINT_DB = 30, 8, 14
MOST_PER_STRETCH = 1.7
MISHEARD = {"hey", "a", "hi", "bye", "do", "you", "fine", "night", "sick", *SOUND_ALIKES}


def stretches_of(audio: Samples) -> list[range]:
    """The frames of each run of sound, less clicks and breaths."""
    frames = audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME)
    levels = 10 * np.log10(np.square(frames).mean(axis=1) + 1e-10)
    loud = np.flatnonzero(levels > max(levels.max() - RANGE_DB, np.quantile(levels, 0.1) + ABOVE_NOISE_DB))
    runs = [
        run for run in np.split(loud, np.flatnonzero(np.diff(loud) > GAP_FRAMES) + 1) if len(run) >= SHORTEST_FRAMES
    ]
    peaks = [levels[run].max() for run in runs]
    return [range(run[0], run[-1] + 1) for run in runs if levels[run].max() > np.median(peaks) - FAINT_DB]


def word_by_word(stretches: Sequence[range]) -> bool:
    """Most are too short for more than a word."""
    return bool(stretches and np.median([len(stretch) for stretch in stretches]) <= USUAL_FRAMES)


def said_singly(text: str, stretches: Sequence[range]) -> bool:
    """Whether `text` is digits, but for a word misheard, and each stretch of sound is one of them."""
    words = re.findall(r"\d|[^\W\d]+(?:'\w+)?", text.lower())
    others = {word for word in words if len(digits_in(word)) != 1}
    if not words or not others <= MISHEARD or not stretches or max(map(len, stretches)) > LONGEST_FRAMES:
        return False
    room = sum(max(1, len(stretch) // QUICKEST_FRAMES) for stretch in stretches)
    return len(words) > room or (len(stretches) > 1 and len(words) <= MOST_PER_STRETCH * len(stretches))


def read_singly(model: WhisperModel, speech: KvCache, stretches: Sequence[range], primed: Primed) -> str:
    """The encoder has heard them all. The decoder is shown one at a time, and must choose a digit."""
    digits = []
    for stretch in stretches:
        window = model.in_window(speech[max(0, stretch.start - MARGIN_FRAMES) : stretch.stop + MARGIN_FRAMES])
        (logits,) = model.step(primed.opening, primed.prompt, window)[1]
        digits.append(np.argmax([np.logaddexp.reduce(logits[tokens]) for tokens in primed.leaning.digits]))
    return " ".join(map(str, digits))
