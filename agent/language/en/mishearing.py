"""What spelled letters and digits may have been, when a speech recogniser wrote them.

A weight says how well a reading explains what was written, from 1 (exactly) down to 0.
"""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from heapq import nlargest
from itertools import permutations

from agent.language.en.digits import REPEATS, SOUND_ALIKES
from agent.language.en.spelling import LETTERS, RADIO_ALPHABET, spelled_words
from agent.language.en.words import FUNCTION_WORDS

Weights = dict[str, float]

_MOST_WORDS = 40
_KEPT = 80
_NEGLIGIBLE = 0.002

_SOUNDS_NEARLY_LIKE = {
    "a": "hey hay", "b": "me", "c": "she say", "d": "the day", "e": "he", "f": "if of off", "g": "jeez geez",
    "h": "age page each hate", "i": "hi high", "k": "okay ok", "l": "al i'll he'll hell hello elle all", "m": "am i'm",
    "n": "and an in end then", "o": "owe", "q": "cute cube", "r": "ah our or ar", "s": "as ask ass yes is", "u": "your",
    "v": "we", "x": "eggs axe", "y": "white wife while", "z": "said zedd dead that set sad",
    "0": "nought naught nil", "1": "want", "2": "do", "4": "full fall fo floor", "5": "fine size hive",
    "6": "sick sics", "8": "eat it hate", "9": "nein mine",
    "kt": "katie", "ng": "angie", "le": "ellie", "ed": "edie", "ez": "easy", "sa": "essay", "sx": "essex", "ne": "any",
    "nr": "henna", "qt": "cutie", "cd": "seedy", "mt": "empty", "ln": "ellen", "ls": "else",
}  # fmt: skip
_CONFUSED = (
    ("bdeptgvc", 0.03), ("fs", 0.1), ("sx", 0.05), ("mn", 0.1), ("a8h", 0.1), ("ae", 0.05), ("e8", 0.03), ("jg", 0.03),
    ("ajk", 0.02), ("q2", 0.1), ("ir", 0.05), ("ar", 0.03), ("iy", 0.05), ("z7", 0.02), ("z6", 0.02),
)  # fmt: skip
# "Oh" is both. "Five" is written as a Roman numeral, and a British "L" ends as "oh" does.
_WRITTEN_FOR = {"o": {"0": 0.9, "l": 0.15}, "0": {"o": 0.5}, "v": {"5": 0.7}}
_SMALL_TALK = (
    "yes yeah yep sure ok okay hi hello hey oh ah er well so right it's its that's postcode post code zip thanks thank "
    "again said cheers"
)
_AROUND_A_CODE = frozenset(_SMALL_TALK.split())
_DAY = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:the )?\d\d?(?:st|nd|rd|th)\b")
_SPELLINGS_OF_A_SOUND = (
    ("ph", "f"), ("wh", "w"), ("ck|q|c(?![eihy])", "k"), ("c(?!h)|z", "s"), ("x", "ks"), ("(?<=.)y|ee|ie|ey", "i"),
    ("(?<=...)(?:e|'?s)$", ""), ("(?:er|ar|or)$", "a"), (r"(.)\1", r"\1"),
)  # fmt: skip


def spellings_heard(text: str, longest: int) -> Weights:
    """The likeliest runs of up to `longest` letters and digits that the words stand for."""
    words = spelled_words(re.sub(r"[&+]", " and ", text))
    if not any(map(_is_plainly_spelled, words[-_MOST_WORDS:])):
        return {}
    words = re.findall(r"\d+|[a-z][a-z']*", _DAY.sub("someday", " ".join(words)))[-_MOST_WORDS:]
    readings = [_readings(word) for word in words]
    reached: list[Weights] = [defaultdict(float) for _ in range(len(words) + 1)]
    heard: Weights = defaultdict(float)
    for at in range(len(words) + 1):
        reached[at][""] = _left_out(words[:at][::-1], readings[:at][::-1])
        left_out = _left_out(words[at:], readings[at:])
        steps = _steps(words, readings, at) if at < len(words) else []
        for run, weight in nlargest(_KEPT, reached[at].items(), key=lambda item: item[1]):
            heard[run] = max(heard[run], weight * left_out)
            for length, piece, fit in steps:
                # A recogniser often writes a drawn-out letter twice.
                for longer, product in ((run + piece, weight * fit), (run[:-1] + piece, weight * fit * 0.35)):
                    if len(longer) <= longest and product > _NEGLIGIBLE:
                        reached[at + length][longer] = max(reached[at + length][longer], product)
                    if not (run and piece[:1] == run[-1]):
                        break
    return {run.upper(): weight for run, weight in heard.items() if run and weight > _NEGLIGIBLE}


