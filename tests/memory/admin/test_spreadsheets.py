import openpyxl
import pytest

from memory.admin import spreadsheets
from memory.admin.spreadsheets import Column, read_table
from memory.errors import InvalidInput

COLUMNS = {"name": Column(["full name"], required=True), "phone": Column(["mobile", "téléphone"])}
CLEAN = [{"name": "Zoë Müller", "phone": "07700 900123"}, {"name": "Lee, Sam", "phone": ""}]


def saved(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'name,phone\nZoë Müller,07700 900123\n"Lee, Sam",\n',
        "sep=;\r\nFULL_NAME;Telephone\r\nZoë Müller;07700 900123\r\nLee, Sam\r\n;\r\n",
        "Name\nExported today, by hand\n\n\tName \tMobile\n\tZoë Müller \t07700 900123\n\n\tLee, Sam\t\n",
        'Name|Mobile|Phone\rZoë Müller|="07700 900123"|\rName|Mobile|Phone\rLee, Sam||\r',
    ],
)
def test_a_file_saved_another_way_gives_the_same_rows(tmp_path, text, encoding):
    assert [row.values for row in read_table(saved(tmp_path, text.encode(encoding)), COLUMNS)] == CLEAN


def test_rows_carry_the_line_they_begin_on_and_any_overflow(tmp_path):
    rows = read_table(saved(tmp_path, 'Title\nname,phone\n"two\nlines",1\n\nLee, Sam,2\n'), COLUMNS)
    assert [(row.line, bool(row.problem)) for row in rows] == [(3, False), (6, True)]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    path = workbook(tmp_path, notes=[["Read me"]], people=[["Export"], [], ["Name", "Mobile"], ["Zoë", 7700900123.0]])
    assert [(row.line, row.values) for row in read_table(path, COLUMNS)] == [
        (4, {"name": "Zoë", "phone": "7700900123"})
    ]


def test_two_sheets_that_fit_are_not_chosen_between(tmp_path):
    with pytest.raises(InvalidInput, match="'north' and 'south'"):
        read_table(workbook(tmp_path, north=[["name"], ["A"]], south=[["name"], ["B"]]), COLUMNS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "header with the columns name"),
        (b"phone\n1\n", "header with the columns name"),
        (b'name,phone\nA,1\n"B,2\nC,3\n', "line 3 has a stray or unclosed quote"),
        (b"\xd0\xcf\x11\xe0 old", "old or password-protected"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\x89PNG\0\0\0\x81", "not text"),
        (b"name\n" + b"A\n" * 11, "more than 10 rows"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 10)
    with pytest.raises(InvalidInput, match=rf"table\.csv: .*{cause}"):
        read_table(saved(tmp_path, content), COLUMNS)
