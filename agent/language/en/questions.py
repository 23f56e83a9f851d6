"""What kind of answer an LLM's question invites, as a hint for speech recognition and turn-taking."""

import re

from agent.reply import Answer
from memory.text.figures import plain

_KINDS = [
    (Answer.SPELLING, r"\b(?:post ?code|zip code|e-?mail address|your e-?mail|spell)\b"),
    (Answer.DIGITS, r"\b(?:(?:phone|mobile|contact|order|account|your) number|reference|code)\b"),
    (Answer.NAME, r"\byour (?:\w+ )?name\b|\bwho am i speaking\b"),
    (Answer.NUMBER, r"\bhow many\b"),
    (Answer.DATE, r"\b(?:what|which) (?:\w+ )?(?:day|date|time)\b|^when\b"),
    (Answer.OPEN, r"\b(?:what|which|how|why|where|who|or|anything|tell me)\b"),
    (Answer.YES_NO, r"(?:^|, )(?:is|are|was|do|does|did|would|will|shall|should|can|may|have|has)\b"),
]
_LAST_QUESTION_CHARACTERS = 200
_REQUEST = re.compile(
    r"\b(?:tell me|let me know|give me|send me|please (?:provide|give|share|confirm|specify|choose|say))\b"
)


def invites_an_answer(reply: str) -> bool:
    """A question may be followed by a remark, or be put as a request, and is still waiting for its answer."""
    ending = plain(reply)[-_LAST_QUESTION_CHARACTERS:]
    return "?" in ending or bool(_REQUEST.search(ending))


def answer_invited(reply: str) -> Answer:
    """By the question that `reply` ends on. `OPEN` if it ends on none."""
    last = re.split(r"[.!?] ", plain(reply))[-1]
    invited = (answer for answer, pattern in _KINDS if re.search(pattern, last))
    return next(invited, Answer.OPEN) if last.endswith("?") else Answer.OPEN
