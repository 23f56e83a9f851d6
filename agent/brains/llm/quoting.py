"""Putting outside text in a prompt so that it cannot leave its block, or its message.

Servers such as llama.cpp and vLLM read `<|im_end|>` or `[INST]` inside a message as the chat template's own marker.
"""

import re
from typing import Any

_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e007f\ud800-\udfff]"
)
_OPENS_A_TAG = re.compile(r"[<\ufe64\uff1c](?! ?=? ?[£$€]?\d)")
_OPENS_A_MARKER = re.compile(r"\[(?=/?(?:INST|ARGS|THINK|[A-Z]+_[A-Z_]+)\])")


def inert(text: str) -> str:
    """Comparisons, as in "<5 kg", stay as they are."""
    return _OPENS_A_MARKER.sub("&#91;", _OPENS_A_TAG.sub("&lt;", _INVISIBLE.sub("", text)))


def inert_values(value: Any) -> Any:
    """For a tool call's arguments."""
    if isinstance(value, dict):
        return {inert(str(name)): inert_values(each) for name, each in value.items()}
    if isinstance(value, list):
        return [inert_values(each) for each in value]
    return inert(value) if isinstance(value, str) else value


def block(tag: str, text: str) -> str:
    return f"<{tag}>\n{inert(text)}\n</{tag}>"
