"""The data as plain arrays."""

from typing import NamedTuple

import numpy as np

MISSING = -1


class Patterns(NamedTuple):
    """Distinct rows in a fixed order, so that the order of a file's rows changes nothing."""

    rows: np.ndarray  # [pattern, variable], int8: 0, 1 or MISSING
    counts: np.ndarray  # [pattern], float, above 0

    @property
    def total(self) -> float:
        return float(self.counts.sum())

    def split(self) -> tuple["Patterns", "Patterns"]:
        """The complete ones, and those with gaps."""
        gaps = (self.rows == MISSING).any(axis=1)
        return tuple(Patterns(self.rows[x], self.counts[x]) for x in (~gaps, gaps))  # type: ignore[return-value]


def tally(rows: np.ndarray, counts: np.ndarray | None = None) -> Patterns:
    """Rows with a count of 0 or with no value at all say nothing, and are left out."""
    bits = np.packbits(np.concatenate([rows == 1, rows == MISSING], axis=1), axis=1)
    if bits.shape[1] <= 8:  # integers sort several times faster than bytes
        keys = np.pad(bits, ((0, 0), (0, 8 - bits.shape[1]))).copy(order="C").view("<u8")
    else:
        keys = np.ascontiguousarray(bits).view(f"V{bits.shape[1]}")
    _, first, which = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    distinct, totals = rows[first].astype(np.int8), np.bincount(which, counts).astype(float)
    kept = (totals > 0) & (distinct != MISSING).any(axis=1)
    return Patterns(distinct[kept], totals[kept])
