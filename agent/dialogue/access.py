"""Whether a tool must wait for the person to be verified."""

from agent.dialogue.state import Situation
from agent.tools.decorator import Tool


def must_verify(tool: Tool, situation: Situation, *, behind_gate: bool, complete: bool) -> bool:
    """`behind_gate`: it has turned out to need what is withheld. `complete`: it has all of its arguments."""
    runs_own_code = complete or bool(tool.choices or tool.prepare)
    if tool.confidence is None:
        return not situation.verified and (behind_gate or (tool.verified and runs_own_code))
    # Anyone may change what they have made in this very conversation, if they pick it.
    may_be_own = bool(tool.choices) and not situation.verified and not situation.kinds_made.isdisjoint(tool.records)
    return tool.name not in situation.admitted and (behind_gate or (runs_own_code and not may_be_own))
