"""Finding a direction in which the likelihood rises for ever, or proving that there is none.

Such a direction is an energy that is 0 on every seen row, and at most 0 on every cell. They form a
cone, and the constant -1 is projected onto it by non-negative least squares, adding the cells that
break the bound until none does. No coefficient of an energy that is never positive is larger than
its constant. So with p coefficients the projection's squared length is either 0 or at least 1 / p:
a gap that rounding cannot cross.
"""

from collections.abc import Callable

import numpy as np

from gamete.ising.existence.cones import UndecidedError, project
from gamete.ising.existence.rank import evaluate, spin_couplings, spin_design, spread
from gamete.ising.graph import Graph

_TOLERANCE = 1e-8
_STARTS = 100
_MOST_LISTED = 15  # variables; an engine would go through the whole graph's cells
_MOST_ROUNDS = 1000
_MOST_SHOWN = 4
_CALL_WORK = 2e6  # the multiplications that take as long as a round's calls do


def find_direction(
    graph: Graph, rows: np.ndarray, basis: np.ndarray, highest: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray | None, float]:
    """The direction within the rows' null space, if there is one, and the work that it took."""
    rng, work, size = np.random.default_rng(0), 0.0, basis.shape[1]
    cells, cuts, point = rows[:0], np.empty((0, size)), -basis[0]
    for _ in range(_MOST_ROUNDS):
        if point @ point < 0.5 / len(basis):
            return None, work
        energy = basis @ point
        starts = np.concatenate([_starts(rows, rng), cells[:size]])
        new = _positive_peaks(graph, energy, starts)
        if not len(new):
            new = _positive_peaks(graph, energy, _highest_cells(graph, energy, highest))
        if not len(new):
            return energy, work
        cells = np.concatenate([cells, new])
        cuts = np.concatenate([cuts, spin_design(graph, new) @ basis])
        point, binding = project(-basis[0], cuts)
        work += _CALL_WORK + cuts.size * size
        kept = np.lexsort((-cuts @ point, ~binding))[: 2 * size]
        cells, cuts = cells[kept], cuts[kept]
    raise UndecidedError


def vanishing_cells(
    graph: Graph, rows: np.ndarray, direction: np.ndarray
) -> tuple[tuple[int, ...], ...]:
    """A few of those whose chances the direction takes to 0."""
    cells = _positive_peaks(graph, -direction, _starts(rows, np.random.default_rng(0)))
    return tuple(map(tuple, cells[:_MOST_SHOWN].tolist()))


def _starts(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    anywhere = rng.integers(2, size=(_STARTS, rows.shape[1]), dtype=np.int8)
    return np.concatenate([spread(rows, _STARTS), anywhere])


def _positive_peaks(graph: Graph, energy: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The distinct cells above 0 that flips of one variable at a time lead up to."""
    couplings, spins = spin_couplings(graph, energy), 2.0 * starts - 1
    slopes, moving = spins @ couplings + energy[1 : 1 + graph.variables], np.arange(len(spins))
    while len(moving):
        gains = -spins[moving] * slopes[moving]
        rises = gains.max(axis=1) > _TOLERANCE / 10
        moving, best = moving[rises], gains.argmax(axis=1)[rises]
        spins[moving, best] *= -1
        slopes[moving] += 2 * spins[moving, best, None] * couplings[best]
    peaks = (spins > 0).astype(np.int8)
    distinct = {peak.tobytes() for peak in peaks[evaluate(graph, energy, peaks) > _TOLERANCE]}
    return np.frombuffer(b"".join(sorted(distinct)), np.int8).reshape(-1, graph.variables)


def _highest_cells(
    graph: Graph, energy: np.ndarray, highest: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    if graph.variables <= _MOST_LISTED:
        cells = np.indices([2] * graph.variables, np.int8).reshape(graph.variables, -1).T
        return cells[evaluate(graph, energy, cells).argsort()[-_STARTS:]]
    fields, couplings = np.split(energy[1:], [graph.variables])
    return highest(np.concatenate([fields - graph.sum_at_ends(couplings), 2 * couplings]))
