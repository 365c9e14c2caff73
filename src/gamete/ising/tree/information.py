"""The observed information as an operator, and equations in it by conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from gamete.ising.patterns import Patterns
from gamete.ising.tree.engine import TreeEngine
from gamete.ising.tree.planning import TreePlan

_MOST_STORED_LOAD = 127  # a piece with more parameters would fill the sparse matrix
_MOST_ITERATIONS = 1000
_LEAST_CHANCE = 1e-12


class Information:
    """At `theta`, of `total` rows among which are the `gaps`, with the prior's precisions added."""

    def __init__(
        self,
        engine: TreeEngine,
        theta: np.ndarray,
        total: float,
        gaps: Patterns,
        ridge: np.ndarray,
        jobs: int,
    ) -> None:
        self._engine, self._theta, self._total, self._jobs = engine, theta, total, jobs
        self._counts, self._ridge = gaps.counts, ridge[:, None]
        self._lost, self._large = csr_array((len(theta), len(theta))), []
        for pieces in engine.split_gaps(gaps)[1]:
            if pieces.load > _MOST_STORED_LOAD:
                self._large.append(pieces)
            else:
                self._lost += pieces.covariance(pieces.at(theta), gaps.counts)
        means = engine.moments(theta).mean
        self.whitener = _whitener(engine.plan, means, ridge / total) / np.sqrt(total)

    def expected(self, directions: np.ndarray) -> np.ndarray:
        """The product if no value were missing."""
        products = self._engine.covariance_times(self._theta, directions, self._jobs)
        return self._total * products + self._ridge * directions

    def observed(self, directions: np.ndarray) -> np.ndarray:
        products = self.expected(directions) - self._lost @ directions
        for pieces in self._large:
            lost = pieces.at(self._theta).covariance_times(pieces.terms @ directions, self._jobs)
            products -= pieces.terms.T @ (self._counts[pieces.row, None] * lost)
        return products

    def guess(self, sides: np.ndarray) -> np.ndarray:
        """Roughly the inverse times `sides`."""
        return self.whitener.T @ (self.whitener @ sides)

    def solve(
        self, times: Callable[[np.ndarray], np.ndarray], sides: np.ndarray, tolerance: float
    ) -> np.ndarray | None:
        """For each column. None if the operator is not positive definite, or too nearly so."""
        solution, residual, direction = np.zeros(sides.shape), sides.copy(), self.guess(sides)
        size = _dots(residual, direction)
        enough = tolerance**2 * size
        for _ in range(_MOST_ITERATIONS):
            live = size > enough
            if not live.any():
                return solution
            product = times(direction)
            curvature = _dots(direction, product)
            if not (curvature[live] > 0).all():
                return None
            length = np.divide(size, curvature, out=np.zeros(len(size)), where=live)
            solution += length * direction
            residual -= length * product
            guess = self.guess(residual)
            size, before = _dots(residual, guess), size
            direction *= np.divide(size, before, out=np.zeros(len(size)), where=live)
            direction += guess
        return None


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("pk,pk->k", left, right)


def _whitener(plan: TreePlan, means: np.ndarray, ridge: np.ndarray) -> csr_array:
    """Standardised residuals, which on a graph without loops are uncorrelated.

    An edge's statistic is regressed on its two ends, and a variable on its closest later neighbour.
    """
    graph, turn = plan.graph, np.argsort(plan.order)
    fields, couplings = np.arange(graph.variables), np.arange(graph.variables, graph.parameters)
    own, later = plan.order[np.sort(turn[graph.edges], axis=1)].T
    both = means[couplings]
    cells = [both, means[own] - both, means[later] - both, 1 - means[own] - means[later] + both]
    rarity = 1 / np.maximum(cells, _LEAST_CHANCE)
    of_edges = 1 / rarity.sum(axis=0)
    on_own, on_later = (rarity[[1, 2]] + rarity[3]) * of_edges

    of_fields = np.maximum(means[fields] * (1 - means[fields]), _LEAST_CHANCE)
    slopes = (both - means[own] * means[later]) / of_fields[later]
    explained = slopes**2 * of_fields[later]
    ranked = np.lexsort((-explained, own))
    best = ranked[np.unique(own[ranked], return_index=True)[1]]
    of_fields[own[best]] = np.maximum(of_fields[own[best]] - explained[best], _LEAST_CHANCE)

    rows = np.concatenate([fields, couplings, couplings, couplings, own[best]])
    columns = np.concatenate([fields, couplings, own, later, later[best]])
    values = np.concatenate([np.ones(graph.parameters), -on_own, -on_later, -slopes[best]])
    spreads = np.sqrt(np.concatenate([of_fields, of_edges]) + ridge)
    return csr_array((values / spreads[rows], (rows, columns)))
