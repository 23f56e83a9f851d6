"""A reply that tells the customer that their request has been carried out."""

import re

_ADVERBS = r"(?:(?:now|just|already|successfully|gone ahead and) )*"
_DONE = r"(?:booked|reserved|(?:re)?scheduled|cancell?ed|refunded|ordered|placed)\b"
_YOURS = r"your (?:(?!(?:if|once|when|after|before|until|unless|that|which)\b)[\w:'-]+,? ){1,12}?"
_CLAIM = re.compile(
    r"(?:^|[.!?]\s+|\n)(?:\w+(?: \w+)?[,!] )?"
    rf"(?:I(?:['’]ve| have) {_ADVERBS}{_DONE}"
    rf"|{_YOURS}(?:ha(?:s|ve) (?:now )?been|(?:is|are) (?:now|successfully)) "
    rf"{_ADVERBS}(?:{_DONE}|confirmed\b|made\b))",
    re.IGNORECASE,
)


def says_it_is_done(reply: str) -> bool:
    """Only the plainest wordings: "Your table is reserved for 15 minutes" may be a rule of the house."""
    return bool(_CLAIM.search(reply))
