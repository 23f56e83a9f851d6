"""Cutting a reply to a provider's length limit."""

_BREAKS = ("\n\n", "\n", ". ", " ")


def parts_of(text: str, limit: int) -> list[str]:
    """`limit` is in UTF-16 code units. A cut falls at the best break in the second half of a part."""
    parts = []
    while text := text.strip():
        part = text[:limit].encode("utf-16-le")[: limit * 2].decode("utf-16-le", "ignore")
        if part != text:
            ends = (at + len(mark) for mark in _BREAKS if (at := part.rfind(mark)) >= len(part) // 2)
            part = part[: next(ends, part.rfind(" ") + 1 or None)]
        parts.append(part.rstrip())
        text = text[len(part) :]
    return parts
