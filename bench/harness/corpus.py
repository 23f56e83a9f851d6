"""Recorded orders: a folder of recordings with a manifest, or a set made by synthesis."""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from sameline.testing.callers.audio import Audio, duration_s, read_audio, silence
from sameline.testing.callers.voice import CallerVoice
from sameline.testing.errors import BenchError

T = TypeVar("T")
Menu = dict[str, list[str]]

PARTS = {"held-out": (2,), "tuning": (0, 1)}
"""Of each three clips in the manifest, the places that a part takes."""

SYNTHETIC_MENU: Menu = {
    "dish": ["tomato soup", "cheese sandwich", "green salad", "baked potato", "mushroom pie", "vegetable curry"],
    "portion": ["small", "regular", "large"],
    "side": ["chips", "garlic bread", "brown rice", "coleslaw"],
}
SYNTHETIC_OPENINGS = ["Can I have a", "I would like a", "Could you make me a", "I'll take a"]


@dataclass(frozen=True)
class Clip:
    name: str
    audio: Audio
    speech_end_s: float
    slots: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    description: str
    clips: list[Clip]
    menu: Menu


class ManifestEntry(BaseModel):
    file: str
    speech_end_s: float = Field(gt=0)
    slots: dict[str, str] = {}


def load_corpus(folder: Path | None, limit: int, part: str = "") -> Corpus:
    """The first `limit` clips of the folder, or of one of its `PARTS`. With no folder, that many by synthesis."""
    if folder is None:
        return _synthesise(limit)
    entries = _read_json(folder / "manifest.json", TypeAdapter(list[ManifestEntry]))
    source = folder.resolve().name
    if part:
        entries = [entry for place, entry in enumerate(entries) if place % 3 in PARTS[part]]
        source = f"the {part} part of {source}"
    if not entries:
        raise BenchError(f"{folder / 'manifest.json'} lists no recordings{f' in its {part} part' if part else ''}.")
    menu_file = folder / "slot_values.json"
    menu = _read_json(menu_file, TypeAdapter(Menu)) if menu_file.exists() else {}
    clips = [_read_clip(folder, entry) for entry in entries[:limit]]
    return Corpus(f"{len(clips)} recordings from {source}", clips, menu)


def _read_json(path: Path, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(path.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise BenchError(f"Could not read {path}: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise BenchError(f"{path}, at {list(first['loc'])}: {first['msg']}.") from error


def _read_clip(folder: Path, entry: ManifestEntry) -> Clip:
    audio = read_audio(folder / entry.file)
    if entry.speech_end_s > duration_s(audio) + 0.05:
        raise BenchError(f"{entry.file} lasts {duration_s(audio):.2f} s, but its speech_end_s is {entry.speech_end_s}.")
    return Clip(entry.file, audio, entry.speech_end_s, entry.slots)


def _synthesise(count: int) -> Corpus:
    voice, chance = CallerVoice(), random.Random(0)
    clips = []
    for number in range(count):
        slots = {name: chance.choice(values) for name, values in SYNTHETIC_MENU.items()}
        speech = voice.say(
            f"{chance.choice(SYNTHETIC_OPENINGS)} {slots['portion']} {slots['dish']} with {slots['side']}."
        )
        audio = np.concatenate([silence(0.1), speech])
        clips.append(Clip(f"synthetic-{number}", audio, duration_s(audio), slots))
    description = f"{count} clips made by synthesis, since no corpus was given (easier than real speech)"
    return Corpus(description, clips, SYNTHETIC_MENU)
