"""Prices and references in a reply, and whether anything that can be trusted gave them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from agent.guardrails.sums import adds_up
from memory.records.store import reference_key
from memory.text.figures import in_figures

_SIGN = r"[$£€¥₹]|\b(?:gbp|usd|eur|aud|cad|chf)(?![a-z])"
_NAMES = r"dollars?|euros?|quid|bucks?|rupees?|francs?|gbp|usd|eur|aud|cad|chf"
_FIGURE = r"\d{1,3}(?:[,.]\d{3}){1,4}(?:[.,]\d\d?)?(?!\d)|\d{1,12}(?:[.,]\d\d?)?(?!\d)"
_AMOUNT = re.compile(
    rf"(?:(?P<sign>{_SIGN}) ?|(?<![\w.]))(?P<figure>{_FIGURE})(?P<scale>k\b| thousand\b| million\b)?"
    rf"(?: ?(?P<unit>[$£€¥₹](?! ?\d)|(?:pounds?|{_NAMES})\b)"
    r"(?:(?: and)? (?P<minor>\d\d?)(?: ?(?:pence|cents?|p)\b|(?= ?[.,!?](?!\d)| ?$)))?"
    r"| ?(?P<small>pence|cents?|p(?!\.m))\b)?"
)
_SCALES = {"k": 1000, " thousand": 1000, " million": 1_000_000}
_RANGE = re.compile(r"([$£€¥₹])(\d[\d.,]{0,15})(?: ?- ?| to )(?=\d)")
_ABOUT_MONEY = re.compile(r"\b(?:price|cost|fee|rate|charge|fare|tariff)s?\b")
_NAMED_AS_MONEY = re.compile(r"(?:price|cost|fee|charge|fare|amount|total|balance|refund|deposit|paid|tax)\w*\W{1,5}$")

_WHEN = re.compile(r"\b\d{4}-\d\d-\d\d(?:t[\d:]+)?\b|\b\d\d?[:.]\d\d(?: ?[ap]m)?\b|\b(?:19|20)\d\d-(?:19|20)\d\d\b")
_MEASURE = re.compile(r"(?:\d{1,4}[a-z]{0,4}-(?:to-)?)?\d{1,4}(?:[a-z]{1,4}|(?:-[a-z]{3,})+)|(?:[a-z]{3,}-)+\d{1,2}s?")
"""Such as 24kW, 10am-12pm, 3-bedroom and under-16s."""
_TOKEN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_DIGITS = re.compile(r"(?<![\w.,-])(?:\d(?:, \d(?!\d)){5,}|\d(?:[ -]?\d){5,})(?!\w)")
_NAMED = re.compile(
    r"\b(?:ref(?:erence)?|(?:confirmation|booking|order|ticket|case|quote) (?:number|code|id))"
    r"(?: number| code)?(?: is|:|\.)? #?(\d[\d -]*\d|[a-z]+-?\d[a-z0-9-]*)"
)
_IN_POUNDS = ("GB", "GG", "GI", "IM", "JE", "EG")
"""Elsewhere a pound is a weight."""


@dataclass(frozen=True)
class Given:
    """The figures in some sources."""

    amounts: frozenset[Decimal]
    keys: str
    """Their letters and digits alone, so that a reference is found however it is spaced."""
    terms: tuple[Decimal, ...] = ()
    """The amounts of money in tools' results, the latest first. A price may be a sum of these."""

    @classmethod
    def of(cls, documents: Iterable[str] = (), results: Iterable[str] = (), echoes: Iterable[str] = ()) -> "Given":
        """Any number from a tool may be a price, and in a document only one that reads as such.

        `echoes` are the customer's words, from which a reference or a phone number may be read back, but no price.
        """
        documents, results, echoes = ([_figures(text) for text in texts] for texts in (documents, results, echoes))
        amounts = {amount for text in results for amount, _ in _amounts(text, pounds=True)}
        for text in documents:
            found = _amounts(text, pounds=True)
            priced = {amount for amount, is_price in found if is_price}
            amounts |= priced or {amount for amount, _ in found if _ABOUT_MONEY.search(text)}
        terms = tuple(amount for text in reversed(results) for amount in _money(text))
        return cls(frozenset(amounts), " ".join(map(reference_key, (*documents, *results, *echoes))), terms)


