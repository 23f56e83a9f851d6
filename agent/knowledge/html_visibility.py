"""Taking out of an HTML page what a visitor cannot see."""

import re
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_HIDES = re.compile(
    r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?:font-size|opacity)\s*:\s*0(?:\.0+)?[a-z%]*"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4,}[a-z]*|color\s*:\s*transparent)\s*(?:!important\s*)?(?:;|$)",
    re.IGNORECASE,
)
_SHOWS = re.compile(r"display\s*:\s*(?!none|\s)", re.IGNORECASE)
_COMMENT_OR_MEDIA_RULE = re.compile(r"/\*.*?\*/|@media[^{}]*\{(?:[^{}]*\{[^{}]*\})*\s*\}", re.DOTALL)
_HIDDEN_BY_CONVENTION = "[hidden], .hidden, .d-none, .is-hidden"
_SHOWN_ON_A_WIDE_SCREEN = "[class*=':block'], [class*=':flex'], .d-md-block, .d-lg-block"
# The answers of an FAQ are often hidden only until the question is clicked.
_OPENS_ON_A_CLICK = (
    "[hidden=until-found], [role=tabpanel], [role=region], [class*=accordion], [class*=collaps], [class*=answer], "
    "[class*=tab-], [class*=toggle], [class~=panel]"
)


def visible_html(html: str) -> str:
    """A style sheet in another file is not fetched, so only the page's own styles and the usual class names count."""
    page = LexborHTMLParser(html)
    hidden = page.css(_HIDDEN_BY_CONVENTION)
    for node in page.css("[style]"):
        hidden += [node] * bool(_HIDES.search(node.attributes["style"] or ""))
    kept = page.css(f"html, body, {_OPENS_ON_A_CLICK}, {_SHOWN_ON_A_WIDE_SCREEN}")
    controlled = {
        name for node in page.css("[aria-controls]") for name in (node.attributes["aria-controls"] or "").split()
    }
    styled: dict[int, LexborNode] = {}
    for rule in _COMMENT_OR_MEDIA_RULE.sub("", " ".join(style.text() for style in page.css("style"))).split("}"):
        selector, _, declarations = rule.partition("{")
        with suppress(SelectolaxError):  # a browser skips a rule that it cannot read, too
            if _HIDES.search(declarations):
                styled |= {node.mem_id: node for node in page.css(selector)}
            elif _SHOWS.search(declarations) and re.search(r"[.#\[]", selector):
                for node in page.css(selector):
                    styled.pop(node.mem_id, None)
    kept_ids = {node.mem_id for node in kept}
    for node in (styled | {node.mem_id: node for node in hidden}).values():
        if node.mem_id not in kept_ids and node.id not in controlled:
            node.decompose(recursive=False)
    return page.html or ""
