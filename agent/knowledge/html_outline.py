"""The outline of an HTML page. Markdown and Word files come this way too."""

from html.parser import HTMLParser

from agent.knowledge.html_visibility import visible_html
from agent.knowledge.outline import Block
from agent.knowledge.table_outline import Cell, outline_table

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary", "caption"}
_BREAKS = {"p", "div", "section", "article", "main", "li", "ul", "ol", "dd", "pre", "blockquote", "details", "body"}
_NOT_CONTENT = {"title", "script", "style", "nav", "noscript", "template", "svg", "select", "s", "strike", "del"}
_BOLD = {"b", "strong"}
_BOLD_HEADING_WORDS = 12


class _Outliner(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.url = ""
        self._text = ""
        self._all_bold = True
        self._open = dict.fromkeys(_NOT_CONTENT | _BOLD | {"ul", "ol"}, 0)
        self._table: list[list[Cell]] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "link" and ("rel", "canonical") in attrs:
            self.url = dict(attrs).get("href") or ""
        elif tag == "table":
            self._end_table()
            self._table = []
        elif self._table is not None and tag == "tr":
            self._table.append([])
        elif self._table and tag in ("td", "th"):
            spans = [dict(attrs).get(name) or "" for name in ("rowspan", "colspan")]
            rows, columns = (max(1, int(span)) if span.isdecimal() and len(span) < 5 else 1 for span in spans)
            self._table[-1].append(Cell("", tag == "th", rows, columns))
        elif tag == "br":
            self.handle_data(" ")
        elif tag in _HEADINGS or tag in _BREAKS:
            self.flush()
        if tag in self._open:
            self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if tag == "table":
            self._end_table()
        elif tag in _HEADINGS or tag in _BREAKS:
            self.flush(heading=tag in _HEADINGS)
        if self._open.get(tag):
            self._open[tag] -= 1

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _NOT_CONTENT):
            return
        if self._table and self._table[-1]:
            self._table[-1][-1].text += data
        else:
            self._text += data
            self._all_bold &= not data.strip() or any(self._open[tag] for tag in _BOLD)

    def flush(self, *, heading: bool = False) -> None:
        if text := " ".join(self._text.split()):
            bold_line = self._all_bold and len(text.split()) <= _BOLD_HEADING_WORDS and not text.endswith((".", "!"))
            if self._open["ul"] or self._open["ol"]:
                self.blocks.append(Block("heading" if heading else "item", text))
            else:
                self.blocks.append(Block("heading" if heading or bold_line else "paragraph", text))
        self._text, self._all_bold = "", True
        self.handle_data(" ")

    def _end_table(self) -> None:
        table, self._table = self._table, None
        self.flush()
        self.blocks += outline_table(table or [])


def outline_html(html: str) -> tuple[list[Block], str]:
    """The page's blocks, and its canonical address if it gives one."""
    outliner = _Outliner()
    outliner.feed(visible_html(html))
    outliner.close()
    outliner.flush()
    return outliner.blocks, outliner.url
