"""The same model with some variables' two values swapped.

E[ab] - E[a]E[b] cancels for variables that are nearly always 1, but not once they are swapped.
"""

import numpy as np

from gamete.ising.engine import Moments
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING


class Swap:
    """Each statistic is a constant, plus or minus its swapped self, plus swapped variables."""

    def __init__(self, graph: Graph, swapped: np.ndarray) -> None:
        self.swapped, self.size = swapped, graph.variables
        first, second = graph.edges.T
        signs, couplings = 1.0 - 2 * swapped, np.arange(graph.variables, graph.parameters)
        self.constants = np.concatenate([swapped, swapped[first] * swapped[second]]).astype(float)
        self.signs = np.concatenate([signs, signs[first] * signs[second]])
        self.linear = np.zeros((graph.parameters, graph.variables))
        self.linear[couplings, first] = signs[first] * swapped[second]
        self.linear[couplings, second] = signs[second] * swapped[first]

    def rows(self, rows: np.ndarray) -> np.ndarray:
        return np.where(rows == MISSING, rows, rows ^ self.swapped)

    def parameters(self, theta: np.ndarray) -> np.ndarray:
        moved = self.signs * theta
        moved[: self.size] += theta @ self.linear
        return moved

    def undo(self, moments: Moments, theta: np.ndarray, total: float) -> Moments:
        """`moments` are added up over `total` rows."""
        log_sum = moments.log_sum + total * float(self.constants @ theta)
        mean = total * self.constants + self._mix(moments.mean[:, None])[:, 0]
        if moments.covariance is None:
            return Moments(log_sum, mean, None)
        return Moments(log_sum, mean, self._mix(self._mix(moments.covariance).T))

    def _mix(self, values: np.ndarray) -> np.ndarray:
        return self.signs[:, None] * values + self.linear @ values[: self.size]
