"""Which terms resemble which: the graph along which the sampler makes its local moves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamete.inference.subsets.problem import SubsetProblem

_LEAST_SIMILARITY = 0.1  # a squared correlation
_WINDOW = 256
_REACH_BY_FIT = 32
_MOST_REACHED = 2048
_BLOCK_CELLS = 1 << 22
# The nearest few, then ever fewer, so that steps of every length are on offer at any density.
_RANKS = np.array([0, 1, 2, 3, 4, 5, 7, 10, 14, 20, 29, 42, 62, 92, 140, 210, 320, 480])


class Graph(NamedTuple):
    """Term t is the source of edges `starts[t]` to `starts[t + 1]`. Each edge runs both ways."""

    starts: np.ndarray
    sources: np.ndarray
    targets: np.ndarray


def link_neighbours(problem: SubsetProblem, promising: np.ndarray | None = None) -> Graph:
    """Terms that are `promising`, best first, find their neighbours wherever those lie."""
    count = len(problem.widths)
    edges = [_nearest(problem, terms, others) for terms, others in _comparisons(problem)]
    if promising is not None and not problem.fully_cached:
        edges += _with_all(problem, promising)
    one, other = np.concatenate(edges, axis=1)
    keys = np.sort(np.concatenate([one * count + other, other * count + one]))
    sources, targets = np.divmod(keys[np.diff(keys, prepend=-1) > 0], count)
    return Graph(np.searchsorted(sources, np.arange(count + 1)), sources, targets)


def _comparisons(problem: SubsetProblem) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """All with all if that is at hand. Otherwise terms that are close in the order given, as
    linked markers are, or close in their fit to y, as copies are wherever they lie."""
    design, terms = problem.design, np.arange(len(problem.widths))
    if problem.fully_cached:
        orders = [(terms, len(terms))]
    else:
        fits = np.add.reduceat(design.response**2, design.starts[:-1])
        orders = [(terms, _WINDOW), (np.argsort(fits, kind="stable"), _REACH_BY_FIT)]
    for order, reach in orders:
        for start in range(0, len(terms), _WINDOW):
            stop = start + _WINDOW
            yield order[start:stop], order[max(start - reach, 0) : stop + reach]


def _with_all(problem: SubsetProblem, terms: np.ndarray) -> Iterator[np.ndarray]:
    """Edges from these terms, and then from the neighbours that they found."""
    everything = np.arange(len(problem.widths))
    step = max(_BLOCK_CELLS // int(problem.widths.sum() * problem.widths.mean()), 1)
    for _ in range(2):
        found = [terms[:0]]
        for start in range(0, len(terms), step):
            yield (edges := _nearest(problem, terms[start : start + step], everything))
            found.append(edges[1])
        reached = np.concatenate(found)
        terms = reached[np.sort(np.unique(reached, return_index=True)[1])][:_MOST_REACHED]


def _nearest(problem: SubsetProblem, terms: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Edges [end, edge] from `terms` to the `others` that are most like them."""
    similarity = _similarity(problem, terms, others)
    similarity[terms[:, None] == others] = 0
    ranked = np.argsort(-similarity, axis=1)[:, _RANKS[len(others) > _RANKS]]
    rows, places = np.nonzero(np.take_along_axis(similarity, ranked, 1) > _LEAST_SIMILARITY)
    return np.array([terms[rows], others[ranked[rows, places]]])


def _similarity(problem: SubsetProblem, terms: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Squared correlations summed over two terms' columns, for each column of the narrower."""
    design, rows = problem.design, problem.columns_of(terms)
    if problem.fully_cached:
        squares = design.gram[rows] ** 2
    else:
        is_all = np.array_equal(others, np.arange(len(problem.widths)))  # which spares a copy
        columns = design.vectors if is_all else design.vectors[problem.columns_of(others)]
        squares = (design.vectors[rows] @ columns.T) ** 2
    heights, widths = problem.widths[terms], problem.widths[others]
    for axis, sizes in enumerate([heights, widths]):
        if sizes.max() > 1:
            squares = np.add.reduceat(squares, np.cumsum(sizes) - sizes, axis)
    return squares / np.minimum(heights[:, None], widths)
