"""The yardstick for hearing: what stock Whisper makes of the same audio, without the gateway's prompt and with it."""

import asyncio
import hashlib
from collections.abc import Sequence
from pathlib import Path

import faster_whisper

from bench.harness.targets import Rig
from sameline.testing.callers.audio import Audio, decode_ulaw, encode_ulaw
from sameline.testing.progress import work_through

STOCK, PROMPTED = "stock Whisper", "stock Whisper, same prompt"


async def stock_transcripts(rig: Rig, sounds: Sequence[Audio], cache: Path | None, prompt: str = "") -> list[str]:
    """The audio first goes through G.711, as ours does.

    A cached transcript is of the same audio, prompt, model and library.
    """
    cache = cache or rig.scratch
    cache.mkdir(parents=True, exist_ok=True)
    weights = await asyncio.to_thread(Path(rig.models["whisper"], "model.bin").read_bytes)
    maker = hashlib.sha256(weights).digest() + faster_whisper.__version__.encode() + prompt.encode()

    def transcribe(sound: Audio) -> str:
        on_the_wire = encode_ulaw(sound)
        kept = cache / f"{hashlib.sha256(maker + on_the_wire).hexdigest()}.txt"
        if not kept.exists():
            kept.write_text(rig.whisper.stock(decode_ulaw(on_the_wire), prompt), "utf-8")
        return kept.read_text("utf-8")

    label = PROMPTED if prompt else STOCK
    return await work_through(label, sounds, [lambda sound: asyncio.to_thread(transcribe, sound)])
