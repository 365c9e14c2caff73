"""Cutting chromosomes into regions of about one QTL each, and locating a QTL within a region."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gamete.qtl.posterior.draws import Rows
from gamete.qtl.sites import Sites

_LEAST_SEPARATION = 0.25
_NEAR_BEST = 0.05
_VALLEY_CM = 4.0


class Region(NamedTuple):
    """The sites from `first` up to but not including `end`."""

    first: int
    end: int

    def holds(self, site: np.ndarray) -> np.ndarray:
        return (self.first <= site) & (site < self.end)


class Location(NamedTuple):
    site: int  # the mode
    lo: float
    hi: float


def find_regions(sites: Sites, qtl: Rows, draws: int) -> list[Region]:
    """Regions that tile the genome, in order."""
    pending = [Region(*ends) for ends in pairwise(sites.first.tolist())]
    regions = []
    while pending:
        region = pending.pop()
        cut = _find_cut(sites, region, qtl.where(region.holds(qtl.site)), draws)
        if cut is None:
            regions.append(region)
        else:
            pending += [Region(region.first, cut), Region(cut, region.end)]
    return sorted(regions)


def _find_cut(sites: Sites, region: Region, qtl: Rows, draws: int) -> int | None:
    """A cut pays when both sides hold a QTL at once, and costs when one QTL hops across it."""
    size = region.end - region.first
    if size < 2 or len(qtl.draw) == 0:
        return None
    starts = np.flatnonzero(np.diff(qtl.draw, prepend=-1))
    leftmost, rightmost = (x.reduceat(qtl.site, starts) for x in (np.minimum, np.maximum))
    # Two QTL in neighbouring cells are how the grid draws one very strong QTL between its sites.
    rightmost = np.where(rightmost - leftmost > 1, rightmost, leftmost)
    any_left, all_left = (
        np.bincount(extreme - region.first, minlength=size).cumsum()[:-1]
        for extreme in (leftmost, rightmost)
    )
    score = (any_left - all_left - np.minimum(all_left, len(starts) - any_left)) / draws
    if score.max() < _LEAST_SEPARATION:
        return None
    good = np.flatnonzero(score >= score.max() - _NEAR_BEST)
    borders = sites.upper[region.first + good]
    crowding = sum(
        _mass_near(sites, region, qtl.site, borders, _VALLEY_CM * k) / k**3 for k in (1, 4)
    )
    return region.first + int(good[np.argmin(crowding)]) + 1


def _cumulative(region: Region, site: np.ndarray) -> np.ndarray:
    counts = np.bincount(site - region.first + 1, minlength=region.end - region.first + 1)
    return counts.cumsum() / len(site)


def _edges(sites: Sites, region: Region) -> np.ndarray:
    return np.append(sites.lower[region.first : region.end], sites.upper[region.end - 1])


def _mass_near(
    sites: Sites, region: Region, site: np.ndarray, centres: np.ndarray, radius: float
) -> np.ndarray:
    """The density of `site` around each centre, in a window that stops at the region's ends."""
    edges, cumulative = _edges(sites, region), _cumulative(region, site)
    low, high = (np.clip(centres + side * radius, edges[0], edges[-1]) for side in (-1, 1))
    mass = np.interp(high, edges, cumulative) - np.interp(low, edges, cumulative)
    return mass / np.maximum(high - low, 1e-9)


def locate(sites: Sites, region: Region, site: np.ndarray) -> Location:
    """The shortest stretch that holds 95% of these draws, and their smoothed mode within it."""
    edges, cumulative = _edges(sites, region), _cumulative(region, site)
    ends = np.searchsorted(cumulative, cumulative + 0.95 - 1e-12)
    starts = np.flatnonzero(ends < len(edges))
    start = starts[np.argmin(edges[ends[starts]] - edges[starts])]
    lo, hi = float(edges[start]), float(edges[ends[start]])
    inside = region.first + np.arange(start, ends[start])
    # Two windows make a kernel with a peak, where one would leave a plateau.
    density = sum(
        _mass_near(sites, region, site, sites.position[inside], (hi - lo) / part)
        for part in (8, 24)
    )
    return Location(int(inside[np.argmax(density)]), lo, hi)
