"""The peaks of LOD curves and their intervals, in one pass over each curve."""

import math

import numpy as np

from gamete.core.jit import inner, kernel

DROP = 1.5
COVERAGE = 0.95
# A curve wanders alike at any height on the scale of z = sqrt(2 ln 10 LOD). Two summits are two
# peaks if the valley between them is this far below both.
_VALLEY = 2.0
_Z_SQUARED = 2 * math.log(10)
_NEGLIGIBLE = 8.0  # LOD below the peak
_HALVINGS = 20
COLUMNS = ("trait", "pos", "lo", "hi", "drop_lo", "drop_hi")


def locate_peaks(lod: np.ndarray, floors: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """[peak, COLUMNS] as indices into lod[trait, site], for peaks above each trait's floor."""
    rows = np.flatnonzero(lod.max(axis=1) > floors)
    widths = np.gradient(positions) + 1e-12 if len(positions) > 1 else np.ones(1)
    found = np.empty((len(rows) * (1 + len(positions) // 2), len(COLUMNS)), np.int32)
    count = _locate(np.ascontiguousarray(lod), rows, floors, widths, np.empty(len(widths)), found)
    return found[:count].copy()


@kernel
def _locate(
    lod: np.ndarray,
    rows: np.ndarray,
    floors: np.ndarray,
    widths: np.ndarray,
    areas: np.ndarray,
    found: np.ndarray,
) -> int:
    count, sites = 0, lod.shape[1]
    for row in rows:
        curve, start = lod[row], 0
        while start < sites:
            summit, valley, more = _next_hill(curve, start)
            end = valley + 1 if more else sites
            if curve[summit] > floors[row]:
                peak = found[count]
                peak[0], peak[1] = row, summit
                level = _credible_level(curve[start:end], curve[summit], widths[start:], areas)
                peak[2], peak[3] = _reach(curve, start, end, level)
                low, high = _reach(curve, start, end, curve[summit] - DROP)
                peak[4], peak[5] = low - (low > start), high + (high + 1 < end)
                count += 1
            start = valley if more else sites
    return count


@inner
def _next_hill(curve: np.ndarray, start: int) -> tuple[int, int, bool]:
    """The next summit, the valley after it, and whether another summit follows."""
    summit = valley = start
    top = bottom = math.sqrt(_Z_SQUARED * curve[start])
    for site in range(start + 1, len(curve)):
        height = math.sqrt(_Z_SQUARED * curve[site])
        if top - bottom >= _VALLEY and height - bottom >= _VALLEY:
            return summit, valley, True
        if height > top:
            summit, valley, top, bottom = site, site, height, height
        elif height < bottom:
            valley, bottom = site, height
    return summit, valley, False


@inner
def _credible_level(curve: np.ndarray, top: float, widths: np.ndarray, areas: np.ndarray) -> float:
    """The highest LOD such that the sites at or above it hold enough of the area under 10^LOD."""
    total = 0.0
    for site in range(len(curve)):
        below = top - curve[site]
        areas[site] = widths[site] * math.exp(-below * _Z_SQUARED / 2) if below < _NEGLIGIBLE else 0
        total += areas[site]
    low, high = top - _NEGLIGIBLE, top
    for _ in range(_HALVINGS):
        level, held = (low + high) / 2, 0.0
        for site in range(len(curve)):
            held += areas[site] * (curve[site] >= level)
        if held >= COVERAGE * total:
            low = level
        else:
            high = level
    return low


@inner
def _reach(curve: np.ndarray, start: int, end: int, level: float) -> tuple[int, int]:
    """The first and last site at or above a level."""
    last = end - 1
    while curve[start] < level:
        start += 1
    while curve[last] < level:
        last -= 1
    return start, last
