"""The sound of fixed phrases, kept. Nothing personal ever is."""

from collections import OrderedDict
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

import numpy as np

from gateway.voice.runtime.protocols import AUDIBLE, Piece, Sound, Voice
from gateway.voice.runtime.scheduler import Need

MAX_BYTES = 32 * 2**20
"""About six minutes of speech."""


class PhraseCache:
    """For one voice. What has gone unused longest makes room."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Piece, list[Sound]] = OrderedDict()

    def get(self, piece: Piece) -> list[Sound] | None:
        if piece in self._kept:
            self._kept.move_to_end(piece)
        return self._kept.get(piece)

    def offer(self, piece: Piece, sounds: list[Sound]) -> None:
        if piece.fixed and any(np.any(np.abs(sound.samples) > AUDIBLE) for sound in sounds):
            self._kept[piece] = sounds
            while sum(sound.samples.nbytes for kept in self._kept.values() for sound in kept) > MAX_BYTES:
                self._kept.popitem(last=False)


@dataclass(frozen=True)
class CachedVoice:
    voice: Voice
    cache: PhraseCache

    @property
    def joins_mid_clause(self) -> bool:
        return self.voice.joins_mid_clause

    async def speak(self, piece: Piece, need: Need) -> AsyncGenerator[Sound, None]:
        if kept := self.cache.get(piece):
            for sound in kept:
                yield sound
            return
        made = []
        async with aclosing(self.voice.speak(piece, need)) as sounds:
            async for sound in sounds:
                made.append(sound)
                yield sound
        self.cache.offer(piece, made)