@dataclass(frozen=True)
class Stated:
    """The prices and references in a part of a reply."""

    prices: frozenset[Decimal]
    references: frozenset[str]
    counts: frozenset[int] = frozenset()
    """Small numbers beside them, such as how many of something."""

    @classmethod
    def of(cls, reply: str, country: str) -> "Stated":
        text = _figures(reply)
        prices = {amount for amount, is_price in _amounts(text, pounds=country in _IN_POUNDS) if is_price}
        rest = _WHEN.sub(";", _AMOUNT.sub(lambda found: ";" if found["sign"] or found["unit"] else found[0], text))
        mixed = [
            token
            for token in _TOKEN.findall(rest)
            if len(token) >= 5 and re.search(r"[a-z].*\d|\d.*[a-z]", token) and not _MEASURE.fullmatch(token)
        ]
        keys = map(reference_key, (*mixed, *_DIGITS.findall(rest), *_NAMED.findall(rest)))
        # A phone number loses its first 0 when it gains a country code.
        return cls(frozenset(prices), frozenset(key.removeprefix("0") for key in keys), _counts(rest))

    def __bool__(self) -> bool:
        return bool(self.prices or self.references)

    def all_in(self, *sources: Given) -> bool:
        terms = [term for given in sources for term in given.terms]
        unsourced = (price for price in self.prices if not any(price in given.amounts for given in sources))
        return all(adds_up(price, terms, self.counts) for price in unsourced) and all(
            any(key in given.keys for given in sources) for key in self.references
        )


def _counts(text: str) -> frozenset[int]:
    return frozenset(map(int, re.findall(r"(?<![\w.,:-])(?:[2-9]|[12]\d)(?![\w:-]|[.,]\d)", text)))


def is_figure(word: str) -> bool:
    """Whether a price or a reference might begin or go on with this word."""
    return bool(re.search(rf"\d|{_SIGN}", in_figures(word)))


def joins_figures(word: str) -> bool:
    return bool(re.fullmatch(rf"\W*(?:and|a|to|point|oh|pounds?|pence|cents?|{_NAMES})?\W*", word.lower()))


def _figures(text: str) -> str:
    return _RANGE.sub(r"\1\2 to \1", in_figures(text.replace("*", "")))


def _money(text: str) -> list[Decimal]:
    """Of a tool's result: numbers that are marked as money, are named as it, or have two decimal places."""
    text, amounts = _WHEN.sub(lambda found: ";" if ":" in found[0] or "-" in found[0] else found[0], text), []
    for found, (amount, is_price) in zip(_AMOUNT.finditer(text), _amounts(text, pounds=True), strict=True):
        named = _NAMED_AS_MONEY.search(text[max(0, found.start() - 30) : found.start()])
        if amount and (is_price or named or re.search(r"\.\d\d$", found["figure"])):
            amounts.append(amount)
    return amounts


def _amounts(text: str, *, pounds: bool) -> list[tuple[Decimal, bool]]:
    """Each number, and whether it is marked as money."""
    amounts = []
    for found in _AMOUNT.finditer(text):
        whole, *cents = re.split(r"[.,](?=\d\d?$)", found["figure"])
        value = Decimal(".".join([re.sub(r"\D", "", whole), *cents])) * _SCALES.get(found["scale"], 1)
        value = value / 100 if found["small"] else value + Decimal(found["minor"] or 0) / 100
        unit = found["unit"] and (pounds or not found["unit"].startswith("pound"))
        amounts.append((value, bool(found["sign"] or found["small"] or unit)))
    return amounts
