"""Recognition that keeps up with the caller, so that at a pause only the last second is still to be encoded."""

import functools
import math
import threading
import time
from collections.abc import Sequence

from gateway.voice.runtime.protocols import Hints, Samples
from gateway.voice.runtime.scheduler import Need, Scheduler
from gateway.voice.stt.hints import digit_spellings, expects_rare_words, favoured_phrases, prompt_for
from gateway.voice.stt.whisper.decoding import MAX_SURPRISE, Primed, TokenBias, decode
from gateway.voice.stt.whisper.digits import read_singly, said_singly, stretches_of, word_by_word
from gateway.voice.stt.whisper.model import FRAME, WINDOW_FRAMES, KvCache, WhisperModel

LOOKAHEAD_FRAMES = 15
"""A frame is settled once it has been encoded with this much of what follows."""
MIN_STEP_FRAMES = 35
PADDING_FRAMES = 10
MAX_PROMPT_TOKENS = 200
PROMPTS_KEPT = 16


class WhisperRecogniser:
    def __init__(self, model: WhisperModel, scheduler: Scheduler) -> None:
        self.model = model
        self.scheduler = scheduler
        self.primed = functools.lru_cache(PROMPTS_KEPT)(self._prime)

    def listen(self, hints: Hints) -> "WhisperTranscription":
        return WhisperTranscription(self, hints)

    def _prime(
        self, language: str, prompt: str, phrases: tuple[str, ...], digits: tuple[tuple[str, ...], ...], rare: bool
    ) -> Primed:
        """A prompt is read against silence, once, and then costs a turn nothing."""
        model = self.model
        memory = model.no_tokens
        if prompt:
            tokens = [model.token("startofprev"), *model.tokens(f" {prompt}")[-MAX_PROMPT_TOKENS:]]
            memory = model.step(tokens, memory, model.in_window())[0]
        return Primed(
            memory, model.opening(language), TokenBias(model, phrases, digits), math.inf if rare else MAX_SURPRISE
        )


class WhisperTranscription:
    def __init__(self, whisper: WhisperRecogniser, hints: Hints) -> None:
        self._whisper = whisper
        self._language = hints.language
        self._digits = digit_spellings(hints)
        self._primed = functools.partial(
            whisper.primed,
            hints.language,
            prompt_for(hints),
            favoured_phrases(hints),
            self._digits,
            expects_rare_words(hints),
        )
        self._for_encoder: list[KvCache] = []
        self._for_decoder: list[KvCache] = []
        self._draft: list[int] = []
        self._encoding = threading.Lock()

    async def keep_up(self, audio: Samples) -> None:
        await self._whisper.scheduler.run(Need(wanted_by=time.monotonic() + 1), lambda: self.settle(audio))

    async def words(self, audio: Samples, need: Need) -> str:
        unwanted = threading.Event()
        try:
            return await self._whisper.scheduler.run(need, lambda: self.read(audio, unwanted))
        finally:
            unwanted.set()

    def settle(self, audio: Samples) -> None:
        """Blocks."""
        self._primed()
        with self._encoding:
            if not self._digits and self._unsettled(len(audio) // FRAME) >= MIN_STEP_FRAMES:
                self._encode(audio, 0)

    def read(self, audio: Samples, unwanted: threading.Event) -> str:
        """Blocks, until it is done or `unwanted`."""
        if self._digits:
            return self._read_digits(audio, unwanted)
        with self._encoding:
            speech = self._encode(audio, PADDING_FRAMES)
        return self._decode(speech, self._primed(), unwanted)

    def _read_digits(self, audio: Samples, unwanted: threading.Event) -> str:
        """A digit is heard well only beside those that follow it, so the utterance is encoded whole each time."""
        model, stretches = self._whisper.model, stretches_of(audio)
        speech = model.encode(audio, [], min(len(audio) // FRAME + PADDING_FRAMES, WINDOW_FRAMES))[1]
        # A leaning towards digits helps a lone "eight", and turns "forty-eight" into two others.
        primed = self._primed() if word_by_word(stretches) else self._whisper.primed(self._language, "", (), (), True)
        text = self._decode([speech], primed, unwanted)
        singly = not unwanted.is_set() and said_singly(text, stretches)
        return read_singly(model, speech, stretches, self._primed()) if singly else text

    def _decode(self, speech: Sequence[KvCache], primed: Primed, unwanted: threading.Event) -> str:
        self._draft = decode(self._whisper.model, speech, primed, self._draft, unwanted)
        return str(self._whisper.model.tokenizer.decode(self._draft)).strip()

    def _encode(self, audio: Samples, padding: int) -> tuple[KvCache, ...]:
        frames = min(len(audio) // FRAME, WINDOW_FRAMES - PADDING_FRAMES)
        for_encoder, for_decoder = self._whisper.model.encode(audio, self._for_encoder, frames + padding)
        speech = *self._for_decoder, for_decoder
        if (fresh := self._unsettled(frames)) > 0:
            self._for_encoder.append(for_encoder[:fresh])
            self._for_decoder.append(for_decoder[:fresh])
        return speech

    def _unsettled(self, frames: int) -> int:
        return frames - LOOKAHEAD_FRAMES - sum(map(len, self._for_encoder))
