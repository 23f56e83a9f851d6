"""Knowledge is what a person sees in the file."""

import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from agent.knowledge.files import read_knowledge
from memory.text.locales import writes_month_first

ACCOUNTING = '_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-;_-"£"* "-"??_-;_-@_-'


def texts(path):
    return [passage.text for passage in read_knowledge(path, path.parent)]


def faq_sheet(*rows):
    book = openpyxl.Workbook()
    for row in (("Question", "Answer"), *rows):
        book.active.append(row)
    return book, book.active


@pytest.mark.parametrize(
    ("value", "number_format", "seen"),
    [
        (85.5, '"£"#,##0.00', "£85.50"),
        (1250, "[$£-809]#,##0", "£1,250"),
        (85.5, "£0.00", "£85.50"),
        (2.675, "#,##0.00\\ [$€-407]", "2.68 €"),
        (-3, ACCOUNTING, "-£3.00"),
        (-3, "0.00;[Red]0.00", "-3.00"),
        (0, '0;-0;"free"', "free"),
        (0.2, "0%", "20%"),
        (0.175, "0.0%", "17.5%"),
        (5, '0"%"', "5%"),
        (1.5, '0.0# "hours"', "1.5 hours"),
        (0.1 + 0.2, "General", "0.3"),
        (1200, "General", "1200"),
        (1632960123, "00000 000000", "01632 960123"),
        (1.5, "# ?/?", "1.5"),
        (date(2027, 3, 4), "dd/mm/yyyy", "04/03/2027"),
        (date(2027, 3, 4), "mm-dd-yy", "4 March 2027"),
        (date(2027, 3, 4), "dddd d mmm", "Thursday 4 Mar"),
        (datetime(2027, 3, 4, 17, 5), "d mmmm h:mm", "4 March 17:05"),  # noqa: DTZ001
        (time(17, 30), "h:mm AM/PM", "5:30 PM"),
    ],
)
def test_a_cell_is_read_in_its_format(tmp_path, value, number_format, seen):
    book, sheet = faq_sheet(("How much?", value))
    sheet["B2"].number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert texts(tmp_path / "a.xlsx") == [seen]


def test_hidden_rows_and_columns_are_left_out_and_merged_cells_shared(tmp_path):
    book, sheet = faq_sheet(("A?", "Seen."), ("B?",), ("C?", "Old price."), ("D?", "Blanked."))
    sheet["C1"], sheet["C2"] = "also asked", "What is the staff discount?"
    sheet.merge_cells("B2:B3")
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["C"].hidden = True
    sheet["B5"].number_format = ";;;"
    book.save(tmp_path / "a.xlsx")
    found = [(passage.title, passage.text) for passage in read_knowledge(tmp_path / "a.xlsx", tmp_path)]
    assert found == [("A?", "Seen."), ("B?", "Seen.")]


def test_hidden_text_in_a_word_file_is_left_out(tmp_path):
    def run(text, properties=""):
        return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    runs = [
        run("It is £85."),
        run(" Go down to £60.", "<w:vanish/>"),
        run(" By a style.", '<w:rStyle w:val="Note"/>'),
        run(" In white.", '<w:color w:val="FFFFFF"/>'),
        run(" Ask us.", '<w:rStyle w:val="Note"/><w:vanish w:val="0"/>'),
    ]
    styles = '<w:style w:type="character" w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles += '<w:style w:type="character" w:styleId="Note"><w:basedOn w:val="Secret"/></w:style>'
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as word:
        word.writestr(
            "word/document.xml", f"<w:document {space}><w:body><w:p>{''.join(runs)}</w:p></w:body></w:document>"
        )
        word.writestr("word/styles.xml", f"<w:styles {space}>{styles}</w:styles>")
    assert texts(tmp_path / "a.docx") == ["It is £85. Ask us."]


