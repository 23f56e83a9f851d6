"""Sharing a node's places among its tenants, so that a busy one leaves some for the rest."""

from collections import Counter
from collections.abc import Collection, Iterable


def has_room(tenant: str, holders: Iterable[str], places: int, tenants: Collection[str]) -> bool:
    """`holders` names the tenant of each place that is taken.

    Half of the places are shared out as reserves, of at least one each. The rest go to whoever comes first.
    """
    taken, reserve = Counter(holders), max(1, places // (2 * len(tenants)))
    if taken[tenant] < reserve:
        return taken.total() < places
    kept = sum(max(0, reserve - taken[other]) for other in tenants)
    return taken.total() + min(kept, places // 2) < places
