"""Sums over individuals at every site, kept running along a chromosome.

Between close markers only the recombinants' genotypes change, so each site's sums follow from the
last site's in a few steps. With probabilities rounded, and in single precision, a LOD is good to
about 0.002: enough for a threshold, or to tell where the exact scan need not look.
"""

from functools import cache

import numpy as np

from gamete.core.jit import kernel
from gamete.qtl.scan.design import Design

_ROUNDING = np.float32(1024)
_MOST_CHANGES = 0.08  # of all entries; beyond, a matrix product is as fast


class RunningSums:
    """Of the QTL's columns on one chromosome, and of their products."""

    def __init__(self, design: Design, probabilities: np.ndarray) -> None:
        rounded = np.rint(probabilities.astype(np.float32) * _ROUNDING) / _ROUNDING
        columns = design.expected(rounded).astype(np.float32)
        self.columns = len(columns)
        self._changes = cache(lambda *which: _find_changes(np.prod(columns[list(which)], axis=0)))
        changes = sum(len(self._changes(column)[0]) for column in range(len(columns)))
        self.is_quick = changes < _MOST_CHANGES * columns.size

    def __call__(self, vectors: np.ndarray, *which: int) -> np.ndarray:
        """[site, vector]: float32 vectors[individual, vector] times the product of some columns."""
        individuals, amounts, ends = self._changes(*which)
        sums = np.empty((len(ends), vectors.shape[1]), np.float32)
        _accumulate(individuals, amounts, ends, vectors, sums)
        return sums


def _find_changes(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sites, size = columns.shape
    columns[1:] -= columns[:-1]
    places = np.flatnonzero(columns != 0)
    ends = np.searchsorted(places, size * np.arange(1, sites + 1))
    return places % size, columns.ravel()[places], ends


@kernel
def _accumulate(
    individuals: np.ndarray,
    amounts: np.ndarray,
    ends: np.ndarray,
    vectors: np.ndarray,
    sums: np.ndarray,
) -> None:
    change, count = 0, sums.shape[1]
    for site in range(len(ends)):
        here, before = sums[site], sums[site - 1]
        for v in range(count):
            here[v] = before[v] if site else 0
        while change + 1 < ends[site]:  # two at a time, to halve the writing
            a, one = amounts[change], vectors[individuals[change]]
            b, other = amounts[change + 1], vectors[individuals[change + 1]]
            for v in range(count):
                here[v] += a * one[v] + b * other[v]
            change += 2
        if change < ends[site]:
            a, one = amounts[change], vectors[individuals[change]]
            for v in range(count):
                here[v] += a * one[v]
            change += 1
