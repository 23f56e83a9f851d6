"""Telling the answer from other sounds, and judging a turn by what the caller heard."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from bench.harness.fake_llm import SENTENCE
from sameline.testing.callers.audio import Audio
from sameline.testing.callers.ear import GAP_STARVED_S, Heard, Span
from sameline.testing.whisper import Whisper

STRETCH_PAUSE_S = 0.1
SHORTEST_WORD_S = 0.15
GAP_SILENCE_S = 0.4
"""Longer than any pause that the voice makes within the stand-in's sentence."""

IsAnswer = Callable[[Audio], bool]


@dataclass(frozen=True)
class ClipExchange:
    """One clip, and all that was heard from its start until the reply was over."""

    clip: str
    speech_end_s: float
    heard: Heard | None


@dataclass(frozen=True)
class JudgedTurn:
    clip: str
    latency_ms: float | None = None
    """From the end of speech to the answer's first sound. None if no answer began after the caller had finished."""
    answered: bool = False
    cut_off: bool = False
    gap: bool = False
    longest_pause_ms: float = 0
    sound_ms: float = field(default=0, compare=False)
    """For a turn with no timed answer, how much was heard: it tells silence from the wrong words."""


def stand_in_answer(whisper: Whisper) -> IsAnswer:
    """Whether a sound begins as the stand-in's sentence does. On a phone line "Order 22" is often heard as "422"."""
    context = SENTENCE.format(number=17)
    return lambda audio: bool(re.match(r"\W*(or|for|4)", whisper.opening(audio, context), re.IGNORECASE))


def judge(exchange: ClipExchange, is_answer: IsAnswer) -> JudgedTurn:
    heard, end_s = exchange.heard, exchange.speech_end_s
    if heard is None:
        return JudgedTurn(exchange.clip)
    cut_off = heard.start_s < end_s
    sound_ms = round(1000 * sum(sound.length_s for sound in heard.sounds))
    stretches = [stretch for stretch in heard.stretches(STRETCH_PAUSE_S) if stretch.length_s >= SHORTEST_WORD_S]
    answer = next((span for span in stretches if span.start_s >= end_s and is_answer(heard.cut(span))), None)
    first = next((span for span in stretches if span.end_s > end_s), None)
    if answer is None and first and first.start_s >= end_s:
        # A first word that a pause sets apart is easily misheard alone.
        answer = first if is_answer(heard.cut(Span(first.start_s, heard.end_s))) else None
    if answer is None:
        early = any(is_answer(heard.cut(span)) for span in stretches if span.start_s < end_s)
        return JudgedTurn(exchange.clip, answered=early and heard.end_s > end_s, cut_off=cut_off, sound_ms=sound_ms)
    sounds = [sound for sound in heard.sounds if sound.start_s >= answer.start_s]
    pause_s = max((Span(a.end_s, b.start_s).length_s for a, b in itertools.pairwise(sounds)), default=0)
    starved = any(span.length_s >= GAP_STARVED_S for span in heard.starved if span.start_s >= answer.start_s)
    latency_ms = round((answer.start_s - end_s) * 1000, 1)
    return JudgedTurn(
        exchange.clip, latency_ms, True, cut_off, starved or pause_s >= GAP_SILENCE_S, round(pause_s * 1000)
    )
