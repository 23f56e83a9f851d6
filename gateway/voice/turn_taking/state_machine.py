"""Whose turn it is. Events in, commands out: no audio, no model and no clock."""

from dataclasses import dataclass
from enum import Enum, auto

from agent.reply import Answer, Expectation
from gateway.conversation.protocols import Cue
from gateway.voice.turn_taking.end_of_turn import Completeness, ending_of, is_backchannel, is_wordless, words_of

ONSET_MS = 64
"""Less sound than this is a click. This much pauses a reply, which goes on if no words follow."""
PAUSE_MS = 96
"""The quiet at which work on the reply begins."""
LONG_SPEECH_MS, LONG_SPEECH_PAUSE_MS = 8000, 224
LATE_PACKET_MS = 240
"""A hole in the stream counts as quiet once it is longer than jitter explains."""
LONGEST_TURN_MS = 25_000
ENDLESS_QUIET_MS = 300
"""Sound that has outlasted the longest turn is ignored until it stops for this long."""
UNSURE_MS, UNFINISHED_MS = 700, 1500
BRIEF_WORDS, PER_WORD_MS, MOST_FOR_BREVITY_MS = 10, 40, 200
"""The fewer words a caller has given an open question, the likelier it is that more will come."""
HESITANT_MS = 192
"""A caller who has paused for this long and gone on may well do so again."""
STIRRING_MS = 128
"""How long a faint sound can put off the end of a turn."""
MERGE_MS = 700
"""A caller who goes on this soon after the reply starts had not finished."""
MUMBLE_MS = 800
"""So much speech with no words in it is asked for again, once."""
NEARLY_DONE_MS = 400
EARLY_ANSWER_MS = 1500
FALSE_ALARMS = 3
"""After this many pauses for nothing, a reply gives way only to words."""
KEY_PAUSE_MS = 2500
MAX_KEYS = 32


class Do(Enum):
    TRANSCRIBE = auto()
    """Find the utterance's words, and report them with `words`."""
    JUDGE_SOUND = auto()
    """Report with `sounded` whether it sounds finished."""
    WITHDRAW = auto()
    """The caller has gone on: drop the transcription, or the held reply."""
    CLOSE_UTTERANCE = auto()
    RELEASE = auto()
    """Let the held reply be heard. Report with `reply_started` and `reply_ended`."""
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


@dataclass(frozen=True)
class Prompt:
    """Speak unasked. It is released from the start."""

    cue: Cue


Command = Do | Prepare | Prompt


@dataclass
class _Utterance:
    began_ms: float
    goes_on: bool
    """It began too soon after the last turn to be a new one."""
    voiced_ms: float = 0
    quiet_ms: float = 0
    stirring: bool = False
    hesitant: bool = False
    transcribing: bool = False
    text: str | None = None
    patience_ms: float | None = None
    """Set while a reply to `text` is held."""


@dataclass
class _Reply:
    answers: str | None
    """The spoken words that it is a reply to."""
    started_ms: float | None = None
    paused: bool = False
    stopping: bool = False
    false_alarms: int = 0