def _steps(words: list[str], readings: list[Weights], at: int) -> list[tuple[int, str, float]]:
    """Ways to go on from a word: how many words are used, what they stand for, and the weight."""
    steps = [(1, piece, fit) for piece, fit in readings[at].items()]
    following = words[at + 1 : at + 3]
    if following and (times := REPEATS.get(words[at])):
        steps += [(2, piece[0] * times + piece[1:], fit) for piece, fit in readings[at + 1].items() if piece]
    if len(following) == 2 and following[0] in ("for", "4", "the", "like") and len(example := following[1]) > 3:
        # In "S for Freddy" the longer word is the better heard.
        fit = readings[at].get(example[0], 0)
        if fit or example not in RADIO_ALPHABET:
            steps.append((3, example[0], 1 if fit > 0.02 else 0.2))
    return steps


def _left_out(words: list[str], readings: list[Weights]) -> float:
    """The weight of ignoring the words on one side of a code, nearest first. Only ordinary words set a code apart."""
    weight = 1.0
    in_a_sentence = False
    for word, reading in zip(words, readings, strict=True):
        if word in _AROUND_A_CODE or (word in FUNCTION_WORDS and len(word) > 1):
            weight *= 0.6 if word in _NEAR or word in LETTERS else 1
            in_a_sentence = True
        elif _is_spelled(word):
            weight *= reading[""]
        else:
            return 0.8 if in_a_sentence and weight > 0.2 else weight * 0.3
        if word in ("postcode", "code", "zip") or weight < _NEGLIGIBLE:
            break
    return weight


def _is_plainly_spelled(word: str) -> bool:
    """Without one such word, "be 12 people in" is part of a sentence."""
    letters = re.fullmatch(r"[a-z]{1,2}|[a-z]{1,2}\d\w*|\d+(?!st|nd|rd|th|[ap]m)[a-z]+", word)
    ordinary = word in FUNCTION_WORDS | _AROUND_A_CODE and word not in ("d", "m", "s", "t")
    return word in RADIO_ALPHABET or word.removesuffix("s") in RADIO_ALPHABET or bool(letters and not ordinary)


def _is_spelled(word: str) -> bool:
    return len(word) < 4 or word.isdigit() or word in LETTERS or word in _NEAR or word in SOUND_ALIKES


def _readings(word: str) -> Weights:
    """With "" for a word that stands for nothing."""
    if word in RADIO_ALPHABET:
        return {RADIO_ALPHABET[word]: 1, "": 0.005}
    sounds: Weights = dict.fromkeys(_NEAR.get(word, ()), 0.6)
    if same := LETTERS.get(word) or SOUND_ALIKES.get(word):
        sounds[same] = 0.9
    if word.isdigit() or len(word) == 1:
        sounds[word] = 1
    elif len(word) <= 3 or not re.search("[aeiouy]", word):
        sounds[word.replace("'", "")] = 0.3 if sounds or word in FUNCTION_WORDS else 1 if len(word) == 2 else 0.6
    elif not sounds and word not in FUNCTION_WORDS | _AROUND_A_CODE:
        # People make up their own alphabets, as in "zebra".
        return {word[0]: 0.35, "": 0.12} | _radio_words_like(word)
    readings = dict(sounds)
    for piece, weight in sounds.items():
        for place, written in enumerate(piece[:4]):
            for said, fit in _SAID_FOR.get(written, {}).items():
                other = piece[:place] + said + piece[place + 1 :]
                readings[other] = max(readings.get(other, 0), weight * fit)
    # The vowel of a letter's name is often written as one more letter: "J, a, L".
    readings[""] = 0.12 if word in ("a", "e", "i") or not (word.isdigit() or len(word) < 3) else 0.03
    return readings


def _radio_words_like(word: str) -> Weights:
    matcher = SequenceMatcher(b=_sound_of(word), autojunk=False)
    alike: Weights = {}
    for sound, letter in _RADIO_SOUNDS.items():
        matcher.set_seq1(sound)
        if matcher.real_quick_ratio() >= 0.6 and matcher.quick_ratio() >= 0.6 and (ratio := matcher.ratio()) >= 0.6:
            alike[letter] = max(alike.get(letter, 0), ratio**2, 0.6 * (letter == word[0]))
    return alike


def _sound_of(word: str) -> str:
    for spelling, sound in _SPELLINGS_OF_A_SOUND:
        word = re.sub(spelling, sound, word)
    return word


def _said_for() -> dict[str, Weights]:
    table: dict[str, Weights] = defaultdict(dict)
    for group, weight in _CONFUSED:
        for written, said in permutations(group, 2):
            table[written][said] = weight
    return {written: table[written] | _WRITTEN_FOR.get(written, {}) for written in {*table, *_WRITTEN_FOR}}


_SAID_FOR = _said_for()
_RADIO_SOUNDS = {_sound_of(word): letter for word, letter in RADIO_ALPHABET.items()}
_NEAR = {
    word: [piece for piece, alike in _SOUNDS_NEARLY_LIKE.items() if word in alike.split()]
    for word in " ".join(_SOUNDS_NEARLY_LIKE.values()).split()
}
