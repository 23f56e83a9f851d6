"""What turn-taking tells a call to do."""

from dataclasses import dataclass
from enum import Enum, auto

from gateway.conversation.protocols import Cue


class Do(Enum):
    TRANSCRIBE = auto()
    """Find the utterance's words, and report them with `words`."""
    JUDGE_SOUND = auto()
    """Report with `sounded` whether it sounds finished."""
    WITHDRAW = auto()
    """The caller has gone on: drop the transcription, or the held reply."""
    CLOSE_UTTERANCE = auto()
    REJOIN = auto()
    """Put the sound that the last reply answered before the open utterance's, and drop any transcription."""
    RELEASE = auto()
    """Let the held reply be heard. Report with `reply_started` and `reply_ended`."""
    COMMIT = auto()
    """The caller has surely finished: let the released reply have its side effects."""
    PAUSE_REPLY = auto()
    RESUME_REPLY = auto()
    STOP_REPLY = auto()
    """Finish it with what was heard, and report with `reply_stopped`."""
    TAKE_BACK_REPLY = auto()
    """Discard it if that can be done, else stop it. Report with `reply_stopped`."""


@dataclass(frozen=True)
class Prepare:
    """Start on a held reply."""

    text: str
    keypad: bool = False
    heard_badly: bool = False


@dataclass(frozen=True)
class Prompt:
    """Speak unasked. It is released from the start."""

    cue: Cue


Command = Do | Prepare | Prompt
