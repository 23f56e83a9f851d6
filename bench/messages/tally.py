"""Counting what became of each message, from what the provider received and what the tool wrote down."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

REQUEST = "Please log my request"
CUT_OFF = "can't tell whether it went through"


@dataclass(frozen=True)
class Message:
    number: int
    sender: str

    @property
    def id(self) -> str:
        return f"m{self.number}"

    @property
    def text(self) -> str:
        return f"{REQUEST} {self.id}"


@dataclass(frozen=True)
class Delivered:
    id: str
    to: str
    text: str
    answers: Sequence[str]
    at: float


def message_ids(text: str) -> list[str]:
    return re.findall(r"\bm\d+\b", text)


def tally(
    messages: Sequence[Message], delivered: Sequence[Delivered], tool_log: str, llm_says: str | None = None
) -> dict[str, int]:
    """An answer reaches the sender, and names the message, owns up to a fault or is the LLM's, if there is one."""
    senders = {message.id: message.sender for message in messages}
    copies = [reply for reply in delivered if senders.keys() & set(reply.answers)]
    replies = list({reply.id: reply for reply in copies}.values())
    answers = [(each, reply) for reply in replies for each in reply.answers if senders.get(each) == reply.to]
    done = Counter(each for each, reply in answers if each in message_ids(reply.text))
    done.update(each for each, reply in answers if llm_says and llm_says in reply.text)
    cut_off = Counter(each for each, reply in answers if CUT_OFF in reply.text)
    runs = Counter(each for each in message_ids(tool_log) if each in senders)
    latest: dict[str, int] = {}
    out_of_order = 0
    for each, reply in answers:
        out_of_order += int(each[1:]) < latest.get(reply.to, 0)
        latest[reply.to] = int(each[1:])
    return {
        "messages": len(messages),
        "replies": len(replies),
        "unanswered": len(senders.keys() - done.keys() - cut_off.keys()),
        "answered_twice": sum(times > 1 for times in (done + cut_off).values()),
        "out_of_order": out_of_order,
        "tool_ran_for": len(runs),
        "tool_ran_twice": sum(times > 1 for times in runs.values()),
        "told_of_cut_off": len(cut_off),
        "of_which_tool_had_run": len(cut_off.keys() & runs.keys()),
        "replies_sent_twice": len(copies) - len(replies),
    }
