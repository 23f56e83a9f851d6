"""Keeping what a model wrote for machines from the customer: reasoning, calls written out, JSON and markers.

Text is held back only while it could be the start of one of these, so a reply still streams.
"""

import json
import re
from collections.abc import Collection

from agent.tools.arguments import in_words

_HIDDEN_TAGS = re.compile(
    r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratchpad|plan|inner_monologue"
    r"|situation|memory|knowledge|tool_(?:response|result|output)s?|tools|schema)",
    re.IGNORECASE,
)
_CALL_TAGS = re.compile(r"(?:\w+:)?(?:(?:tool|function)(?:[_-]?(?:calls?|use|code))?|invoke)", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([A-Za-z_][\w-]*(?::[A-Za-z_]+)?)(?:[ =][^<>]*)?(/?)>")
_TAG_SO_FAR = re.compile(r"</?(?:[A-Za-z_][\w:-]{0,40}(?:[ =][^<>\n]{0,120})?/?|[|｜][^<>]{0,40})?")
_TOKEN = re.compile(r"<[|｜]([^<>]{1,40}?)[|｜]?>")
_MARKER = re.compile(r"\[(/?)(THINK|INST|ARGS|[A-Z]+_[A-Z_]+)\]")
_JSON = re.compile(r"(?:\[\s*)*\{\s*(?:[\"'}]|\w+\s*:)|\[\s*(?:\"[^\"]*\"\s*[,\]]|\])")
_JSON_SO_FAR = re.compile(r"(?:\[\s*){0,4}(?:\{\s*\w{0,40}\s*|\"[^\"]{0,80}\"?\s*)?|\[/?[A-Z_]{1,24}")
_A_CALL = re.compile(r"[\"'](?:arguments|parameters|args|function|tool\w*)[\"']\s*:")
_STRING_OR_BRACKET = re.compile(r"\"(?:[^\"\\]|\\.)*(?:\"|\\?\Z)|[\[\]{}()]", re.DOTALL)
_OPENING = re.compile(r"[<\[{`]|(?<![\w@/.-])[A-Za-z_][\w.-]*")
_LABELLED_LINE = re.compile(r"(?:Thought|Reasoning|Action(?: Input)?|Observation|Tool(?: call)?|Function(?: call)?): ")
_LABELS = ("Thought: ", "Reasoning: ", "Action Input: ", "Action: ", "Observation: ", "Tool call: ", "Tool: ")

_Cut = tuple[int, str] | None
"""How much of the text is dealt with, and what is said in its place. None if more must come first."""


def is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return bool(_JSON.match(text.lstrip()))


def without_reasoning(text: str) -> str:
    """For a whole text, which may itself be meant for a machine."""
    return re.sub(r"\A.*</think(?:ing)?>", "", text, flags=re.DOTALL).strip()


class MachineTextFilter:
    """For one response."""

    def __init__(self, tool_names: Collection[str] = ()) -> None:
        self._names = set(tool_names)
        self._written = {start + name: name for name in tool_names for start in ("", "functions.", "default_api.")}
        self._held = ""
        self._before = "\n"
        """The last character let through."""
        self._ended = False
        self.wrote_a_call = False

    def add(self, piece: str) -> str:
        """What may be said so far."""
        text, said = self._held + piece, ""
        while opening := _OPENING.search(text):
            said, text = said + text[: opening.start()], text[opening.start() :]
            self._before = said[-1:] or self._before
            if (cut := self._cut(text, opening.group())) is None:
                self._held = text
                return said
            said, text = said + cut[1], text[cut[0] :]
            if not cut[1] and (said[-1:] or self._before).isspace():
                text = text.lstrip(" ")
        self._held, self._before = "", (said + text)[-1:] or self._before
        return said + text

    def end(self) -> str:
        self._ended = True
        return self.add("")

    def _cut(self, text: str, opening: str) -> _Cut:
        if opening == "<":
            return self._tag(text)
        if opening in "[{":
            return self._bracket(text)
        if opening == "`":
            return self._backtick(text)
        return self._word(text, opening)

    def _tag(self, text: str) -> _Cut:
        if token := _TOKEN.match(text):
            return self._token(text, token)
        if not (tag := _TAG.match(text)):
            unfinished = _TAG_SO_FAR.fullmatch(text)
            return self._wait(len(text), "" if len(text) > 1 else text) if unfinished else (1, "<")
        closes, name, empty = tag.groups()
        is_call = bool(_CALL_TAGS.fullmatch(name)) or name in self._names
        self.wrote_a_call |= is_call and not closes
        if closes or empty or tag.group().endswith("/>") or not (is_call or _HIDDEN_TAGS.fullmatch(name)):
            return tag.end(), ""
        return self._up_to(text, rf"</{re.escape(name)}\s*>", tag.end())

    def _token(self, text: str, token: re.Match[str]) -> _Cut:
        """A chat template's own marker, which the server should have taken out."""
        name = token[1].lower()
        if name in ("channel", "start"):
            return self._up_to(text, r"final\s*<\|message\|>|<channel\|>", token.end())
        if re.search("tool|python_tag|call", name) and not re.search("end", name):
            self.wrote_a_call = True
            return self._wait(len(text))
        if re.search("(?:begin|start).*(?:thought|think)", name):
            return self._up_to(text, r"(?i)<\|end[^<>]*>", token.end())
        return self._wait(len(text)) if "start" in name else (token.end(), "")

    def _bracket(self, text: str) -> _Cut:
        if marker := _MARKER.match(text):
            if marker.group() == "[THINK]":
                return self._up_to(text, r"\[/THINK\]", marker.end())
            self.wrote_a_call |= "TOOL_CALL" in marker[2]
            return self._wait(len(text)) if "TOOL_" in marker[2] and not marker[1] else (marker.end(), "")
        listed = re.match(r"\[\s*([\w.-]*)(\(|\Z)", text)
        is_call = bool(listed and listed[2] and listed[1] in self._written)
        if is_call or _JSON.match(text):
            cut = self._balanced(text, 0)
            named = any(f'"{name}"' in text[: cut[0]] for name in self._names) if cut else False
            self.wrote_a_call |= is_call or named or bool(cut and _A_CALL.search(text[: cut[0]]))
            return cut
        unfinished = _JSON_SO_FAR.fullmatch(text) or (listed and not listed[2])
        return self._wait(len(text)) if unfinished else (1, text[0])

    def _backtick(self, text: str) -> _Cut:
        if text.startswith("```"):
            cut = self._up_to(text, "```", 3)
            self.wrote_a_call |= bool(cut and any(name in text[: cut[0]] for name in self._names))
            return cut
        return self._wait(len(text)) if text in ("`", "``") else (1, "")

    def _word(self, text: str, word: str) -> _Cut:
        if self._before == "\n" and _LABELLED_LINE.match(text):
            self.wrote_a_call |= text.startswith(("Action", "Tool", "Function"))
            return self._up_to(text, r"\n", 0)
        after, name = text[len(word) :], self._written.get(word.rstrip("."))
        if name and re.match(r"\(|\s?\{", after):
            self.wrote_a_call = True
            return self._balanced(text, len(word))
        may_grow = not after and any(each.startswith(word) for each in self._written)
        may_be_label = self._before == "\n" and any(label.startswith(text) for label in _LABELS)
        if (may_grow or may_be_label or (name and after == " ")) and not self._ended:
            return None
        return len(word), in_words(name) + word[len(word.rstrip(".")) :] if name else word

    def _balanced(self, text: str, start: int) -> _Cut:
        depth = 0
        for found in _STRING_OR_BRACKET.finditer(text, start):
            depth += (found.group() in "[{(") - (found.group() in "]})")
            if depth == 0:
                return found.end(), ""
        return self._wait(len(text))

    def _up_to(self, text: str, closing: str, start: int) -> _Cut:
        found = re.compile(closing).search(text, start)
        return (found.end(), "") if found else self._wait(len(text))

    def _wait(self, length: int, instead: str = "") -> _Cut:
        """What was never closed is never said."""
        return (length, instead) if self._ended else None
