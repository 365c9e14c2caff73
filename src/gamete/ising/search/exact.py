"""The evidence for a graph from the likelihood itself."""

import numpy as np

from gamete.ising.engine import Engine
from gamete.ising.exact.likelihood import Likelihood, Point, independent_start
from gamete.ising.exact.newton import climb
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.search.quadratic import PRECISION, Quadratic
from gamete.ising.tree.planning import plan_tree

_PINNED = 1e20  # the prior precision that keeps an absent edge's coupling at 0
_REFIT_NANOSECONDS = 5e9
_STEPS_A_FIT = 6


def step_nanoseconds(graph: Graph, patterns: Patterns) -> float:
    """Of Newton's method. A formula and not a clock, so that every machine does the same."""
    count, plan = graph.parameters, plan_tree(graph)
    sums = graph.variables * 2.0 ** min(graph.variables, 100)
    if plan is not None:
        sums = min(sums, 1e9 * plan.covariance_seconds)
    gaps = (patterns.rows == MISSING).sum(axis=1)
    filling = np.minimum(count * 2.0 ** gaps[gaps > 0].clip(max=100), sums).sum()
    return float(3e5 + 2 * sums + 5 * filling + count**3 / 10)


class ExactSurface:
    def __init__(self, engine: Engine, patterns: Patterns, step: float) -> None:
        self.likelihood = Likelihood(engine, patterns)
        self.refits = int(_REFIT_NANOSECONDS / (_STEPS_A_FIT * step))

    def expand(self, anchor: np.ndarray) -> "ExactExpansion":
        return ExactExpansion(self.likelihood, anchor)


class ExactExpansion:
    notes: tuple[str, ...] = ()

    def __init__(self, likelihood: Likelihood, anchor: np.ndarray) -> None:
        self.likelihood, self.anchor = likelihood, anchor
        self.searched, self.log_factors = np.ones(len(anchor), bool), np.zeros(0)
        self.start = independent_start(likelihood.graph, likelihood.patterns)
        self.rates = 1 / (1 + np.exp(-self.start[: likelihood.graph.variables]))
        point, ridge = self._fit(anchor)
        self.start, fields = point.theta, ridge == 0
        information = _information(point)
        whole = Quadratic(information, point.gradient + information @ point.theta)
        self.quadratic = whole.given(fields)
        self.quadratic.curvature[np.diag_indices(len(anchor))] += PRECISION

    def log_evidence(self, held: np.ndarray) -> float:
        point, ridge = self._fit(held)
        free = ridge < _PINNED
        curvature = (point.observed + np.diag(ridge))[np.ix_(free, free)]
        volume = np.linalg.slogdet(curvature)[1] - held.sum() * np.log(PRECISION)
        return point.log_likelihood - float(ridge[free] @ point.theta[free] ** 2 + volume) / 2

    def _fit(self, held: np.ndarray) -> tuple[Point, np.ndarray]:
        graph = self.likelihood.graph
        fields, couplings = np.split(self.start, [graph.variables])
        # The fields take over the average effect of each coupling that goes.
        lost = (couplings * ~held)[:, None] * self.rates[graph.edges[:, ::-1]]
        fields = fields + np.bincount(graph.edges.ravel(), lost.ravel(), graph.variables)
        ridge = np.append(np.zeros(graph.variables), np.where(held, PRECISION, _PINNED))
        return climb(self.likelihood, ridge, np.append(fields, couplings * held)).point, ridge


def _information(point: Point) -> np.ndarray:
    """With missing values the surface may curve upward along absent edges. It is taken as flat."""
    assert point.observed is not None
    if point.observed is point.expected:
        return point.observed
    values, vectors = np.linalg.eigh(point.observed)
    return (vectors * values.clip(1e-9)) @ vectors.T
