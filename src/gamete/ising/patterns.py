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

    @property
    def gaps(self) -> "Patterns":
        """Those that lack a value."""
        if self.rows.min(initial=0) == MISSING:
            return self.split()[1]
        return Patterns(self.rows[:0], self.counts[:0])

    def split(self) -> tuple["Patterns", "Patterns"]:
        """The complete ones, and those with gaps."""
        gaps = (self.rows == MISSING).any(axis=1)
        return tuple(Patterns(self.rows[x], self.counts[x]) for x in (~gaps, gaps))  # type: ignore[return-value]


def tally(rows: np.ndarray, counts: np.ndarray | None = None) -> Patterns:
    """Rows with a count of 0 or with no value at all say nothing, and are left out."""
    states = np.ascontiguousarray(rows.T, np.int8)
    kept = states.max(axis=0) != MISSING
    if counts is not None:
        kept &= counts > 0
    if not kept.all():
        states, counts = states[:, kept], None if counts is None else counts[kept]
    planes = [states] if states.min(initial=0) != MISSING else [states == 1, states == MISSING]
    packed, totals = _count_distinct(np.concatenate([_pack(plane) for plane in planes]), counts)
    flat = np.unpackbits(packed.ravel(), bitorder="little").view(np.int8)
    bits = flat.reshape(len(packed), len(planes), 8 * packed.shape[1] // len(planes))
    distinct = bits[:, 0] if len(planes) == 1 else bits[:, 0] - bits[:, 1]
    return Patterns(np.ascontiguousarray(distinct[:, : len(states)]), totals.astype(float))


def _pack(bits: np.ndarray) -> np.ndarray:
    """[byte, row] from [variable, row]. np.packbits is many times slower along this axis."""
    packed = np.zeros((-(-len(bits) // 8), bits.shape[1]), np.uint8)
    for place in range(8):
        part = bits[place::8].view(np.uint8)
        packed[: len(part)] |= part * np.uint8(1 << place)
    return packed


def _count_distinct(packed: np.ndarray, counts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, as [pattern, byte], and their totals."""
    width, size = packed.shape
    if width > 8:
        rows = np.ascontiguousarray(packed.T).view(f"V{width}").ravel()
        found, which = np.unique(rows, return_inverse=True)
        return found.view(np.uint8).reshape(-1, width), np.bincount(which, counts)
    kind = np.dtype(f"<u{1 << (width - 1).bit_length()}")
    keys = np.zeros(size, kind)
    for place, byte in enumerate(packed):
        keys.view(np.uint8)[place :: kind.itemsize] = byte
    if keys.max(initial=0) < 4 * size:  # a slot for every key is cheaper than sorting
        totals = np.bincount(keys.astype(np.intp), counts)
        found = np.flatnonzero(totals > 0)
        totals = totals[found]
    elif counts is None:
        found, totals = np.unique(keys, return_counts=True)
    else:
        found, which = np.unique(keys, return_inverse=True)
        totals = np.bincount(which, counts)
    return found.astype(kind).view(np.uint8).reshape(-1, kind.itemsize)[:, :width], totals
