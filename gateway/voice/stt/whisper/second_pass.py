"""On a noisy line, or in a code, a larger model hears again what the first was unsure of."""

from dataclasses import dataclass

import numpy as np

from agent.language.en.digits import digits_in
from agent.language.en.words import FUNCTION_WORDS
from agent.reply import Answer
from gateway.voice.runtime.protocols import HEARING_RATE, Certainty, Hints, Samples
from gateway.voice.runtime.scheduler import Need
from gateway.voice.stt.hints import favoured_phrases
from gateway.voice.stt.whisper.model import FRAME
from gateway.voice.stt.whisper.recogniser import WhisperRecogniser, WhisperTranscription

CLEAR_DB = 30
"""A line whose speech peaks this far above its quietest moments is not noisy."""
SHORTEST_S, LONGEST_S = 0.9, 10
"""A shorter sound is a yes or a knock. A longer one would keep its caller waiting."""
MOST_LOAD = 0.6


@dataclass(frozen=True)
class WithSecondPass:
    first: WhisperRecogniser
    second: WhisperRecogniser

    def listen(self, hints: Hints) -> "_Transcription":
        return _Transcription(self, hints)


class _Transcription:
    def __init__(self, models: WithSecondPass, hints: Hints) -> None:
        self._hints = hints
        self._scheduler = models.first.scheduler
        self._first, self._second = models.first.listen(hints), models.second.listen(hints)
        self.certainty = Certainty()

    async def keep_up(self, audio: Samples) -> None:
        await self._first.keep_up(audio)
        if self._may_help(audio):
            await self._second.settle(audio)

    async def words(self, audio: Samples, need: Need) -> str:
        chosen, text = self._first, await self._first.words(audio, need)
        if text and self._first.unsure and self._may_help(audio):
            self._second.draft_from(text)
            again = await self._second.words(audio, need)
            if (
                again
                and not self._first_fits_better()
                and (self._is_whole_code(again) or not self._is_whole_code(text))
            ):
                chosen, text = self._second, again
        self.certainty = chosen.certainty
        return text

    def _may_help(self, audio: Samples) -> bool:
        fits = SHORTEST_S <= len(audio) / HEARING_RATE <= LONGEST_S
        return (
            fits
            and self._scheduler.load < MOST_LOAD
            and (self._hints.expecting.answer is Answer.DIGITS or is_noisy(audio))
        )

    def _is_whole_code(self, text: str) -> bool:
        return len(digits_in(text)) == self._hints.expecting.digits

    def _first_fits_better(self) -> bool:
        """It found more of the agent's own words, and no other word that the second did not."""
        own = {word for phrase in favoured_phrases(self._hints) for word in phrase.lower().split()}

        def content(reading: WhisperTranscription) -> set[str]:
            return {word.text for word in reading.heard[1:]} - FUNCTION_WORDS

        first, second = content(self._first), content(self._second)
        return len(first & own) > len(second & own) and first - own < second - own


def is_noisy(audio: Samples) -> bool:
    energies = np.square(audio[: len(audio) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)
    return bool(energies.max() < 10 ** (CLEAR_DB / 10) * np.quantile(energies, 0.05))
