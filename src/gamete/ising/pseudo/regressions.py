"""The logistic regression of each variable on its neighbours.

Predictors are centred, so a variable's first coefficient is its log odds at their means.
"""

import numpy as np
from scipy.sparse import csr_array

from gamete.core.jit import kernel
from gamete.inference.doubles import bounded_exp, bounded_log
from gamete.ising.graph import Graph
from gamete.ising.neighbours import list_neighbours
from gamete.ising.patterns import Patterns

_CACHED_CELLS = 200_000


class Regressions:
    def __init__(self, graph: Graph, complete: Patterns, means: np.ndarray) -> None:
        self.graph, self.neighbours = graph, list_neighbours(graph)
        self.counts = np.ascontiguousarray(complete.counts, float)
        self.columns = np.ones((graph.variables + 1, len(self.counts)), np.int8)  # last: constant
        self.columns[:-1] = complete.rows.T
        self.centres = np.append(means, 0.0)

    def evaluate(
        self, variable: int, coefficients: np.ndarray, counts: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient, and each row's value less its fitted chance."""
        others = self.neighbours.others[self.neighbours.of(variable)]
        gradient, residuals, work = (np.empty(len(x)) for x in (others, counts, counts))
        data = self.columns, self.centres, counts
        value = _evaluate(*data, variable, others, coefficients, gradient, residuals, work)
        return value, gradient, residuals

    def design(self, variable: int, rows: slice, precision: type) -> np.ndarray:
        """[term, row]"""
        others = self.neighbours.others[self.neighbours.of(variable)]
        design: np.ndarray = self.columns[others, rows].astype(precision)
        design -= self.centres[others, None].astype(precision)
        return design

    def curvature(self, variable: int, coefficients: np.ndarray, precision: type) -> np.ndarray:
        misses = np.abs(self.evaluate(variable, coefficients, self.counts)[2])
        # The floor keeps products clear of subnormal numbers, which are slow.
        roots = np.sqrt(self.counts * misses * (1 - misses) + 1e-20).astype(precision)
        total, step = np.zeros((len(coefficients),) * 2), _CACHED_CELLS // len(coefficients) + 256
        for start in range(0, len(roots), step):
            design = self.design(variable, slice(start, start + step), precision)
            design *= roots[start : start + step]
            total += design @ design.T
        return total

    def to_fields(self) -> csr_array:
        """From centred parameters to the fields in 0/1 coding, then those in -1/+1 coding."""
        starts, others, parameters = self.neighbours
        is_field, centres = others == self.graph.variables, self.centres[others]
        weights = np.where(is_field, [[1.0], [0.5]], [-centres, 0.25 - centres / 2])
        layout = np.tile(parameters, 2), np.concatenate([starts, starts[1:] + starts[-1]])
        return csr_array((weights.ravel(), *layout))


@kernel
def _evaluate(
    columns: np.ndarray,
    centres: np.ndarray,
    counts: np.ndarray,
    variable: int,
    others: np.ndarray,
    coefficients: np.ndarray,
    gradient: np.ndarray,
    residuals: np.ndarray,
    work: np.ndarray,
) -> float:
    rows, offset = len(counts), 0.0
    for term in range(len(others)):
        offset -= coefficients[term] * centres[others[term]]
    for row in range(rows):
        work[row] = offset
    for term in range(len(others)):
        column, coefficient = columns[others[term]], coefficients[term]
        for row in range(rows):
            work[row] += coefficient * column[row]
    value, total, column = 0.0, 0.0, columns[variable]
    for row in range(rows):
        sign = 2.0 * column[row] - 1.0
        odds_against = bounded_exp(-sign * work[row])
        value -= counts[row] * bounded_log(1 + odds_against)
        residuals[row] = sign * odds_against / (1 + odds_against)
    for row in range(rows):
        work[row] = counts[row] * residuals[row]
        total += work[row]
    for term in range(len(others)):
        column, product = columns[others[term]], 0.0
        for row in range(rows):
            product += work[row] * column[row]
        gradient[term] = product - centres[others[term]] * total
    return value