def test_a_page_gives_what_can_be_seen_or_opened(tmp_path):
    (tmp_path / "a.html").write_text(
        "<style>.old, #draft {color: red; display: none} @media print {p {display: none}} .faq-answer {display: none}"
        "a:nonsense(} .t {display: none} .t.on {display: block}</style>"
        "<p>Seen.<p hidden>One.<p style='visibility: hidden'>Two.<div class=old><p hidden>Three.</p></div>"
        "<p id=draft>Four.<p class=t>Five.<p class='t on'>On.<p style='font-size: 0.9em'>Small.</p>"
        "<div class=faq-answer>Clicked.</div><button aria-controls=x></button><p id=x hidden>Opened."
    )
    assert texts(tmp_path / "a.html") == ["Seen.", "On.", "Small.", "Clicked.", "Opened."]


def pdf(path, *pages):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})}
    for lines in pages:
        page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
        drawn = (f"q BT /F 11 Tf {' '.join(style)} 72 {y} Td ({text}) Tj ET Q" for y, text, *style in lines)
        stream.set_data("\n".join(drawn).encode())
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
        page.replace_contents(stream)
    writer.write(path)
    return path


def test_a_pdfs_running_header_and_footer_do_not_enter_an_answer(tmp_path):
    first = [(800, "Acme price list"), (94, "Do you deliver?"), (80, "Yes, within"), (60, "Acme Ltd, page 1")]
    second = [(800, "Acme price list"), (750, "ten miles."), (60, "Acme Ltd, page 2")]
    assert texts(pdf(tmp_path / "a.pdf", first, second)) == ["Yes, within ten miles."]


def test_one_pages_footer_and_unseen_text_are_left_out(tmp_path):
    unseen = [(700, "White.", "1 g"), (680, "Undrawn.", "3 Tr"), (660, "Tiny.", "/F 0.5 Tf"), (900, "Off the page.")]
    page = [(750, "It is 85 pounds."), *unseen, (640, "Ask us."), (30, "Internal, v3.")]
    assert texts(pdf(tmp_path / "a.pdf", page)) == ["It is 85 pounds. Ask us."]


def test_text_that_runs_to_the_foot_of_the_page_is_kept(tmp_path):
    assert texts(pdf(tmp_path / "a.pdf", [(68, "We open"), (54, "at nine"), (40, "each day.")])) == [
        "We open at nine each day."
    ]


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        (
            "<tr><th>Job<th>Size<th>Price<tr><td rowspan=2>Wash<td>small<td>£10<tr><td>large<td>£15",
            ["Wash: Size small, Price £10.", "Wash: Size large, Price £15."],
        ),
        (
            "<tr><td>Massage<td>30 minutes<td>60 minutes<tr><td>Back<td>£30<td>£50<tr><td>Foot<td colspan=2>£20",
            ["Back: 30 minutes £30, 60 minutes £50.", "Foot: 30 minutes £20, 60 minutes £20."],
        ),
        (
            "<tr><th rowspan=2>Room<th colspan=2>Summer<tr><th>1 night<th>2 nights<tr><td>Twin<td>£80<td>£150",
            ["Twin: Summer 1 night £80, Summer 2 nights £150."],
        ),
        (
            "<tr><th>Cut<th>60 minutes<tr><td colspan=2>Men<tr><td>Trim<td>£9"
            "<tr><td colspan=2>Women<tr><td>Trim<td>£12",
            ["Men, Trim: 60 minutes £9.", "Women, Trim: 60 minutes £12."],
        ),
        ("<tr><td>Monday<td>9 to 5<tr><td>Sunday<td>closed", ["Monday: 9 to 5.", "Sunday: closed."]),
        ("<tr><td>Tap<td>£40<tr><td>Sink<td>£60", ["Tap: £40.", "Sink: £60."]),
    ],
)
def test_each_cell_of_a_table_stands_under_its_labels(tmp_path, table, rows):
    (tmp_path / "a.html").write_text(f"<table>{table}</table>")
    assert texts(tmp_path / "a.html") == rows


def test_canada_writes_the_month_first_and_an_unknown_country_the_day():
    assert [writes_month_first(country) for country in ("CA", "US", "PH", "GB", "AU", "ZZ")] == [True] * 3 + [False] * 3
