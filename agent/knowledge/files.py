"""Reading a business's files into passages."""

import re
from collections.abc import Callable
from pathlib import Path

from markdown_it import MarkdownIt

from agent.knowledge.html_outline import outline_html
from agent.knowledge.outline import passages_of
from agent.knowledge.passage import Passage
from agent.knowledge.text_outline import outline_text
from memory.admin.spreadsheets import Column, read_table
from memory.errors import InvalidInput, SetupError

MAX_FILE_MB = 50
MAX_PASSAGES = 100_000

_COLUMNS = {
    "question": Column(("questions", "q", "faq", "query", "title", "topic"), required=True),
    "answer": Column(("answers", "a", "response", "reply", "text", "content", "body"), required=True),
    "link": Column(("url", "source url", "page")),
    "also asked": Column(("alternatives", "variants", "other questions")),
}
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n([\w-]+:.*\n(?:(?:[\w-]+:|[ \t#]|- ).*\n|\n)*)---[ \t]*(?:\n|\Z)")


def read_knowledge(path: Path, folder: Path) -> list[Passage]:
    """The passages of a file, or of every file of a known kind under a folder. Blocks. Raises `SetupError`."""
    files = knowledge_files(path) if path.is_dir() else [path]
    return [passage for file in files for passage in _read_file(file, folder)]


def knowledge_files(path: Path) -> list[Path]:
    """Those under a folder that are of a known kind, and not hidden."""
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _READERS
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    ]


def _read_file(path: Path, folder: Path) -> list[Passage]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise SetupError(f"{path}: this kind of file cannot be read. Save it as one of {', '.join(_READERS)}.")
    if path.stat().st_size > MAX_FILE_MB * 1_000_000:
        raise SetupError(f"{path}: the file is over {MAX_FILE_MB} MB. Split it, or save it without its pictures.")
    try:
        return reader(path, path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name)
    except SetupError:
        raise
    except InvalidInput as error:
        raise SetupError(str(error)) from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise SetupError(f"{path}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from error
    except Exception as error:  # the PDF and Word libraries raise whatever their parsers ran into
        raise SetupError(
            f"{path}: the file cannot be read ({type(error).__name__}). Save it again, without a password."
        ) from error


def _table(path: Path, source: str) -> list[Passage]:
    passages = []
    for row in read_table(path, _COLUMNS, as_shown=True):
        question, answer, link, others = (row.values[column].strip() for column in _COLUMNS)
        if row.problem:
            raise SetupError(f"{path}, line {row.line}: {row.problem}")
        if answer:  # a row with only a first cell is a section title or a note
            titles = [question, *filter(str.strip, re.split(r"[|\n]", others))]
            passages += [
                Passage(" ".join(title.split()), _cell_text(answer), source, _public(link)) for title in titles
            ]
    return passages


def _cell_text(cell: str) -> str:
    """Help desks export their answers as HTML."""
    if re.search(r"</(?:p|a|li|div|b|strong|span)>|<br ?/?>", cell):
        return " ".join(block.text for block in outline_html(cell)[0])
    return " ".join(cell.split())


def _public(url: str) -> str:
    return url if url.startswith(("https://", "http://")) else ""


def _markdown(path: Path, source: str) -> list[Passage]:
    # Text pasted from a web page has no-break spaces, after which a # or a - is not markup.
    text = path.read_text("utf-8-sig").replace("\xa0", " ")
    front = _FRONT_MATTER.match(text)
    keys = dict(re.findall(r"^(title|url): *[\"']?(.*?)[\"']?[ \t]*$", front[1], re.MULTILINE)) if front else {}
    body = f"# {keys.get('title', '')}\n\n{text[front.end() :]}" if front else text
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(body)
    return passages_of(outline_html(html)[0], source, _public(keys.get("url", "")))


def _html(path: Path, source: str) -> list[Passage]:
    blocks, url = outline_html(path.read_text("utf-8-sig"))
    return passages_of(blocks, source, _public(url))


def _text(path: Path, source: str) -> list[Passage]:
    return passages_of(outline_text(path.read_text("utf-8-sig")), source)


def _word(path: Path, source: str) -> list[Passage]:
    from agent.knowledge.word import word_html

    return passages_of(outline_html(word_html(path))[0], source)


def _pdf(path: Path, source: str) -> list[Passage]:
    from agent.knowledge.pdf import pdf_text

    text = pdf_text(path)
    if not text.strip():
        raise SetupError(f"{path}: the PDF holds only pictures. Run text recognition on it, or use its original.")
    return passages_of(outline_text(text), source)


_READERS: dict[str, Callable[[Path, str], list[Passage]]] = {
    ".csv": _table,
    ".tsv": _table,
    ".xlsx": _table,
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".docx": _word,
    ".pdf": _pdf,
}
