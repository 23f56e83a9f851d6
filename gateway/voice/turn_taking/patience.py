"""How long a caller must be quiet before they are answered, and before their words are acted on."""

from dataclasses import dataclass

from agent.reply import Answer
from gateway.voice.turn_taking.end_of_turn import Completeness

UNSURE_MS, UNFINISHED_MS = 840, 1500
ANSWERED_SHARE = 0.8
BRIEF_WORDS, PER_WORD_MS, MOST_EXTRA_MS = 10, 40, 220
"""The fewer words a caller has given an open question, the likelier it is that more will come."""
SURELY_ENDED, HARDLY_ENDED = 0.9, 0.65
"""The recogniser's chances that a sentence is over. The wait grows from the first to the second."""
NOT_ENDED = 0.5
"""Below this even a long sentence is likely to go on."""
THINKING_MS, THINKING_OF_AN_ANSWER_MS = 1400, 700
"""People stop to think for a second or so. A reply to half a sentence can be taken back, and a write cannot."""


@dataclass(frozen=True)
class Patience:
    reply_ms: float
    commit_ms: float


@dataclass(frozen=True)
class Ending:
    """What is known at a pause."""

    completeness: Completeness
    asked: Answer
    words: int
    hesitant: bool
    """The caller has paused and gone on in this turn."""
    ended: float | None = None
    """The recogniser's chance that the sentence is over, if it gives one."""


def patience_after(ending: Ending, end_of_turn_ms: float, sounds_finished: bool | None = None) -> Patience:
    """`sounds_finished` settles words that leave it unsure."""
    if ending.completeness is Completeness.ANSWERED:
        return Patience(end_of_turn_ms * ANSWERED_SHARE, 0)
    commit_ms = THINKING_MS if ending.asked is Answer.OPEN else THINKING_OF_AN_ANSWER_MS
    if ending.completeness is Completeness.UNFINISHED:
        return Patience(max(UNFINISHED_MS, end_of_turn_ms), 0)
    if ending.completeness is Completeness.UNSURE and not sounds_finished:
        return Patience(UNSURE_MS + end_of_turn_ms, commit_ms)
    if ending.asked is not Answer.OPEN:
        return Patience(end_of_turn_ms + MOST_EXTRA_MS * ending.hesitant, commit_ms)
    ended = 1.0 if ending.ended is None or ending.completeness is Completeness.UNSURE else ending.ended
    if ended < (HARDLY_ENDED if ending.words < BRIEF_WORDS else NOT_ENDED):
        return Patience(UNSURE_MS + end_of_turn_ms, commit_ms)
    for_doubt = MOST_EXTRA_MS * (SURELY_ENDED - ended) / (SURELY_ENDED - HARDLY_ENDED)
    extra_ms = max(0, for_doubt, (BRIEF_WORDS - ending.words) * PER_WORD_MS, MOST_EXTRA_MS * ending.hesitant)
    return Patience(end_of_turn_ms + min(extra_ms, MOST_EXTRA_MS), commit_ms)
