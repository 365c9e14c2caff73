"""What an exact engine computes for one graph. `theta` is always in 0/1 coding."""

from typing import NamedTuple, Protocol

import numpy as np

from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns


class Moments(NamedTuple):
    """The log of a sum of weights, with its gradient and Hessian."""

    log_sum: float
    mean: np.ndarray  # [parameter]
    covariance: np.ndarray | None  # [parameter, parameter], if asked for


class Engine(Protocol):
    graph: Graph

    def moments(self, theta: np.ndarray, covariance: bool = False) -> Moments:
        """Over all configurations, so that `log_sum` is the log partition function."""

    def completed(self, theta: np.ndarray, gaps: Patterns, covariance: bool = False) -> Moments:
        """Over the ways to fill each pattern, added up over the patterns by their counts."""

    def highest(self, theta: np.ndarray) -> np.ndarray:
        """[row, variable]: a configuration of the greatest energy, then perhaps other high ones."""

    def marginals(self, theta: np.ndarray, given: np.ndarray) -> np.ndarray:
        """[row, variable]: the chance of a 1, given each row's values that are not MISSING."""

    def draw(
        self, theta: np.ndarray, given: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """[count, variable], int8: independent draws, given the one row `given`."""
