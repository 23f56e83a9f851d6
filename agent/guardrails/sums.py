"""Whether a price that no source gave is a right sum of amounts that tools did."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, product
from math import comb

MOST_TERMS = 5
_MOST_SUMS = {True: 4000, False: 120}
"""By whether the price has cents. The more sums are tried, the likelier it is that an invented price meets one."""
_MOST_AMOUNTS = 60


def adds_up(price: Decimal, amounts: Sequence[Decimal], counts: Collection[int] = ()) -> bool:
    """`amounts` has the latest first. `counts` are how many of something were asked for."""
    amounts, budget = amounts[:_MOST_AMOUNTS], _MOST_SUMS[price % 1 != 0]
    if any(amount * count == price for amount in amounts[:budget] for count in counts):
        return True
    return price in _sums(amounts, budget)


def _sums(amounts: Sequence[Decimal], budget: int) -> Iterator[Decimal]:
    for terms in range(2, MOST_TERMS + 1):
        each = 2 ** (terms - 1)
        while terms == 2 and comb(len(amounts), terms) * each > budget:
            amounts = amounts[:-1]
        if (budget := budget - comb(len(amounts), terms) * each) < 0:
            return
        for first, *others in combinations(amounts, terms):
            for signs in product((1, -1), repeat=terms - 1):
                yield abs(first + sum(sign * other for sign, other in zip(signs, others, strict=True)))
