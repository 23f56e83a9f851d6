"""Reading a table from a CSV or xlsx file, as people and their programs really save them."""

import csv
import io
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer

from memory.admin.cell_formats import shown
from memory.errors import InvalidInput

if TYPE_CHECKING:
    from openpyxl import Workbook

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_UNPACKED_BYTES_AS_SHOWN = 50_000_000
"""Lower, since a workbook is then held in memory whole."""
MAX_CELLS_AS_SHOWN = 2_000_000
MAX_ROWS = 500_000
MAX_SHEET_COLUMNS = 1000
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]

_Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Column:
    spellings: Sequence[str] = ()
    """Headers that mean this column, besides its own name. Case, accents, spaces and punctuation are ignored.

    Where a file has several of them, each row gives the first that is not empty.
    """
    required: bool = False


@dataclass(frozen=True)
class Row:
    line: int
    values: dict[str, str]
    """Every wanted column, trimmed; empty where the file has nothing."""
    problem: str | None = None
    """Why the values cannot be trusted."""


@dataclass(frozen=True)
class _Header:
    line: int
    cells: list[str]
    positions: dict[str, list[int]]

    @property
    def matches(self) -> int:
        return sum(map(bool, self.positions.values()))


def read_table(path: Path, columns: Mapping[str, Column], *, as_shown: bool = False) -> list[Row]:
    """The rows below the header, without the empty ones. Blocks; raises InvalidInput.

    `as_shown` reads a workbook as a person sees it: values in their formats, and no hidden row or column.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be read ({error.strerror}).") from None
    try:
        if len(content) > MAX_BYTES:
            raise InvalidInput(f"is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise InvalidInput("is an old or password-protected Excel file. Save it as plain .xlsx or as CSV.")
        if content.startswith(b"PK\x03\x04"):
            return _read_workbook(content, columns, as_shown)
        return _read_csv(content, columns)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


def _read_csv(content: bytes, columns: Mapping[str, Column]) -> list[Row]:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=10).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InvalidInput("is not text that can be read. Save it as CSV in UTF-8, or as .xlsx.")
    # The separator is the one that shows the most of the wanted columns.
    headers = {
        separator: header
        for separator in SEPARATORS
        if (header := _find_header(_csv_lines(text, separator, strict=False), columns))
    }
    if not headers:
        raise _no_header(columns)
    separator = max(headers, key=lambda each: (headers[each].matches, len(headers[each].cells)))
    return _rows(_csv_lines(text, separator, strict=True), headers[separator])


def _csv_lines(text: str, separator: str, strict: bool) -> Iterator[_Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [_cell_text(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InvalidInput(f"line {line} has a stray or unclosed quote ({error}). Mend its quotes.") from None


def _read_workbook(content: bytes, columns: Mapping[str, Column], as_shown: bool) -> list[Row]:
    import openpyxl

    limit, lines = (MAX_UNPACKED_BYTES_AS_SHOWN, _shown_lines) if as_shown else (MAX_UNPACKED_BYTES, _sheet_lines)
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > limit:
            raise InvalidInput(f"unpacks to more than {limit // 1_000_000} MB. Split it.")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=not as_shown, data_only=True)
        headers = {
            sheet.title: header
            for sheet in book.worksheets
            if sheet.sheet_state == "visible" and (header := _find_header(lines(book, sheet.title), columns))
        }
        if not headers:
            raise _no_header(columns)
        most = max(header.matches for header in headers.values())
        best, *rivals = (title for title, header in headers.items() if header.matches == most)
        if rivals:
            raise InvalidInput(f"the sheets {best!r} and {rivals[0]!r} both fit. Save each as a file of its own.")
        return _rows(lines(book, best), headers[best])
    except InvalidInput:
        raise
    except Exception as error:  # openpyxl lets its parsers' errors through, of any type.
        raise InvalidInput("is damaged, or not an Excel workbook. Save it again as .xlsx or as CSV.") from error


def _sheet_lines(book: "Workbook", title: str) -> Iterator[_Line]:
    sheet = book[title]
    sheet.reset_dimensions()  # Some exporters state them wrongly.
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, [_sheet_text(cell.value, cell.number_format) for cell in cells[:MAX_SHEET_COLUMNS]]


def _shown_lines(book: "Workbook", title: str) -> Iterator[_Line]:
    sheet = book[title]
    hidden = {
        column
        for span in sheet.column_dimensions.values()
        if span.hidden and span.min and span.max
        for column in range(span.min, span.max + 1)
    }
    width = min(sheet.max_column, MAX_SHEET_COLUMNS)
    if width * sheet.max_row > MAX_CELLS_AS_SHOWN:
        raise InvalidInput(f"the sheet {title!r} spans over {MAX_CELLS_AS_SHOWN:,} cells. Delete its unused rows.")
    # Cells merged downwards, such as one answer beside several questions, belong to each of their rows.
    tops = {(row, span.min_col): span.min_row for span in sheet.merged_cells.ranges for row, _ in span.left}
    for line in range(1, sheet.max_row + 1):
        if line not in sheet.row_dimensions or not sheet.row_dimensions[line].hidden:
            cells = [sheet.cell(tops.get((line, at), line), at) for at in range(1, width + 1) if at not in hidden]
            yield line, [_cell_text(shown(cell.value, cell.number_format)) for cell in cells]


def _sheet_text(value: object, number_format: str | None) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # A format such as 00000 is how a sheet shows the leading zeros of an id or a postcode.
        return str(int(value)).zfill(len(number_format) if number_format and not number_format.strip("0") else 0)
    return "" if value is None else _cell_text(str(value))


def _cell_text(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    text = text.strip().strip("\ufeff\u200b\x1a").strip()
    # ="0123" is how exporters keep a spreadsheet from reading text as a number.
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _find_header(lines: Iterator[_Line], columns: Mapping[str, Column]) -> _Header | None:
    """The first of the rows that show the most wanted columns, which passes over any title."""
    spellings = {name: [_fold(each) for each in (name, *column.spellings)] for name, column in columns.items()}
    best = None
    for line, cells in islice(lines, HEADER_WITHIN_ROWS):
        folded = [_fold(cell) for cell in cells]
        positions = {
            name: [index for spelling in accepted for index, cell in enumerate(folded) if cell == spelling]
            for name, accepted in spellings.items()
        }
        header = _Header(line, cells, positions)
        complete = all(positions[name] for name, column in columns.items() if column.required)
        if complete and header.matches > (best.matches if best else 0):
            best = header
    return best


def _fold(header: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header).casefold()))


def _no_header(columns: Mapping[str, Column]) -> InvalidInput:
    required = " and ".join(name for name, column in columns.items() if column.required)
    wanted = f"the columns {required}" if required else f"any of the columns {', '.join(columns)}"
    return InvalidInput(f"none of its first {HEADER_WITHIN_ROWS} rows is a header with {wanted}. Add or rename them.")


def _rows(lines: Iterator[_Line], header: _Header) -> list[Row]:
    rows: list[Row] = []
    for line, cells in lines:
        if line <= header.line or not any(cells) or cells == header.cells:
            continue
        if len(rows) == MAX_ROWS:
            raise InvalidInput(f"has more than {MAX_ROWS:,} rows. Split it.")
        values = {
            name: next((cells[index] for index in positions if index < len(cells) and cells[index]), "")
            for name, positions in header.positions.items()
        }
        overflows = any(cells[len(header.cells) :])
        problem = "it has more cells than the header; put quotes round a value that holds the separator"
        rows.append(Row(line, values, problem if overflows else None))
    return rows
