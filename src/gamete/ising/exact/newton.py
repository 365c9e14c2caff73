"""Newton's method, which is IRLS for the Poisson form with its intercept profiled out."""

from typing import NamedTuple

import numpy as np

from gamete.ising.estimate import Estimate
from gamete.ising.exact.likelihood import Likelihood, Point
from gamete.ising.graph import Graph

MOST_STEPS = 200
_MOST_HALVINGS = 30
_SMALLEST_STEP = 1e-9
_LONGEST_STEP = 4.0
_LONGEST_NOISE = 1e-3
_LEAST_SHARE = 1e-3
_ROUNDING, _FLAT = 1e-13, 1e-14  # for each row


class Top(NamedTuple):
    point: Point  # with its information
    iterations: int
    converged: bool


def ridge_of(graph: Graph, prior_sd: float | None) -> np.ndarray:
    """[parameter]: the prior's precisions."""
    precision = 0.0 if prior_sd is None else prior_sd**-2
    return np.repeat([0.0, precision], [graph.variables, len(graph.edges)])


def height(point: Point, ridge: np.ndarray) -> float:
    return point.log_likelihood - float(ridge @ point.theta**2) / 2


def climb(likelihood: Likelihood, ridge: np.ndarray, start: np.ndarray | None = None) -> Top:
    """It has converged only at a strict maximum: not on a ridge, a saddle or an endless slope."""
    total, previous = likelihood.patterns.total, np.inf
    point = likelihood.at(likelihood.start() if start is None else start, information=True)
    for iteration in range(MOST_STEPS):
        step = newton_step(point, ridge, total)
        is_concave = step is not None
        if step is None and (step := _step_off_concave(point, ridge, total)) is None:
            return Top(point, iteration, False)
        longest, level = np.abs(step).max(), is_level(point, ridge, total)
        if has_settled(longest, previous, level):
            return Top(point, iteration, is_concave)
        trial = search_line(likelihood, ridge, point, step, height(point, ridge), information=True)
        if trial is None or (level and not is_concave):
            return Top(point, iteration, False)
        point, previous = trial, longest
    return Top(point, MOST_STEPS, False)


def is_level(point: Point, ridge: np.ndarray, total: float) -> bool:
    return bool(np.abs(point.gradient - ridge * point.theta).max() < _ROUNDING * total)


def has_settled(step: float, previous: float, level: bool) -> bool:
    """Under huge counts, rounding in the gradient keeps the steps from shrinking for ever."""
    return step < _SMALLEST_STEP or (level and previous / 2 < step < _LONGEST_NOISE)


def search_line(
    likelihood: Likelihood,
    ridge: np.ndarray,
    point: Point,
    step: np.ndarray,
    floor: float,
    information: bool = False,
) -> Point | None:
    """The step is halved until it ends no lower than `floor`, up to rounding."""
    floor -= _ROUNDING * likelihood.patterns.total * (1 + np.abs(point.theta).sum())
    step = step * min(1.0, _LONGEST_STEP / np.abs(step).max())
    for _ in range(_MOST_HALVINGS):
        if height(trial := likelihood.at(point.theta + step, information), ridge) >= floor:
            return trial
        step /= 2
    return None


def newton_step(point: Point, ridge: np.ndarray, total: float) -> np.ndarray | None:
    """None unless the surface curves down in every direction."""
    curvature = point.observed + np.diag(ridge)
    if _root(curvature, total) is None:
        return None
    return np.linalg.solve(curvature, point.gradient - ridge * point.theta)


def _step_off_concave(point: Point, ridge: np.ndarray, total: float) -> np.ndarray | None:
    """By absolute curvatures, as shares of the complete data's. EM takes all as 1, and crawls."""
    root = _root(point.expected + np.diag(ridge), total)
    if root is None:
        return None
    whiten = np.linalg.inv(root)
    shares, vectors = np.linalg.eigh(whiten @ (point.observed + np.diag(ridge)) @ whiten.T)
    axes = vectors.T @ whiten
    return axes @ (point.gradient - ridge * point.theta) / np.abs(shares).clip(_LEAST_SHARE) @ axes


def _root(curvature: np.ndarray, total: float) -> np.ndarray | None:
    """Cholesky's factor, unless a curvature is negative or lost in rounding over `total` rows."""
    try:
        root = np.linalg.cholesky(curvature)
    except np.linalg.LinAlgError:
        return None
    return root if root.diagonal().min() ** 2 > _FLAT * total else None


def sampling_covariance(top: Top, ridge: np.ndarray) -> np.ndarray:
    """NaN where a climb that failed ended on no peak."""
    curvature = top.point.observed + np.diag(ridge)
    if not top.converged and _root(curvature, np.max(top.point.expected)) is None:  # type: ignore[arg-type]
        return np.full_like(curvature, np.nan)
    return np.linalg.inv(curvature)


def describe_top(graph: Graph, top: Top, ridge: np.ndarray) -> Estimate:
    point, covariance = top.point, sampling_covariance(top, ridge)
    to_spins = np.zeros((graph.variables, graph.parameters))
    for ends in graph.terms.T:
        to_spins[ends, np.arange(graph.parameters)] += 0.25
    spin_variances = ((to_spins @ covariance) * to_spins).sum(axis=1)
    fit = point.log_partition, point.log_likelihood, top.iterations, top.converged
    return Estimate(point.theta, np.diag(covariance).copy(), spin_variances, *fit)
