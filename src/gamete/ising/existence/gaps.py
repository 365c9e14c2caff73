"""Existence where missing values could fill the unseen cells, which then depends on the counts."""

import numpy as np

from gamete.ising.estimate import Cause, Estimate, Existence
from gamete.ising.exact.likelihood import Likelihood, Point
from gamete.ising.exact.newton import search_line
from gamete.ising.existence.parts import connected
from gamete.ising.existence.rank import spin_design
from gamete.ising.graph import Graph, full_graph
from gamete.ising.patterns import MISSING, Patterns

_NEGLIGIBLE_ROWS = 1e-6  # of information, or expected in a cell
_ROUNDING = 1e-11
_MOST_STEPS = 100
_LONGEST_STEP = 2.0
_LEAST_SHARE = 1e-6  # of a parameter in the flat directions


def cannot_be_filled(columns: np.ndarray, cause: Cause) -> bool:
    """If so, ruling out the unseen cells raises the chance of every row, whatever the counts.

    `columns` is [variable, row].
    """
    columns, cells = columns[list(cause.variables)], np.array(cause.unseen)[:, :, None]
    fillable = ((columns == cells) | (columns == MISSING)).all(axis=1).any(axis=1)
    if len(columns) == 3:  # a triangle's cells vanish only in opposite pairs
        fillable = fillable.reshape(-1, 2).any(axis=1)
    return not fillable.all()


def is_finite_peak(estimate: Estimate, patterns: Patterns) -> bool:
    """A climb also comes to rest far out on an endless slope, where rounding levels it."""
    widest = 1 / (_NEGLIGIBLE_ROWS * min(1.0, patterns.counts.min()))
    return estimate.converged and 0 < estimate.variances.min() <= estimate.variances.max() < widest


def judge_by_climbing(
    likelihood: Likelihood, start: Point, candidates: list[Cause], proven: list[Cause]
) -> Existence:
    """By the information where the slope ends. The candidates are margins and triangles."""
    engine, graph, patterns = likelihood.engine, likelihood.graph, likelihood.patterns
    row = min(1.0, patterns.counts.min())
    negligible = _NEGLIGIBLE_ROWS * row + _ROUNDING * patterns.total
    point = _level_point(likelihood, start, negligible / 100)
    if point is None:
        return Existence(None)
    values, vectors = np.linalg.eigh(point.observed)  # type: ignore[arg-type]
    if values[0] > negligible:
        return Existence(True)
    loose = (vectors[:, np.abs(values) <= negligible] ** 2).sum(axis=1) > _LEAST_SHARE
    if not loose.any() or negligible > row / 100:  # a saddle, or single rows drown in rounding
        return Existence(None)
    counts = patterns.total * engine.moments(point.theta).mean
    expected = dict(zip(map(tuple, graph.terms.tolist()), counts, strict=True))
    causes = []
    for cause in candidates:
        cells = np.array(cause.unseen)
        rows = _expected_rows(cause.variables, cells, expected, patterns.total)
        if (vanishing := cells[rows < negligible]).size:
            causes.append(cause._replace(unseen=tuple(map(tuple, vanishing.tolist()))))
    return Existence(False, (*causes, *_loose_groups(graph, loose, causes + proven)))


def _level_point(likelihood: Likelihood, point: Point, level: float) -> Point | None:
    """Newton's steps by absolute curvatures, which ridges and endless slopes do not stall."""
    for _ in range(_MOST_STEPS):
        if np.abs(point.gradient).max() < level:
            return point
        values, vectors = np.linalg.eigh(point.observed)  # type: ignore[arg-type]
        lengths = point.gradient @ vectors / np.maximum(np.abs(values), level)
        step = vectors @ lengths.clip(-_LONGEST_STEP, _LONGEST_STEP)
        lowest = point.log_likelihood - level * (1 + np.abs(point.theta).sum())
        trial = search_line(likelihood, np.zeros(len(step)), point, step, lowest, information=True)
        if trial is None:
            break
        point = trial
    return None


def _expected_rows(
    variables: tuple[int, ...], cells: np.ndarray, expected: dict[tuple, float], total: float
) -> np.ndarray:
    """[cell]: in a cell of a pair, or in a cell of a triangle together with its opposite."""
    graph = full_graph(len(variables))
    sums = np.array([expected[variables[a], variables[b]] for a, b in graph.terms])
    ones, both = np.split(sums, [len(variables)])
    products = 4 * both - 2 * ones[graph.edges].sum(axis=1) + total
    spins = (2 * ones - total) * (len(variables) == 2)
    return spin_design(graph, cells) @ np.concatenate([[total], spins, products]) / 4


def _loose_groups(graph: Graph, loose: np.ndarray, causes: list[Cause]) -> list[Cause]:
    """Joined by parameters that the data do not hold, away from the causes already named."""
    named = {variable for cause in causes for variable in cause.variables}
    neighbours: list[set[int]] = [set() for _ in range(graph.variables)]
    for a, b in graph.edges[loose[graph.variables :]].tolist():
        if named.isdisjoint((a, b)):
            neighbours[a].add(b)
            neighbours[b].add(a)
    joined = {variable for variable, around in enumerate(neighbours) if around}
    return [Cause(tuple(sorted(group))) for group in connected(neighbours, joined)]
