"""A stand-in for a graph's evidence: half the log evidence of each variable's logistic regression.

Each edge is in two regressions. Their scores are perfectly correlated if couplings are weak, and
less so otherwise, so that halving is right for weak couplings and cautious for strong ones.
"""

import numpy as np
from scipy.special import expit

from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.search.quadratic import PRECISION, Quadratic, toggles

SCREENED = 2000  # absent edges that stay in the search
_INTERCEPT_PRECISION = 1e-3  # a variable may be constant in the rows that are left to it
_MOST_STEPS, _LEAST_GAIN = 100, 1e-7


class NodewiseSurface:
    refits = 600

    def __init__(self, graph: Graph, patterns: Patterns) -> None:
        values = np.ascontiguousarray(patterns.rows.T)
        self.graph, self.counts = graph, patterns.counts
        self.ones, self.seen = values == 1, values != MISSING
        rates = (self.ones @ self.counts) / (self.seen @ self.counts)
        self.centred = (self.ones - rates[:, None]) * self.seen
        ends = graph.edges.ravel()
        places = np.split(np.argsort(ends, kind="stable"), np.bincount(ends).cumsum()[:-1])
        self.links = {int(ends[x[0]]): (x // 2, ends[x ^ 1]) for x in places if len(x)}

    def expand(self, anchor: np.ndarray) -> "NodewiseExpansion":
        return NodewiseExpansion(self, anchor)


class _Regression:
    """Of one variable, on the rows where it and its neighbours in the anchor are known.

    Filling in a neighbour would leave its effect to other edges. Any other variable has no
    effect unless its own edge is real, so its mean may stand in for it.
    """

    def __init__(self, surface: NodewiseSurface, variable: int, anchor: np.ndarray) -> None:
        self.surface, self.ones = surface, surface.ones[variable]
        self.edges, self.others = surface.links[variable]
        self.held = anchor[self.edges]
        self.needed = np.append(self.others[self.held], variable)
        self.effects = np.zeros(len(self.edges) + 1)  # the intercept is last
        self.effects, self.at_anchor = self.fit(self.held)

    def fit(self, held: np.ndarray) -> tuple[np.ndarray, float]:
        """The effects, and the log evidence."""
        counts, design, free = self.counts(), self._design(held), np.append(held, True)
        ridge = np.append(np.full(held.sum(), PRECISION), _INTERCEPT_PRECISION)
        signs = np.where(self.ones, -1.0, 1.0)

        def height(effects: np.ndarray) -> float:
            against = signs * (effects @ design)
            losses = against.clip(0) + np.log1p(np.exp(-np.abs(against)))
            return float(-counts @ losses - ridge @ effects**2 / 2)

        effects = self.effects[free]
        reached = height(effects)
        for _ in range(_MOST_STEPS):
            chances = expit(effects @ design)
            curvature = (design * (counts * chances * (1 - chances))) @ design.T + np.diag(ridge)
            gradient = design @ (counts * (self.ones - chances)) - ridge * effects
            step = np.linalg.solve(curvature, gradient)
            if step @ gradient < _LEAST_GAIN:
                break
            while (trial := height(effects + step)) < reached:
                step /= 2
            effects, reached = effects + step, trial
        everywhere = np.zeros(len(free))
        everywhere[free] = effects
        return everywhere, reached - np.linalg.slogdet(curvature / PRECISION)[1] / 2

    def expand(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """Without the prior: the curvature [rows, columns], and the columns' diagonal and slope."""
        counts, values = self.counts(), self.surface.centred[self.others[columns]]
        linear = self.effects[np.append(self.held, True)] @ self._design(self.held)
        chances = expit(linear)
        weights = counts * chances * (1 - chances)
        values -= (values @ weights / (weights.sum() + _INTERCEPT_PRECISION))[:, None]
        return (
            (values[rows[columns]] * weights) @ values.T,
            np.einsum("ij,ij,j->i", values, values, weights),
            values @ (counts * (self.ones - chances) + weights * linear),
        )

    def log_factors(self) -> np.ndarray:
        held_rows, diagonal, slope = self.expand(self.held, np.ones_like(self.held))
        held_rows[np.arange(len(held_rows)), self.held] += PRECISION
        return toggles(held_rows, diagonal + PRECISION, slope, self.held)[0]

    def counts(self) -> np.ndarray:
        return self.surface.counts * self.surface.seen[self.needed].all(axis=0)

    def _design(self, held: np.ndarray) -> np.ndarray:
        return np.vstack([self.surface.centred[self.others[held]], np.ones(len(self.ones))])


class NodewiseExpansion:
    def __init__(self, surface: NodewiseSurface, anchor: np.ndarray) -> None:
        self.anchor, self.ends = anchor, surface.graph.edges
        self.regressions = {x: _Regression(surface, x, anchor) for x in surface.links}
        self.searched, log_factors = np.ones(len(anchor), bool), np.zeros(len(anchor))
        if len(absent := np.flatnonzero(~anchor)) > SCREENED:
            for regression in self.regressions.values():
                log_factors[regression.edges] += regression.log_factors() / 2
            self.searched[absent[np.argsort(-log_factors[absent])[SCREENED:]]] = False
        self.log_factors, places = log_factors[~self.searched], self.searched.cumsum() - 1
        count = int(self.searched.sum())
        self.quadratic = Quadratic(PRECISION * np.eye(count), np.zeros(count))
        for regression in self.regressions.values():
            kept = self.searched[regression.edges]
            curvature, _, slope = regression.expand(kept, kept)
            own = places[regression.edges[kept]]
            self.quadratic.curvature[np.ix_(own, own)] += curvature / 2
            self.quadratic.slope[own] += slope / 2
        self.notes: tuple[str, ...] = (
            "Edge probabilities use half the log pseudo-likelihood in place of the log "
            "likelihood, which is cautious where couplings are strong.",
        )
        if not surface.seen.all():
            least = min(x.counts().sum() for x in self.regressions.values()) / surface.counts.sum()
            self.notes += (
                "For edge probabilities, each variable uses the rows in which it and its likely "
                f"neighbours are known: at worst {least:.0%} of them. That assumes values are "
                "missing completely at random.",
            )

    def log_evidence(self, held: np.ndarray) -> float:
        changed = (self.regressions[x] for x in np.unique(self.ends[held != self.anchor]).tolist())
        return sum(x.fit(held[x.edges])[1] - x.at_anchor for x in changed) / 2
