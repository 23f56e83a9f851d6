"""`sameline bench codes`: six digits, read out with pauses, beside stock Whisper on the same audio."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from bench.harness.agents import CODE_REQUEST, write_code_agent
from bench.harness.corpus import Clip
from bench.harness.report import Report
from bench.harness.targets import Rig, Transport
from bench.voice.exchanges import hear_greeting, say_and_await_reply
from bench.voice.recogniser_prompt import recogniser_prompt
from bench.voice.stock_whisper import PROMPTED, STOCK, stock_transcripts
from sameline.testing.callers.audio import Audio, duration_s, read_audio, silence
from sameline.testing.callers.voice import CallerVoice
from sameline.testing.errors import BenchError
from sameline.testing.progress import work_through

LENGTH = 6
DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

Speaker = Mapping[str, Sequence[Audio]]
"""One person's takes of each digit."""


Share = Literal["all", "tuning", "held-out"]


@dataclass(frozen=True)
class Pace:
    pauses_ms: tuple[int, int]
    """The shortest and longest between two digits."""
    halfway_ms: int | None = None
    """The pause between two groups of three."""

    def __str__(self) -> str:
        groups = f", and {self.halfway_ms} ms between two groups" if self.halfway_ms else ""
        return f"with pauses of {self.pauses_ms[0]} to {self.pauses_ms[1]} ms{groups}"


@dataclass(frozen=True)
class CodeAttempt:
    code: str
    right: bool
    cut_off: bool


async def codes(
    rig: Rig,
    folder: Path | None,
    count: int,
    pace: Pace,
    share: Share,
    transport: Transport,
    calls: int,
    seed: int,
    stock: bool,
    cache: Path | None,
) -> Report:
    voice = CallerVoice()
    synthetic = folder is None
    speakers = read_speakers(folder) if folder else [{str(n): [voice.say(name)] for n, name in enumerate(DIGIT_NAMES)}]
    if not (speakers := [each for at, each in enumerate(speakers) if share in ("all", _share_of(at))]):
        raise BenchError("Every third speaker is held out, so that needs the digits of at least three.")
    clips = splice_codes(speakers, count, pace, seed)
    request = voice.say(CODE_REQUEST)
    received = rig.scratch / "received.txt"
    received.touch()

    agent = write_code_agent(rig.scratch / "agent", received)
    prompt = await recogniser_prompt(rig, agent, clips[0].audio, after=(request, CODE_REQUEST))
    async with rig.gateway(agent, transport) as target:

        async def give(clip: Clip) -> bool:
            async with target.new_call() as call:
                await hear_greeting(call)
                await call.ask(request, quiet_s=0.6)
                return await say_and_await_reply(call, clip)

        cut_offs = await work_through("sameline", clips, [give] * calls)

    got = received.read_text().split()
    attempts = [CodeAttempt(clip.name, clip.name in got, cut) for clip, cut in zip(clips, cut_offs, strict=True)]
    scores: list[tuple[str, int, int | None]] = [
        (f"sameline, {transport}", sum(attempt.right for attempt in attempts), sum(cut_offs))
    ]
    for name, its_prompt in ((PROMPTED, prompt), (STOCK, "")) if stock else ():
        heard = await stock_transcripts(rig, [clip.audio for clip in clips], cache, its_prompt)
        scores.append((name, sum(digits_in(text) == clip.name for clip, text in zip(clips, heard, strict=True)), None))
    rows = [
        {"target": name, "codes": count, "right": right, "right_percent": round(100 * right / count, 1), "cut_off": cut}
        for name, right, cut in scores
    ]
    source = "digits made by synthesis, since no folder was given" if synthetic else f"{len(speakers)} speakers' digits"
    title = f"Six-digit codes from {source}, {pace}"
    notes = ["Stock Whisper is given each code whole, so no pause can cut it off.", f"The prompt: {prompt}"]
    wrong = sorted(set(got) - {clip.name for clip in clips})
    return Report(title, rows, notes, {"prompt": prompt, "attempts": attempts, "wrong_codes_received": wrong})


def _share_of(place: int) -> Share:
    return "held-out" if place % 3 == 2 else "tuning"


def read_speakers(folder: Path) -> list[Speaker]:
    """From files named DIGIT_SPEAKER_TAKE.wav. Only those who say all ten digits."""
    speakers: dict[str, dict[str, list[Audio]]] = {}
    for path in sorted(folder.glob("[0-9]_*_*.[wW][aA][vV]")):
        speaker = speakers.setdefault(path.stem[2:].rpartition("_")[0], {})
        speaker.setdefault(path.name[0], []).append(read_audio(path))
    if not (complete := [takes for takes in speakers.values() if len(takes) == len(DIGIT_NAMES)]):
        raise BenchError(f"{folder} needs all ten digits from one speaker, in files named like 7_speaker_0.wav.")
    return list(complete)


def splice_codes(speakers: Sequence[Speaker], count: int, pace: Pace, seed: int) -> list[Clip]:
    """Different random codes, each in one speaker's voice and named for its digits."""
    chance, clips = random.Random(seed), []
    for index, number in enumerate(chance.sample(range(10**LENGTH), count)):
        code, speaker = f"{number:0{LENGTH}}", speakers[index % len(speakers)]
        parts = []
        for at, digit in enumerate(code, 1):
            take, pause_ms = chance.choice(speaker[digit]), chance.uniform(*pace.pauses_ms)
            parts += [take, silence((pace.halfway_ms if pace.halfway_ms and 2 * at == LENGTH else pause_ms) / 1000)]
        audio = np.concatenate(parts[:-1])
        clips.append(Clip(code, audio, duration_s(audio)))
    return clips


def digits_in(transcript: str) -> str:
    """Generous to stock Whisper: a word that sounds like a digit is that digit, and other words are passed over."""
    alike = {"oh": "0", "o": "0", "won": "1", "to": "2", "too": "2", "for": "4", "ate": "8"}
    names = {name: str(digit) for digit, name in enumerate(DIGIT_NAMES)} | alike
    return "".join(
        word if word.isdigit() else names.get(word, "") for word in re.findall(r"\d|[a-z]+", transcript.lower())
    )
