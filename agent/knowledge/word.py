"""A Word file as HTML, without its hidden text."""

import io
import zipfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mammoth

from memory.errors import InvalidInput

MAX_TEXT_BYTES = 100_000_000
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WITH_TEXT = ("word/document", "word/footnotes", "word/endnotes")


def word_html(path: Path) -> str:
    cleaned = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(cleaned, "w") as copy:
        parts = [part for part in source.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > MAX_TEXT_BYTES:
            raise InvalidInput(f"{path}: its text unpacks to more than {MAX_TEXT_BYTES // 1_000_000} MB. Split it.")
        contents = {part.filename: source.read(part) for part in parts}
        sheet = ElementTree.fromstring(contents.get("word/styles.xml", b"<styles/>"))
        styles = {style.get(f"{_W}styleId"): style for style in sheet.iter(f"{_W}style")}
        for name, content in contents.items():
            copy.writestr(name, _without_hidden(content, styles) if name.startswith(_WITH_TEXT) else content)
    return str(mammoth.convert_to_html(cleaned, convert_image=lambda image: []).value)


def _without_hidden(content: bytes, styles: dict[str | None, Element]) -> bytes:
    root = ElementTree.fromstring(content)
    # White text can be seen only on something: a table's shading, a text box, a shaded paragraph or a coloured page.
    on_white = [] if root.find(f"{_W}background") is not None else root.findall(f"{_W}body/{_W}p")
    for paragraph in on_white:
        if paragraph.find(f".//{_W}shd") is None and _value(paragraph, "pPr", "pStyle") is None:
            for run in paragraph.findall(f"{_W}r"):
                if (_value(run, "rPr", "color") or "").upper() == "FFFFFF" and not _value(run, "rPr", "highlight"):
                    run.clear()
    for paragraph in root.iter(f"{_W}p"):
        inherited = _with_bases(_value(paragraph, "pPr", "pStyle"), styles)
        for run in list(paragraph.iter(f"{_W}r")):
            sources = [run, *_with_bases(_value(run, "rPr", "rStyle"), styles), *inherited]
            if next(filter(None, (_value(each, "rPr", "vanish") for each in sources)), "0") in ("1", "true", "on"):
                run.clear()
    return bytes(ElementTree.tostring(root))


def _value(element: Element, *path: str) -> str | None:
    """A property that is present with no value is switched on."""
    found = element.find("/".join(f"{_W}{name}" for name in path))
    return None if found is None else found.get(f"{_W}val", "1")


def _with_bases(name: str | None, styles: dict[str | None, Element]) -> list[Element]:
    chain: list[Element] = []
    while name and name in styles and styles[name] not in chain:
        chain.append(styles[name])
        name = _value(styles[name], "basedOn")
    return chain
