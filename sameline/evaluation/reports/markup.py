"""Building HTML and XML, in which a text stays a text."""

import re
from xml.etree.ElementTree import Element, SubElement

_NOT_ALLOWED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    """An attribute whose name is a Python word takes a closing underscore: `class_`."""
    child = SubElement(parent, tag, {name.rstrip("_"): printable(str(value)) for name, value in attributes.items()})
    child.text = printable(text)
    return child


def printable(text: str) -> str:
    return _NOT_ALLOWED.sub("\ufffd", text)
