"""Numbers that are labels and not amounts, such as phone numbers and codes."""

import re

DIGIT_GROUPS = (
    r"(?<![\w.,])(?:\+\d|\(0|0\d|\(\d{3}\)|\d{3,}-\d{3}|\d+-\d+-\d|\d{5}|\d{3,4} \d{3})(?:[ ()-]{0,2}\d)*"
    r"(?![\w%]|[.,]\d)"
)


def groups_of(written: str) -> list[str]:
    """As written, except that a long group is cut up."""
    groups = []
    for group in re.findall(r"\d+", written):
        size = len(group) if len(group) <= 5 else 4 if len(group) % 4 == 0 else 3
        groups += [group[at : at + size] for at in range(0, len(group), size)]
    return groups
