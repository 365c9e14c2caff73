"""The exact engine for graphs of small treewidth."""

import numpy as np

from gamete.inference.junction.binary.forest import Forest, build_cliques, highest_state
from gamete.ising.engine import Moments
from gamete.ising.exact.likelihood import sum_statistics
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.tree.pieces import Pieces, find_pieces
from gamete.ising.tree.planning import TreePlan


class TreeEngine:
    """It keeps its last tables and gaps, so each thread needs its own."""

    def __init__(self, plan: TreePlan) -> None:
        self.plan, self.graph = plan, plan.graph
        self._turn = np.argsort(plan.order)
        ends = np.sort(self._turn[self.graph.edges], axis=1)
        ranked = np.lexsort(ends.T[::-1])
        self._tree = build_cliques(self.graph.variables, ends[ranked], plan.width)
        self._parameter = np.concatenate([plan.order, self.graph.variables + ranked])  # [term]
        self._term = np.argsort(self._parameter)
        self._model: tuple[np.ndarray, Forest] | None = None
        self._gaps: tuple[Patterns, np.ndarray, list[Pieces]] | None = None

    def moments(self, theta: np.ndarray, covariance: bool = False) -> Moments:
        forest = self._at(theta)
        matrix = self.covariance_times(theta, np.eye(len(theta))) if covariance else None
        return Moments(float(forest.log_sums.sum()), forest.means[self._term], matrix)

    def covariance_times(
        self, theta: np.ndarray, directions: np.ndarray, jobs: int = 1
    ) -> np.ndarray:
        """[parameter, direction], with no need of the matrix."""
        return self._at(theta).covariance_times(directions[self._parameter], jobs)[self._term]

    def completed(self, theta: np.ndarray, gaps: Patterns, covariance: bool = False) -> Moments:
        observed, batches = self.split_gaps(gaps)
        log_sum, mean = float(observed @ theta), observed.copy()
        matrix = np.zeros((len(theta), len(theta))) if covariance else None
        for pieces in batches:
            forest, counts = pieces.at(theta), gaps.counts[pieces.row]
            log_sum += counts[: len(pieces.variable)] @ forest.log_sums
            mean += pieces.terms.T @ (counts * forest.means)
            if matrix is not None:
                matrix += pieces.covariance(forest, gaps.counts).toarray()
        return Moments(float(log_sum), mean, matrix)

    def split_gaps(self, gaps: Patterns) -> tuple[np.ndarray, list[Pieces]]:
        """The statistics' sums if every gap were 0, and the pieces that add to them."""
        if self._gaps is None or self._gaps[0] is not gaps:
            zeroed = Patterns(np.maximum(gaps.rows, 0), gaps.counts)
            self._gaps = gaps, sum_statistics(self.graph, zeroed), find_pieces(self.plan, gaps.rows)
        return self._gaps[1:]

    def highest(self, theta: np.ndarray) -> np.ndarray:
        return highest_state(self._tree, theta[self._parameter])[None, self._turn]

    def marginals(self, theta: np.ndarray, given: np.ndarray) -> np.ndarray:
        chances = given.astype(float)
        for pieces in find_pieces(self.plan, given):
            gaps = len(pieces.variable)
            chances[pieces.row[:gaps], pieces.variable] = pieces.at(theta).means[:gaps]
        return chances

    def draw(
        self, theta: np.ndarray, given: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        if np.all(given == MISSING):
            return self._at(theta).draw(count, rng)[:, self._turn]
        draws = np.full((count, self.graph.variables), given, np.int8)
        for pieces in find_pieces(self.plan, given[None]):
            draws[:, pieces.variable] = pieces.at(theta).draw(count, rng)
        return draws

    def _at(self, theta: np.ndarray) -> Forest:
        if self._model is None or not np.array_equal(self._model[0], theta):
            self._model = None  # frees the old tables first
            self._model = theta.copy(), Forest(self._tree, theta[self._parameter])
        return self._model[1]
