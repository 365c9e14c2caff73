"""Genetic maps: recombination fractions, and the positions at which to look for a QTL."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import require_range

MAP_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "haldane": lambda centimorgans: -0.5 * np.expm1(-centimorgans / 50),
    "kosambi": lambda centimorgans: 0.5 * np.tanh(centimorgans / 50),
}
# The length of genome that a chromosome stands for when all its markers share one position.
_POINT_LENGTH = 1.0
_TINY = 1e-6  # cM


def _markers_only(step: float) -> bool:
    if step != 0:
        require_range("--step (unless 0)", step, 0.01, 1000)
    return step == 0


def fixed_grid(markers: np.ndarray, step: float) -> np.ndarray:
    """Points every `step` cM from the first marker to the last, except those on a marker."""
    if _markers_only(step):
        return np.empty(0)
    grid = markers[0] + step * np.arange(int((markers[-1] - markers[0]) / step + 1e-10) + 1)
    return grid[~np.isin(grid, markers)]


class Cells(NamedTuple):
    """Stretches that tile a chromosome from its first marker to its last, each with one site."""

    markers: np.ndarray  # the indices of the markers that are sites
    between: np.ndarray  # the positions of the other sites
    edges: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        lengths = np.maximum(np.diff(self.edges), _TINY / 1000)
        return lengths * max(1.0, _POINT_LENGTH / lengths.sum())


def divide(markers: np.ndarray, step: float, required: Sequence[int] = ()) -> Cells:
    """Cells of at most `step` cM, with a site in the middle of each; or one around each marker.

    Cells end at markers, as far as those are half a step apart. A site in the middle then serves
    any QTL in the cell, however strong: the individuals that recombined there may go either way.
    The `required` markers are sites too, with cells of no length.
    """
    markers_only = _markers_only(step) or markers[-1] - markers[0] < _TINY
    kept = [0]
    for index, position in enumerate(markers):
        if position - markers[kept[-1]] >= (_TINY if markers_only else step / 2):
            kept.append(index)
    if markers_only:
        indices = np.union1d(kept, required).astype(np.intp)
        middles = (markers[indices[1:]] + markers[indices[:-1]]) / 2
        return Cells(indices, np.empty(0), np.concatenate([markers[:1], middles, markers[-1:]]))

    indices = np.array(required, np.intp)
    anchors = np.union1d(markers[[*kept, -1]], markers[indices])
    pieces = np.ceil(np.diff(anchors) / step - _TINY).astype(int)
    fillers = [
        np.linspace(anchors[gap], anchors[gap + 1], pieces[gap] + 1)[1:-1]
        for gap in np.flatnonzero(pieces > 1)
    ]
    edges = np.sort(np.concatenate([anchors, *fillers]))
    return Cells(indices, (edges[1:] + edges[:-1]) / 2, np.sort(np.append(edges, markers[indices])))
