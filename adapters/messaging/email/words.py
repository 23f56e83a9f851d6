"""What the sender of an e-mail wrote themselves: no markup, no quoted mail and no signature."""

import re
from html.parser import HTMLParser

_EARLIER_MAIL = re.compile(
    r"""^(?: -{2,}[ ]?(?:original[ ]message|ursprüngliche[ ]nachricht|message[ ]d'origine|mensaje[ ]original)[ ]?-{2,}$
         | (?:_{10,}\n+)? \*?(?:from|von|de|van|da)[ ]?:.+\n
           \*?(?:sent|date|gesendet|envoyé|enviado|verzonden|inviato)[ ]?:
         | on[ ](?=.{0,200}\d)(?:.{1,200}\n)?.{0,300}wrote:\n+(?=[^>\n])
         | --$
         | (?:sent[ ]from[ ]my|get[ ]outlook[ ]for)[ ].{1,30}$
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# In any language, the line that introduces a quotation has a date or an address, and ends with a colon.
_QUOTATION = re.compile(
    r"^(?:(?:(?:On|Am|Le|El|Op|Il) (?=.{0,200}\d).{1,200}\n.{0,200}|(?=.{0,300}(?:\d\d|@)).{1,300})[:：]\n{1,3})?"
    r"(?:>.*\n?)+",
    re.MULTILINE,
)
_UNSEEN = ("head", "title", "style", "script", "blockquote")
_BREAKS = ("br", "p", "div", "li", "tr", "hr", "h1", "h2", "h3", "h4", "h5", "h6")


def own_words(text: str) -> str:
    """Answers that are set between quotations are kept."""
    text = "\n".join(line.rstrip() for line in text.splitlines())
    text = _EARLIER_MAIL.split(_QUOTATION.sub("", text), maxsplit=1)[0]
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def text_of_html(html: str) -> str:
    """A quotation comes out as it would be marked in plain text."""
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen = 0 if tag == "body" else self._unseen + (tag in _UNSEEN)
        self.pieces.append("\n>\n" if tag == "blockquote" else "\n" if tag in _BREAKS else " " * (tag == "td"))

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        self.pieces.append("\n" * (tag in _BREAKS))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data.replace("\n", " "))
