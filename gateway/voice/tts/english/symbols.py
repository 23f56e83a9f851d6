"""The symbols that are left once amounts and codes have had theirs."""

from gateway.voice.tts.english.words import Rule

_AN_AMOUNT = (
    r"(?= ?(?:\d|minus|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thir|fif|twen|forty))"
)
_COMPARED = {"<": "under", ">": "over", "≤": "at most", "<=": "at most", "≥": "at least", ">=": "at least"}
_WORDS = {"*": "star", "★": "star", "&": "and", "@": "at", "+": "plus", "=": "equals", "×": "by", "÷": "divided by"}


def rules(country: str) -> list[Rule]:
    words = _WORDS | {"#": "pound" if country in ("US", "CA") else "hash"}
    return [
        (r"(?:(?<=number )|(?<=Number ))#", ""),
        (r"(?<!\w)#(?=\d|(?:zero|one|two|three|four|five|six|seven|eight|nine|eigh|[A-Z])\b)", "number "),
        (r"(?<=\w) ?(?:→|->|=>) ?(?=\w)", " to "),
        (rf"[~≈]{_AN_AMOUNT}", " about "),
        (r"\+/-|±", " plus or minus "),
        (rf"(?:[<>]=?|[≤≥]){_AN_AMOUNT}", lambda m: f" {_COMPARED[m[0]]} "),
        (r"(?<=\w) > (?=\w)", ", "),
        (r"(?<=\w)\(s\)", "s"),
        (r"(?i)\band/or\b", "and or"),
        (r"(?:(?<=day)|(?<=days)) ?/ ?(?=[A-Z][a-z]+day)", ", "),
        (r"(?<=[A-Za-z]{2}) ?/ ?(?=[A-Za-z]{2})", " or "),
        (r"(?<=\w)(?:\.{3}|…)(?=\w)", ", "),
        (r"→|[*★&@+=×÷#]", lambda m: f" {words.get(m[0], '')} "),
    ]
