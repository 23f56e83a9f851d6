"""Writes whose reply was cut off. Each later reply begins with how they ended, until the customer has heard it."""

from collections.abc import Mapping

from agent.brains.protocol import Exchange
from agent.knowledge.passage import sentences
from agent.tools.decorator import Tool
from agent.write_keys import WriteKeys
from gateway.conversation.turn import LiveTurn

MAX_RETELLINGS = 2
"""Someone who talks over a result this many times more is taken to have heard enough of it."""


class UntoldWrites:
    def __init__(self, tools: Mapping[str, Tool], keys: WriteKeys) -> None:
        self._tools = tools
        self._keys = keys
        self._retellings = 0
        self.requests: list[Exchange] = []
        """The customer's words, each with the one call that they led to."""

    def note(self, turn: LiveTurn, heard: str | None) -> None:
        """At the end of each turn. `heard` is the part of the reply that was played, if it was cut short."""
        context = turn.context
        retold = [] if context.stopped_by == "urgent" else list(turn.responder.untold)
        told = retold + [
            Exchange(context.text, "", (call,))
            for call in context.calls
            if call.status in ("done", "failed", "unknown") and self._tools[call.name].writes
            if all(old.calls != (call,) for old in retold)
        ]
        self.requests = [request for request in self.requests if request not in retold]
        cut_off = bool(told) and heard is not None and (not turn.whole or _misses_a_statement(turn.text, heard))
        self._retellings = self._retellings + 1 if retold and cut_off else 0
        if cut_off and self._retellings < MAX_RETELLINGS:
            self.requests += told
            return
        for request in told:
            # One that ends in the gateway's own words is of unknown outcome, or lost its store in the middle.
            if not request.calls[0].final:
                self._keys.settle(request.calls[0])


def _misses_a_statement(reply: str, heard: str) -> bool:
    """A closing question may be talked over, and so may the last word before it."""
    statements = sentences(reply)
    while statements and statements[-1].endswith("?"):
        statements.pop()
    return len(" ".join(statements).split()) - len(heard.split()) > 1
