"""Newton's method, which is IRLS for the Poisson form with its intercept profiled out."""

from typing import NamedTuple

import numpy as np

from gamete.ising.estimate import Estimate
from gamete.ising.exact.likelihood import Likelihood, Point, independent_start
from gamete.ising.graph import Graph

_MOST_STEPS = 200
_SMALLEST_STEP = 1e-9
_LONGEST_STEP = 4.0
_ROUNDING = 1e-13


class Top(NamedTuple):
    point: Point  # with its information
    iterations: int
    converged: bool


def ridge_of(graph: Graph, prior_sd: float | None) -> np.ndarray:
    """[parameter]: the prior's precisions."""
    precision = 0.0 if prior_sd is None else prior_sd**-2
    return np.repeat([0.0, precision], [graph.variables, len(graph.edges)])


def climb(likelihood: Likelihood, ridge: np.ndarray, start: np.ndarray | None = None) -> Top:
    if start is None:
        start = independent_start(likelihood.graph, likelihood.patterns)

    def height(point: Point) -> float:
        return point.log_likelihood - ridge @ point.theta**2 / 2

    point = likelihood.at(start, information=True)
    for iteration in range(_MOST_STEPS):
        step = _newton_step(point, ridge)
        if step is None or np.abs(step).max() < _SMALLEST_STEP:
            return Top(point, iteration, step is not None)
        step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
        slack = _ROUNDING * likelihood.patterns.total * (1 + np.abs(point.theta).sum())
        while height(trial := likelihood.at(point.theta + step, True)) < height(point) - slack:
            step /= 2
        point = trial
    return Top(point, _MOST_STEPS, False)


def _newton_step(point: Point, ridge: np.ndarray) -> np.ndarray | None:
    """Where missing values make the surface curve upward, a step of EM's size."""
    for information in (point.observed, point.expected):
        curvature = information + np.diag(ridge)
        try:
            np.linalg.cholesky(curvature)
        except np.linalg.LinAlgError:
            continue
        return np.linalg.solve(curvature, point.gradient - ridge * point.theta)
    return None


def describe_top(graph: Graph, top: Top, ridge: np.ndarray) -> Estimate:
    point = top.point
    covariance = np.linalg.inv(point.observed + np.diag(ridge))
    to_spins = np.zeros((graph.variables, graph.parameters))
    for ends in graph.terms.T:
        to_spins[ends, np.arange(graph.parameters)] += 0.25
    spin_variances = ((to_spins @ covariance) * to_spins).sum(axis=1)
    fit = point.log_partition, point.log_likelihood, top.iterations, top.converged
    return Estimate(point.theta, np.diag(covariance).copy(), spin_variances, *fit)
