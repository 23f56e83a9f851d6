"""Cutting a reply, as it streams in, into pieces to synthesise: a short one first, and then long ones."""

import re
from collections.abc import Callable, Collection, Iterable

from gateway.voice.runtime.protocols import Piece
from gateway.voice.tts.english import short_forms
from gateway.voice.turn_taking.end_of_turn import LEADS_ON, words_of
from memory.text.locales import MONTHS

SHORTEST_PIECE = 8
"""In characters. Its sound must last until the next piece is ready."""
LONGEST_PIECE_WORDS = 12
LONGEST_WORD = 200
CONTEXT_WORDS = 2
READ_TOGETHER_WORDS = 3
"""How far to either side a word can change the way that another is said."""

_WORD = re.compile(rf"\s*\S{{1,{LONGEST_WORD}}}\s*")
_ANY_DIGITS = " 2045 11"
"""Stands in for text that has yet to come, so that "sort code" is not parted from a number that may follow."""
_WEAK = LEADS_ON | {"is", "are", "was", "be", "will", "can", "on", "as", "that", "this", "you", "you're", "have", "has"}


def sentences_of(texts: Iterable[str]) -> frozenset[str]:
    sentences = set()
    for text in texts:
        words = _WORD.findall(text)
        while words:
            count = _sentence_length(words) or len(words)
            sentences.add("".join(words[:count]).strip())
            del words[:count]
    return frozenset(sentences)


def _sentence_length(words: list[str]) -> int | None:
    for count, word in enumerate(words, 1):
        bare = word.strip().rstrip("\"')*_”")
        list_number = count == 1 and bare[:-1].isdigit() and len(bare) == 2
        if "\n" in word.lstrip() or (
            bare.endswith((".", "?", "!", "。", "？", "！")) and not list_number and not _leads_on(words, count)
        ):
            return count
    return None


def _leads_on(words: list[str], count: int) -> bool:
    """The full stop after so many words is only an abbreviation's, or may yet turn out to be."""
    word, following = words[count - 1].strip(), "".join(words[count : count + 1])
    if not short_forms.MAY_LEAD_ON.fullmatch(word):
        return bool(short_forms.LEADS_ON.fullmatch(word))
    if word.lower() == "no." and (following or count == 1):
        return following[:1].isdigit()
    return not following[:1].isupper() or following[:2].isupper()


class Splitter:
    def __init__(self, say: Callable[[str], str], fixed_sentences: Collection[str], mid_clause: bool) -> None:
        self._say = say
        self._fixed_sentences = fixed_sentences
        self._mid_clause = mid_clause
        self._text = ""
        self._sentence_so_far = ""
        self._before = ""
        self._first = True
        self.ended = False

    @property
    def empty(self) -> bool:
        return not self._text.strip()

    def add(self, text: str) -> None:
        self._text += text

    def take(self, hurry: bool, stalled: bool = False) -> Piece | None:
        """The next piece, if there is one yet. In a `hurry`, any will do. `stalled`: no text has come for a while."""
        words = _WORD.findall(self._text[:2000])
        settled = self.ended or (stalled and re.search(r"[^\W\d][.?!]$", self._text))
        if words and not settled and not words[-1][-1].isspace():
            words.pop()
        sentence = _sentence_length(words) or (len(words) if self.ended else None)
        words = words[:sentence]
        if not words:
            return None
        fixed = bool(sentence) and (self._sentence_so_far + "".join(words)).strip() in self._fixed_sentences
        # A fixed sentence is cut the same way wherever it stands, so that its sound is found again.
        opening = not self._sentence_so_far if fixed else self._first
        count = self._count(words, bool(sentence), opening, hurry)
        return self._cut("".join(words[:count]), count == sentence, fixed) if count else None

    def _count(self, words: list[str], whole: bool, opening: bool, hurry: bool) -> int:
        if whole and len(words) <= (3 if opening else LONGEST_PIECE_WORDS):
            return len(words)
        clauses = [at for at in range(1, len(words)) if words[at - 1].rstrip().endswith((",", ";", ":"))]
        places = range(1, min(len(words), 2 * LONGEST_PIECE_WORDS))
        if not self._mid_clause:
            best = clauses if (opening or not whole) and hurry else []
        elif opening:
            best = [*(at for at in clauses if at <= 3), *places]
        elif not hurry and len(words) <= LONGEST_PIECE_WORDS:
            return 0
        else:
            fitting = places[:LONGEST_PIECE_WORDS][::-1]
            best = [*(at for at in fitting if at in clauses and at > 3), *fitting, *places[LONGEST_PIECE_WORDS:]]
        return next((at for at in best if at in places and self._can_cut(words, at)), len(words) * whole)

    def _can_cut(self, words: list[str], at: int) -> bool:
        """Not after a weak word, which alone would be stressed, nor inside a price, date, number or link."""
        head, last, following = "".join(words[:at]), words[at - 1].strip(), words[at].strip()
        if len(head.strip()) < SHORTEST_PIECE or head.count("[") > head.count("]") or last.endswith("."):
            return False
        if short_forms.MAY_LEAD_ON.fullmatch(following):
            return False
        if not any(map(str.isalnum, last)) or not any(map(str.isalnum, following)):
            return False
        if last[-1].isalpha() and words_of(last)[-1] in _WEAK:
            return False
        if re.search(r"\d", following) and (re.search(r"\d", last) or last[:3] in (month[:3] for month in MONTHS)):
            return False
        if re.search(r"\d", last) and following == "of":
            return False
        left, right = "".join(words[:at][-READ_TOGETHER_WORDS:]), "".join(words[at : at + READ_TOGETHER_WORDS])
        unfinished = not self.ended and len(words) - at < READ_TOGETHER_WORDS
        rights = [right, right + _ANY_DIGITS] if unfinished else [right]
        return all(f"{self._say(left)} {self._say(each)}" == self._say(left + each) for each in rights)

    def _cut(self, written: str, ends_sentence: bool, fixed: bool) -> Piece:
        piece = Piece(written, self._say(written), self._before, ends_sentence, fixed)
        self._text = self._text[len(written) :]
        self._sentence_so_far = "" if ends_sentence else self._sentence_so_far + written
        self._before = "" if ends_sentence else " ".join(piece.spoken.split()[-CONTEXT_WORDS:])
        self._first = self._first and not piece.spoken
        return piece
