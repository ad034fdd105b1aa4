"""Pairing what comes out of a library with what went in, such as a queue's items or a pool's jobs.

The library is not recorded, so the pairs are found by value and by order.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Offer = TypeVar("Offer")
Taker = TypeVar("Taker")

MOST_PAIRED = 250


def pair_up(
    offers: Sequence[Offer], takers: Iterable[Taker], fits: Callable[[Offer, Taker], bool]
) -> list[tuple[Offer, Taker, bool]]:
    """Give each taker the first offer that fits and is left, and tell whether it had no choice.

    A taker that finds none left shows that something unseen has made offers too.
    """
    left, doubted, pairs = dict(enumerate(offers)), set[int](), []
    for taker in takers:
        fitting = [index for index, offer in left.items() if fits(offer, taker)]
        if fitting:
            doubted.update(fitting if fitting[1:] else ())
            pairs.append((fitting[0], taker))
            del left[fitting[0]]
        else:
            doubted.update(index for index, offer in enumerate(offers) if fits(offer, taker))
    return [(offers[index], taker, index not in doubted) for index, taker in pairs]
