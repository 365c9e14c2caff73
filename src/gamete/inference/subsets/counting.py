"""How many subsets of each size hold the margins of all their terms."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

_MOST_LISTED = 14  # margins, whose own subsets are tried one by one

Margins = Sequence[Sequence[int]]  # [term], each with the margins of its margins
# A log number of ways to choose some margins, how many they are, and the other terms they admit.
Choice = tuple[float, int, int]


def log_counts(margins: Margins, cap: int) -> np.ndarray:
    """[size], for sizes up to `cap`, and 0 beyond.

    Exact for up to 14 margins, or for all pairs of any number of columns. Otherwise a choice of
    main effects is taken to admit the average number of interactions.
    """
    shared = sorted({margin for needed in margins for margin in needed})
    choices = (
        _listed(margins, shared) if len(shared) <= _MOST_LISTED else _averaged(margins, shared)
    )
    log_factorials = np.append(0, np.cumsum(np.log(np.arange(1, len(margins) + 1))))
    counts = np.full(len(margins) + 1, -np.inf)
    for log_ways, size, admitted in choices:
        more = np.arange(min(admitted, cap - size) + 1)
        ways = log_factorials[admitted] - log_factorials[more] - log_factorials[admitted - more]
        counts[size + more] = np.logaddexp(counts[size + more], log_ways + ways)
    return counts.clip(min=0)


def _listed(margins: Margins, shared: list[int]) -> Iterator[Choice]:
    bits = {margin: 1 << place for place, margin in enumerate(shared)}
    needs = [sum(bits[margin] for margin in needed) for needed in margins]
    chosen = np.arange(1 << len(shared))
    closed, admitted = np.ones(len(chosen), bool), np.zeros(len(chosen), int)
    for margin, bit in bits.items():
        closed &= (chosen & bit == 0) | (chosen & needs[margin] == needs[margin])
    for need, count in Counter(x for term, x in enumerate(needs) if term not in bits).items():
        admitted += count * (chosen & need == need)
    sizes = np.bitwise_count(chosen)
    for pair, ways in Counter(
        zip(sizes[closed].tolist(), admitted[closed].tolist(), strict=True)
    ).items():
        yield math.log(ways), *pair


def _averaged(margins: Margins, shared: list[int]) -> Iterator[Choice]:
    mains = {margin for margin in shared if not margins[margin]}
    orders = Counter(
        len(mains.intersection(needed)) for term, needed in enumerate(margins) if term not in mains
    )
    count = len(mains)
    for size in range(count + 1):
        admitted = sum(n * math.comb(size, k) / math.comb(count, k) for k, n in orders.items())
        log_ways = math.lgamma(count + 1) - math.lgamma(size + 1) - math.lgamma(count - size + 1)
        yield log_ways, size, round(admitted)
