"""A table's rows as sentences that stand alone: "Annual service: price £89, time 1 hour"."""

import re
from dataclasses import dataclass

from agent.knowledge.outline import Block

MAX_COLUMNS = 100
_MONEY = re.compile(r"[£$€¥₹]")


@dataclass(eq=False)
class Cell:
    text: str = ""
    is_header: bool = False
    rows: int = 1
    columns: int = 1


def outline_table(written: list[list[Cell]]) -> list[Block]:
    rows = [row for row in _grid(written) if any(cell.text for cell in row)]
    width = max(map(len, rows), default=0)
    blocks = []
    while len(rows) > 1 and _is_banner(rows[0], width):
        blocks.append(Block("heading", rows.pop(0)[0].text))
    depth = _header_depth(rows)
    labels = [
        " ".join(cell.text for cell in dict.fromkeys(row[at] for row in rows[:depth] if at < len(row))).strip()
        for at in range(width)
    ]
    if width == 2 and not re.search(r"\d", labels[1]):
        labels[1] = ""  # "Tap: £40" needs no "Price"
    section = ""
    for row in rows[depth:]:
        first, *cells = row
        if _is_banner(row, width):
            section = "" if first.text.endswith(".") else f"{first.text}, "
            blocks += [Block("row", first.text)] * (not section or row is rows[-1])
        elif first.text.endswith("?"):
            answer = " ".join(cell.text for cell in dict.fromkeys(cells))
            blocks += [Block("heading", first.text), Block("paragraph", answer)]
        else:
            facts = [
                f"{label} {cell.text}".strip()
                for label, cell in zip(labels, row, strict=False)
                if cell.text and cell is not first
            ]
            blocks.append(Block("row", f"{section}{first.text}: {', '.join(dict.fromkeys(facts))}".strip(": ")))
    return blocks


def _grid(written: list[list[Cell]]) -> list[list[Cell]]:
    """A cell that spans several rows or columns stands in each of them."""
    places: list[dict[int, Cell]] = [{} for _ in written]
    for top, row in enumerate(written):
        left = 0
        for cell in row:
            cell.text = " ".join(cell.text.split())
            while left in places[top]:
                left += 1
            for below in places[top : top + cell.rows]:
                below.update(dict.fromkeys(range(left, min(left + cell.columns, MAX_COLUMNS)), cell))
            left += cell.columns
    return [[row.get(at, Cell()) for at in range(max(row, default=-1) + 1)] for row in places]


def _is_banner(row: list[Cell], width: int) -> bool:
    """One cell across the whole table, which names the rows below it."""
    return len(row) == width > 1 and len(set(row)) == 1


def _header_depth(rows: list[list[Cell]]) -> int:
    """Word files and hand-written pages seldom mark their headers, so the cells have to show it."""
    if len(rows) < 2:
        return 0
    marked = next((at for at, row in enumerate(rows) if not all(cell.is_header or not cell.text for cell in row)), 0)
    if marked:
        return marked
    first, *rest = ("".join(cell.text for cell in row) for row in rows)
    heads_prices = not _MONEY.search(first) and any(map(_MONEY.search, rest))
    if "?" in rows[0][0].text or (re.search(r"\d", first) and rows[0][0].text and not heads_prices):
        return 0
    return min(max(cell.rows for cell in rows[0]), len(rows) - 1)
