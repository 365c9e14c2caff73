"""Gradient ascent, with Barzilai and Borwein's step lengths and a non-monotone line search."""

from collections import deque
from collections.abc import Callable

import numpy as np

from gamete.ising.exact.likelihood import Likelihood
from gamete.ising.exact.newton import Top, height, newton_step, search_line
from gamete.ising.graph import Graph

_MOST_STEPS = 5000
_REMEMBERED = 10  # a step may not end below all of so many heights before it
_LEVEL, _ROUNDING = 1e-11, 1e-15  # of the scaled gradient, and of the plain one for each row
_CLOSE = 1e-6


def ascend(likelihood: Likelihood, ridge: np.ndarray) -> Top:
    """The information is formed once, at the end: for the errors, and to check the top."""
    point, total = likelihood.at(likelihood.start()), likelihood.patterns.total
    scale = _centred_scaling(likelihood.graph, point.mean, total, ridge)
    heights, length, steps = deque([height(point, ridge)], _REMEMBERED), 1.0, 0
    slope = point.gradient - ridge * point.theta
    while steps < _MOST_STEPS and np.abs(slope).max() > _ROUNDING * total:
        direction = scale(slope)
        if np.abs(direction).max() < _LEVEL:
            break
        trial = search_line(likelihood, ridge, point, length * direction, min(heights))
        if trial is None:
            break
        fall = slope - (trial.gradient - ridge * trial.theta)
        bend = (trial.theta - point.theta) @ fall
        length = bend / (fall @ scale(fall)) if bend > 0 else 2 * length
        point, slope, steps = trial, trial.gradient - ridge * trial.theta, steps + 1
        heights.append(height(point, ridge))
    point = likelihood.at(point.theta, information=True)
    left = newton_step(point, ridge, total)
    return Top(point, steps, left is not None and bool(np.abs(left).max() < _CLOSE))


def _centred_scaling(
    graph: Graph, mean: np.ndarray, total: float, ridge: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """From a gradient to the step it gives when the variables are centred and standardised.

    The statistics of independent variables are then uncorrelated, unlike x and xy.
    """
    size, rates = graph.variables, mean[: graph.variables]
    spreads = rates * (1 - rates)
    curvatures = total * np.concatenate([spreads, spreads[graph.edges].prod(axis=1)]) + ridge
    centring = np.eye(graph.parameters)
    couplings = np.arange(size, graph.parameters)[:, None]
    centring[couplings, graph.edges] = -rates[graph.edges[:, ::-1]]
    return lambda slope: centring @ slope / curvatures @ centring