class TurnTaking:
    """Each event is given the time, in milliseconds from any start, and returns what to do about it, in order."""

    def __init__(self, end_of_turn_ms: float, idle_ms: float, language: str = "en") -> None:
        self._end_of_turn_ms = end_of_turn_ms
        self._idle_ms = idle_ms
        self._language = language
        self._expecting = Expectation()
        self._utterance: _Utterance | None = None
        self._reply: _Reply | None = None
        self._earlier = ""
        self._early_answer: tuple[str, float] | None = None
        self._keys = ""
        self._keys_due_ms = 0.0
        self._last_frame_ms = 0.0
        self._deaf_for_ms = 0.0
        self._idle_since_ms = 0.0
        self._prompts = 0
        self._asked_again = False

    @property
    def hearing(self) -> bool:
        """An utterance is open."""
        return self._utterance is not None

    @property
    def stopping(self) -> bool:
        """A command to stop the reply is still to be reported on."""
        return self._reply is not None and self._reply.stopping

    def start(self, now_ms: float) -> list[Command]:
        self._last_frame_ms = now_ms
        return self._prompt("greeting")

    def sound(
        self, now_ms: float, length_ms: float, voiced: bool, reply_left_ms: float = float("inf"), stirring: bool = False
    ) -> list[Command]:
        """A frame has come from the line."""
        self._last_frame_ms = now_ms
        if self._deaf_for_ms > 0:
            self._deaf_for_ms = ENDLESS_QUIET_MS if voiced else self._deaf_for_ms - length_ms
        elif voiced:
            return self._voice(now_ms, length_ms, reply_left_ms) + self.tick(now_ms)
        elif self._utterance:
            self._utterance.quiet_ms += length_ms
            self._utterance.stirring = stirring
        return self.tick(now_ms)

    def tick(self, now_ms: float, on_hold: bool = False) -> list[Command]:
        """Time has passed."""
        if on_hold:
            self._idle_since_ms = now_ms
        if self._utterance:
            return self._wait_for_end(now_ms, self._utterance)
        if self._reply:
            return []
        if self._keys:
            return self._send_keys() if now_ms >= self._keys_due_ms else []
        if now_ms - self._idle_since_ms < self._idle_ms:
            return []
        self._prompts += 1
        return self._prompt("idle" if self._prompts == 1 else "goodbye")

    def words(self, now_ms: float, text: str) -> list[Command]:
        """What `TRANSCRIBE` found. Empty if there were no words, or only the agent's own."""
        utterance, reply = self._utterance, self._reply
        if not utterance or not utterance.transcribing:
            return []
        utterance.text = "" if is_wordless(text) else text
        if reply and reply.stopping:
            return []
        if reply and utterance.text and is_backchannel(text, self._language):
            # The tail of "yes, that's right" belongs to the last question, and must not answer the next.
            self._early_answer = None if utterance.goes_on else (text, now_ms)
        elif reply and utterance.text:
            reply.stopping = True
            return [Do.TAKE_BACK_REPLY if utterance.goes_on and reply.answers else Do.STOP_REPLY]
        return self._prepare(now_ms, utterance)

    def sounded(self, now_ms: float, finished: bool) -> list[Command]:
        """What `JUDGE_SOUND` found."""
        if self._utterance and self._utterance.patience_ms is not None:
            unsure_ms = UNSURE_MS + self._end_of_turn_ms
            self._utterance.patience_ms = self._after_sentence_ms(self._utterance) if finished else unsure_ms
        return self.tick(now_ms)

    def key(self, now_ms: float, key: str) -> list[Command]:
        """Keys take the place of speech, and stop a reply at once."""
        commands: list[Command] = []
        if self._utterance:
            self._utterance = None
            commands += [Do.WITHDRAW, Do.CLOSE_UTTERANCE]
        # A hash after a whole code is habit, and must not cut short the reply to that code.
        if key == "#" and not self._keys:
            return commands + self._resume()
        if self._reply and not self._reply.stopping:
            self._reply.stopping = True
            commands.append(Do.STOP_REPLY)
        if key != "#":
            self._keys = (self._keys + key)[:MAX_KEYS]
        self._keys_due_ms = now_ms if key == "#" else now_ms + KEY_PAUSE_MS
        return commands if self._reply else commands + self._judge_keys(now_ms)

    def reply_started(self, now_ms: float) -> list[Command]:
        """Its first sound has gone to the line."""
        if self._reply and self._reply.started_ms is None:
            self._reply.started_ms = now_ms
        return []

    def reply_ended(self, now_ms: float, expecting: Expectation) -> list[Command]:
        """It has been heard to its end."""
        early, self._early_answer = self._early_answer, None
        commands = self.reply_stopped(now_ms, expecting)
        busy = commands or self._utterance or self._keys
        if early and not busy and expecting.answer is Answer.YES_NO and now_ms - early[1] < EARLY_ANSWER_MS:
            return [Prepare(early[0]), *self._release(early[0])]
        return commands

    def reply_stopped(self, now_ms: float, expecting: Expectation, taken_back: bool = False) -> list[Command]:
        self._earlier = (self._reply.answers or "") if self._reply and taken_back else ""
        self._reply = self._early_answer = None
        self._expecting = expecting
        self._idle_since_ms = now_ms
        if self._keys:
            return self._judge_keys(now_ms)
        if self._utterance and self._utterance.text is not None:
            return self._prepare(now_ms, self._utterance)
        return []

    def transfer_failed(self) -> list[Command]:
        """The caller is back. What they said while it rang was not for the agent."""
        self._utterance, self._keys = None, ""
        return [Do.WITHDRAW, Do.CLOSE_UTTERANCE, *self._prompt("transfer_failed")]

    def _voice(self, now_ms: float, length_ms: float, reply_left_ms: float) -> list[Command]:
        commands: list[Command] = []
        reply = self._reply
        if self._keys:
            return commands  # Key tones leak into the audio.
        if not self._utterance:
            soon = reply is not None and (reply.started_ms is None or now_ms - reply.started_ms < MERGE_MS)
            self._utterance = _Utterance(now_ms, goes_on=soon)
        utterance = self._utterance
        utterance.voiced_ms += length_ms
        utterance.hesitant |= utterance.quiet_ms >= HESITANT_MS
        utterance.quiet_ms = 0
        if now_ms - utterance.began_ms >= LONGEST_TURN_MS:
            self._deaf_for_ms = ENDLESS_QUIET_MS
            return commands
        if utterance.transcribing:
            utterance.transcribing, utterance.text, utterance.patience_ms = False, None, None
            commands.append(Do.WITHDRAW)
        gives_way = reply and not (reply.paused or reply.stopping) and reply.false_alarms < FALSE_ALARMS
        if reply and gives_way and utterance.voiced_ms >= ONSET_MS and reply_left_ms > NEARLY_DONE_MS:
            reply.paused = True
            commands.append(Do.PAUSE_REPLY)
        return commands

    def _wait_for_end(self, now_ms: float, utterance: _Utterance) -> list[Command]:
        quiet_ms = utterance.quiet_ms + max(0, now_ms - self._last_frame_ms - LATE_PACKET_MS)
        if now_ms - utterance.began_ms >= LONGEST_TURN_MS:
            quiet_ms = float("inf")
        if not utterance.transcribing:
            if quiet_ms < (PAUSE_MS if utterance.voiced_ms < LONG_SPEECH_MS else LONG_SPEECH_PAUSE_MS):
                return []
            if utterance.voiced_ms < ONSET_MS:
                return self._drop(utterance)
            utterance.transcribing = True
            return [Do.TRANSCRIBE]
        if utterance.text is None or self.stopping:
            return []
        if utterance.patience_ms is None:
            may_be_a_digit = self._expecting.answer is Answer.DIGITS and not self._reply
            return (
                self._drop(utterance) if quiet_ms >= (UNFINISHED_MS if may_be_a_digit else self._end_of_turn_ms) else []
            )
        if quiet_ms < utterance.patience_ms + STIRRING_MS * utterance.stirring:
            return []
        self._utterance = None
        return [Do.CLOSE_UTTERANCE, *self._release(self._whole(utterance))]

    def _prepare(self, now_ms: float, utterance: _Utterance) -> list[Command]:
        text = "" if self._reply else self._whole(utterance)
        if not text:
            return self.tick(now_ms)
        ending = ending_of(text, self._expecting, self._language)
        utterance.patience_ms = {
            Completeness.ANSWERED: self._end_of_turn_ms * 0.65,
            Completeness.FINISHED: self._after_sentence_ms(utterance),
            Completeness.UNSURE: UNSURE_MS + self._end_of_turn_ms / 2,
            Completeness.UNFINISHED: max(UNFINISHED_MS, self._end_of_turn_ms),
        }[ending]
        release = self.tick(now_ms)
        return [Prepare(text), *(release or [Do.JUDGE_SOUND] * (ending is Completeness.UNSURE))]

    def _after_sentence_ms(self, utterance: _Utterance) -> float:
        if utterance.hesitant or self._earlier:
            return self._end_of_turn_ms + MOST_FOR_BREVITY_MS
        lacking = BRIEF_WORDS - len(words_of(utterance.text or "")) if self._expecting.answer is Answer.OPEN else 0
        return self._end_of_turn_ms + min(max(lacking, 0) * PER_WORD_MS, MOST_FOR_BREVITY_MS)

    def _whole(self, utterance: _Utterance) -> str:
        if self._earlier and utterance.text:
            return f"{self._earlier.rstrip('.')} {utterance.text}"
        return self._earlier or utterance.text or ""

    def _drop(self, utterance: _Utterance) -> list[Command]:
        self._utterance = None
        if not self._reply and MUMBLE_MS <= utterance.voiced_ms < LONG_SPEECH_MS and not self._asked_again:
            self._asked_again = True
            return [Do.CLOSE_UTTERANCE, *self._prompt("not_heard")]
        return [Do.CLOSE_UTTERANCE, *self._resume()]

    def _resume(self) -> list[Command]:
        if not self._reply or not self._reply.paused or self._reply.stopping:
            return []
        self._reply.paused = False
        self._reply.false_alarms += 1
        return [Do.RESUME_REPLY]

    def _judge_keys(self, now_ms: float) -> list[Command]:
        wants_digits = self._expecting.answer in (Answer.DIGITS, Answer.NUMBER)
        whole = len(self._keys) >= (self._expecting.digits or MAX_KEYS) or (self._keys == "0" and not wants_digits)
        return self._send_keys() if whole or now_ms >= self._keys_due_ms else []

    def _send_keys(self) -> list[Command]:
        keys, self._keys = self._keys, ""
        return [Prepare(keys, keypad=True), *self._release(None)]

    def _release(self, answers: str | None) -> list[Command]:
        self._reply = _Reply(answers)
        self._earlier = ""
        self._prompts = 0
        self._asked_again = False
        return [Do.RELEASE]

    def _prompt(self, cue: Cue) -> list[Command]:
        self._reply = _Reply(None)
        return [Prompt(cue)]
