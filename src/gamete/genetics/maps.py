"""Genetic maps: recombination fractions, and the positions at which to look for a QTL."""

from collections.abc import Callable, Sequence

import numpy as np

from gamete.core.errors import require_range

MAP_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "haldane": lambda centimorgans: -0.5 * np.expm1(-centimorgans / 50),
    "kosambi": lambda centimorgans: 0.5 * np.tanh(centimorgans / 50),
}
# The length of genome that a chromosome stands for when all its markers share one position.
_POINT_LENGTH = 1.0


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


def even_sites(
    markers: np.ndarray, step: float, required: Sequence[int] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Markers thinned to about half a step apart, and points that split longer gaps evenly.

    Returns the indices of the markers kept, `required` among them, and the extra positions.
    """
    kept = [0]
    for index, position in enumerate(markers):
        if position - markers[kept[-1]] >= max(step / 2, 1e-6):
            kept.append(index)
    indices = np.union1d(kept, required).astype(np.intp)
    if _markers_only(step):
        return indices, np.empty(0)
    anchors = markers[indices]
    pieces = np.ceil(np.diff(anchors) / step - 1e-6).astype(int)
    fillers = [
        np.linspace(anchors[gap], anchors[gap + 1], pieces[gap] + 1)[1:-1]
        for gap in np.flatnonzero(pieces > 1)
    ]
    return indices, np.concatenate([np.empty(0), *fillers])


def cell_edges(sites: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """The bounds of the stretch of the marker span that is nearest to each site."""
    return np.concatenate([markers[:1], (sites[1:] + sites[:-1]) / 2, markers[-1:]])


def cell_lengths(edges: np.ndarray) -> np.ndarray:
    lengths = np.maximum(np.diff(edges), 1e-9)
    return lengths * max(1.0, _POINT_LENGTH / lengths.sum())
