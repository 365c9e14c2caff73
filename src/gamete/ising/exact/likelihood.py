"""The log likelihood of what was observed, with missing values summed out."""

from typing import NamedTuple

import numpy as np

from gamete.ising.engine import Engine
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING, Patterns

_BLOCK_CELLS, _FEWEST_ROWS = 15_000, 200


class Point(NamedTuple):
    """The log likelihood and its derivatives at `theta`."""

    theta: np.ndarray
    log_partition: float
    log_likelihood: float
    gradient: np.ndarray
    expected: np.ndarray | None  # the information if no value were missing
    observed: np.ndarray | None  # minus the Hessian
    mean: np.ndarray  # of the statistics, under the model


class Likelihood:
    def __init__(self, engine: Engine, patterns: Patterns) -> None:
        self.engine, self.graph, self.patterns = engine, engine.graph, patterns
        self.complete, self.gaps = patterns, Patterns(patterns.rows[:0], patterns.counts[:0])
        if patterns.rows.min(initial=0) == MISSING:
            self.complete, self.gaps = patterns.split()
        self.sums = sum_statistics(self.graph, self.complete)

    def at(self, theta: np.ndarray, information: bool = False) -> Point:
        total, model = self.patterns.total, self.engine.moments(theta, information)
        value, gradient = float(self.sums @ theta), self.sums - total * model.mean
        expected = observed = None if model.covariance is None else total * model.covariance
        if len(self.gaps.rows):
            filled = self.engine.completed(theta, self.gaps, information)
            value, gradient = value + filled.log_sum, gradient + filled.mean
            if expected is not None and filled.covariance is not None:
                observed = expected - filled.covariance
        value -= total * model.log_sum
        return Point(theta, model.log_sum, value, gradient, expected, observed, model.mean)

    def start(self) -> np.ndarray:
        """`independent_start`, with no second pass over complete data."""
        if len(self.gaps.rows):
            return independent_start(self.graph, self.patterns)
        return _log_odds(self.graph, self.sums[: self.graph.variables], self.patterns.total)


def sum_statistics(graph: Graph, complete: Patterns) -> np.ndarray:
    is_dense = graph.variables**2 <= 50 * graph.parameters  # then a matrix product is quicker
    # Small blocks stay in the cache, and reuse memory that is already mapped.
    step = max(_BLOCK_CELLS // (graph.variables if is_dense else graph.parameters), _FEWEST_ROWS)
    sums, terms = np.zeros(graph.parameters), tuple(graph.terms.T)
    for start in range(0, len(complete.rows), step):
        rows, counts = (part[start : start + step] for part in complete)
        if is_dense:
            values = rows.astype(float)
            sums += ((values.T * counts) @ values)[terms]
        else:
            sums += counts @ graph.statistics(rows)
    return sums


def independent_start(graph: Graph, patterns: Patterns) -> np.ndarray:
    """The maximum with no couplings."""
    ones = np.einsum("r,rv->v", patterns.counts, patterns.rows == 1)
    seen = np.einsum("r,rv->v", patterns.counts, patterns.rows != MISSING)
    return _log_odds(graph, ones, seen)


def _log_odds(graph: Graph, ones: np.ndarray, seen: np.ndarray | float) -> np.ndarray:
    return np.concatenate([np.log(ones / (seen - ones)), np.zeros(len(graph.edges))])
