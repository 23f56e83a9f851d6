"""The text of a PDF, without running headers, footers, or text that cannot be seen."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.generic import ArrayObject, TextStringObject

EDGE_PT = 85
"""How far from the top or bottom of a page a running header or footer may stand."""
FOOTER_PT = 62
FOOTER_GAP_PT = 36
"""Even on a single page, what stands below `FOOTER_PT` and this far from the text above it is a footer."""
_SHOW_TEXT = (b"Tj", b"TJ", b"'", b'"')
_PAGE_NUMBER = re.compile(r"(?i)\bpage \d+|\b\d+ ?(?:of|/) ?\d+\b|^\d{1,3}\s|\s{2}\d{1,3}$|[|–-] \d{1,3}$")
_PAINT = (b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")


@dataclass
class _Line:
    text: str
    above_bottom: float
    below_top: float


def pdf_text(path: Path) -> str:
    pages = [_lines(page) for page in PdfReader(path).pages]
    at_edges = Counter(key for page in pages for key in {_edge_key(line) for line in page} if key)
    running = {key for key, count in at_edges.items() if count >= max(2, len(pages) / 3)}
    kept = (line for page in pages for line in _above_footer(page) if _edge_key(line) not in running)
    return "\n".join(line.text for line in kept)


def _edge_key(line: _Line) -> tuple[str, int] | None:
    """The same on every page for a running line, whatever its page number."""
    if min(line.above_bottom, line.below_top) > EDGE_PT or not line.text.strip():
        return None
    return " ".join(_PAGE_NUMBER.sub("", line.text.strip()).split()), round(line.above_bottom)


def _above_footer(lines: list[_Line]) -> list[_Line]:
    body = [line for line in lines if line.above_bottom > FOOTER_PT]
    rest = [line.above_bottom for line in lines if line.above_bottom <= FOOTER_PT]
    return body if body and rest and min(line.above_bottom for line in body) - max(rest) > FOOTER_GAP_PT else lines


def _lines(page: PageObject) -> list[_Line]:
    lines: list[_Line] = []
    is_open = False
    bottom, top = float(page.cropbox.bottom), float(page.cropbox.top)

    def add(text: str, graphics: list[float], placed: list[float], *_: Any) -> None:
        nonlocal is_open
        y = placed[4] * graphics[1] + placed[5] * graphics[3] + graphics[5]
        for part in text.splitlines(keepends=True):
            if not is_open and part.strip():
                lines.append(_Line("", math.inf, math.inf) if page.rotation else _Line("", y - bottom, top - y))
                is_open = True
            if is_open:
                lines[-1].text += part.rstrip("\n")
                is_open = not part.endswith("\n")

    page.extract_text(visitor_operand_before=_Eraser().conversation, visitor_text=add)
    return [line for line in lines if min(line.above_bottom, line.below_top) >= 0]


@dataclass(frozen=True)
class _Ink:
    is_white: bool = False
    is_drawn: bool = True
    size: float = 12


class _Eraser:
    """Blanks what cannot be seen, just before the library reads it."""

    def __init__(self) -> None:
        self._inks = [_Ink()]
        self._marks: list[bool] = []
        """For each open span of marked content, whether the file calls it a header, footer or watermark."""
        self._has_picture = self._has_colour = False

    def conversation(self, operator: bytes, operands: list[Any], graphics: list[float], placed: list[float]) -> None:
        ink = self._inks[-1]
        if operator in _SHOW_TEXT:
            size = abs(ink.size) * math.hypot(*placed[2:4]) * math.hypot(*graphics[2:4])
            # The recognised text of a scan is not drawn, since its picture shows it.
            unseen = not self._has_picture and (not ink.is_drawn or (ink.is_white and not self._has_colour))
            if operands and (unseen or size < 2 or any(self._marks)):
                operands[-1] = ArrayObject() if operator == b"TJ" else TextStringObject("")
        elif operator == b"q":
            self._inks.append(ink)
        elif operator == b"Q":
            self._inks = self._inks[:-1] or self._inks
        elif operator in (b"BMC", b"BDC"):
            self._marks.append(operands[:1] == ["/Artifact"] and "/Pagination" in str(operands[1:]))
        elif operator == b"EMC":
            del self._marks[-1:]
        elif operator == b"Do":
            self._has_picture = True
        elif operator in _PAINT or operator == b"sh":
            self._has_colour |= operator == b"sh" or not ink.is_white
        else:
            self._inks[-1] = _changed(ink, operator, operands)


def _changed(ink: _Ink, operator: bytes, operands: list[Any]) -> _Ink:
    match operator, operands:
        case b"g" | b"rg" | b"sc" | b"scn" | b"k", _:
            return replace(ink, is_white=operands in ([1], [1, 1, 1], [0, 0, 0, 0]))
        case b"Tr", [mode]:
            return replace(ink, is_drawn=mode not in (3, 7))
        case b"Tf", [_, size]:
            return replace(ink, size=float(size))
    return ink
