"""What an answer does, apart from any value that it gives: agree, refuse, or step out of the question."""

from dataclasses import dataclass

from agent.language.en.small_talk import Talk
from agent.language.en.yes_no import yes_or_no
from agent.understanding.models import SmallModels


@dataclass(frozen=True)
class Verdict:
    answer: bool | None
    """None unless it is clear. Doubt is never a yes."""
    rest: str = ""
    """A question or a new request that came with it, in the customer's words."""


class ReplyReader:
    def __init__(self, models: SmallModels) -> None:
        """Blocks."""
        self._models = models

    async def verdict(self, text: str) -> Verdict:
        """Of an answer to a read-back or an offer."""
        return Verdict(yes_or_no(text))

    async def repair(self, text: str) -> Talk | None:
        """If the whole of `text` is about the exchange itself: `WAIT`, `REPEAT`, `EXPLAIN`, `CANCEL` or `THERE`."""
        return None
